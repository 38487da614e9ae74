"""From marks on sheets to elements in reading order."""

from groundkit_core.parsing.pdf.layout.arrangement import lay_out

__all__ = ["lay_out"]
