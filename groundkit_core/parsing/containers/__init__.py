"""Formats that hold other files: archives and mail."""

from groundkit_core.parsing.containers.members import Member, unpack

__all__ = ["Member", "unpack"]
