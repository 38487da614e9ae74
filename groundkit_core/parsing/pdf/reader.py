"""Read a PDF, each page by the cheapest tier that can be trusted."""

from groundkit_core.parsing.document import Page, ParsedDocument, Tier
from groundkit_core.parsing.legibility import text_score
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.layout import arrange
from groundkit_core.parsing.pdf.text_layer import read_sheets


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    sheets = list(read_sheets(data))
    pages = [Page(s.number, Tier.TEXT_LAYER, text_score(" ".join(span.text for span in s.spans))) for s in sheets]
    return ParsedDocument(format, tuple(arrange(sheets)), tuple(pages))
