"""The style of the running text, against which headings and small print are told."""

from collections import Counter
from collections.abc import Iterator, Sequence

from groundkit_core.parsing.pdf.layout.lines import Style
from groundkit_core.parsing.pdf.sheet import Sheet, Span

LONG_LINE = 40
"""Characters. Lines this long are running text, and say far more about the body than labels and figures do."""
ENOUGH_PROSE = 600
"""Characters of running text with which a page sets its own body style."""
NEARBY_PAGES = 3
"""A document may change its type, as a report does for its exhibits, so only this many pages each way have a say."""

_NO_TEXT = Style(10.0, False, False, "", "")


def body_styles(sheets: Sequence[Sheet]) -> Iterator[Style]:
    """One for each sheet. A page that is mostly notes or tables takes the style of the pages around it."""
    own = [_main_style(sheet.spans) for sheet in sheets]
    for index, (style, weight) in enumerate(own):
        votes: Counter[Style] = Counter()
        for other, characters in own[max(0, index - NEARBY_PAGES) : index + NEARBY_PAGES + 1]:
            votes[other] += characters
        nearby = max(votes, key=votes.__getitem__)
        lesser = style.size < nearby.size and style.font == nearby.font
        emphatic = (style.bold and not nearby.bold) or (style.italic and not nearby.italic)
        yield nearby if weight < ENOUGH_PROSE or lesser or emphatic else style


def _main_style(spans: Sequence[Span]) -> tuple[Style, int]:
    """The style that most running text is in, and how many characters have it."""
    characters: dict[tuple[float, bool, bool, str, str], int] = {}
    for span in spans:
        key, length = (span.size, span.bold, span.italic, span.font, span.color), len(span.text)
        characters[key] = characters.get(key, 0) + (length if length > LONG_LINE else length // 8 + 1)
    if not characters:
        return _NO_TEXT, 0
    main = max(characters, key=characters.__getitem__)
    return Style(*main)._replace(size=round(main[0] * 2) / 2), characters[main]
