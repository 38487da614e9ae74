"""How far the reading of a page can be trusted."""

from collections.abc import Sequence
from statistics import fmean

from groundkit_core.parsing.ocr.detection import Region
from groundkit_core.parsing.ocr.recognition import Reading


def page_score(readings: Sequence[tuple[Region, Reading]], *_: object) -> float:
    return fmean(certainty for _, reading in readings for certainty in reading.certainties)
