"""A parsed document in, validated chunks out."""

VERSION = 1
"""Raised by any change that alters chunks, so that stored ones are made again."""
