"""Lengths as OpenDocument and VML write them, and as DrawingML does."""

import re

UNITS_A_POINT = 12700
"""DrawingML's."""
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72.0, "pt": 1.0, "pc": 12.0, "px": 0.75}
_LENGTH = re.compile(rf"(-?\d*\.?\d+)({'|'.join(_POINTS)})")


def in_points(length: str | None) -> float | None:
    """None for what is no length with a unit."""
    match = _LENGTH.fullmatch(length or "")
    return round(float(match[1]) * _POINTS[match[2]], 1) if match else None
