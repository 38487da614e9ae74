"""Asking a model that reads images, and checking what it says."""
