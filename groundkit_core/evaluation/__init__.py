"""Measuring retrieval with questions whose evidence survives re-chunking."""
