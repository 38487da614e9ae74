"""The OCR tier: a page that its text layer could not settle is read again, and the better of both is kept."""

from dataclasses import dataclass, replace

from groundkit_core.parsing.document import Grade, Tier
from groundkit_core.parsing.pdf.boxes import area, shared_area
from groundkit_core.parsing.pdf.sheet import Sheet, Span, characters
from groundkit_core.parsing.pdf.triage import Flag, is_bare, legibility

AGREEMENT = 0.7
"""The share of a text layer's words that OCR must also see for the layer to be sound, however odd it looks."""
MOSTLY_UNREAD = 10
"""With this many times the layer's text, the page is a scan or is drawn, and OCR sees its drawings better."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A page's marks, what read them and how well."""

    sheet: Sheet
    parse_score: float | None
    """Of the text layer. None on a blank page, and where OCR has replaced the layer."""
    flag: Flag | None = None
    tier: Tier = Tier.TEXT_LAYER
    ocr_score: float | None = None


def better_reading(layer: Reading, seen: Sheet, ocr_score: float | None) -> Reading:
    """Choose between, or combine, a flagged page's text layer and what OCR has `seen` on it."""
    if layer.flag is Flag.UNREAD_PRINT and _spoils(layer.sheet, seen, ocr_score):
        return replace(layer, parse_score=legibility(layer.sheet, spelling=False), flag=Flag.ILLEGIBLE_PRINT)
    if layer.flag is Flag.UNREAD_PRINT and seen.turn == layer.sheet.turn:
        return _supplemented(layer, seen, ocr_score)
    if not seen.spans or ocr_score is None:
        return replace(layer, tier=Tier.OCR) if layer.flag is Flag.NO_TEXT else layer
    if layer.flag is Flag.GARBLED and layer.parse_score is not None:
        if _agreement(layer.sheet, seen) >= AGREEMENT and legibility(seen) <= layer.parse_score + 0.1:
            return replace(layer, parse_score=legibility(layer.sheet, spelling=False))
        if ocr_score <= layer.parse_score:
            return layer
    return Reading(seen, None, layer.flag, Tier.OCR, ocr_score)


def _spoils(layer: Sheet, seen: Sheet, ocr_score: float | None) -> bool:
    """Whether a poorly read picture would have the sound text beside it held."""
    mostly_unread = characters(seen.spans) > MOSTLY_UNREAD * characters(layer.spans)
    return Grade.of(ocr_score) is Grade.POOR and not (is_bare(layer) or mostly_unread)


def _supplemented(layer: Reading, seen: Sheet, ocr_score: float | None) -> Reading:
    """The text layer, which is exact, with the lines that only OCR saw. A lone letter is likelier an icon than text."""
    sheet = layer.sheet
    added = [
        span for span in seen.spans if not _is_covered(span, sheet.spans) and (span.text[1:] or span.text.isdigit())
    ]
    parse_score = legibility(sheet, spelling=False)
    poor = Grade.of(ocr_score) is Grade.POOR
    if ocr_score is None or not (added or poor):
        return replace(layer, parse_score=parse_score)
    new, old = characters(added), characters(sheet.spans)
    spans = [*(span for span in sheet.spans if not _is_covered(span, added)), *added]
    if new > MOSTLY_UNREAD * old:
        both = replace(seen, spans=spans)
    else:
        both = replace(sheet, spans=spans, rules=[*sheet.rules, *seen.rules])
    # The worse a picture reads, the less text it gives, so a poor score is not weighted by that.
    score = ocr_score if poor else (old + ocr_score * new) / (old + new)
    return Reading(both, parse_score, layer.flag, Tier.OCR, score)


def _is_covered(span: Span, known: list[Span]) -> bool:
    """A stamp takes the room of the print beneath it with far fewer characters, and does not stand for it."""
    box = (span.left, span.top, span.right, span.bottom)
    shares = [(shared_area(box, (other.left, other.top, other.right, other.bottom)), other) for other in known]
    over = [other for share, other in shares if share]
    return sum(share for share, _ in shares) > 0.5 * area(box) and characters(over) >= 0.5 * characters([span])


def _agreement(layer: Sheet, seen: Sheet) -> float:
    words = [word for span in layer.spans for word in span.text.split()]
    confirmed = {word for span in seen.spans for word in span.text.split()}
    return sum(word in confirmed for word in words) / len(words)
