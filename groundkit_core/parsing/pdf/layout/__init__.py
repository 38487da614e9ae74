"""From marks on sheets to elements in reading order."""

from groundkit_core.parsing.pdf.layout.arrangement import Arrangement, arrange, lay_out

__all__ = ["Arrangement", "arrange", "lay_out"]
