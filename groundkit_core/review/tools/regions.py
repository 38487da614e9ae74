"""Elements as the regions of a Label Studio annotation, and back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from groundkit_core.errors import SettingsError
from groundkit_core.parsing.document import Box, Element, Label
from groundkit_core.review.case import Case
from groundkit_core.review.tools.grid import as_cells, as_grid

_WHOLE = {"x": 0.0, "y": 0.0, "width": 100.0, "height": 100.0}
_UNMOVED = 0.01
"""Percent of the page."""
_LEVELLED = {Label.SECTION_HEADER: 1, Label.LIST_ITEM: 0}
"""The labels that have a level, and the lowest. Reviewers count both from 1."""
_DEEPEST = 9


@dataclass(frozen=True, slots=True)
class _Region:
    """Its box is in percent of the picture."""

    x: float
    y: float
    width: float
    height: float
    rectanglelabels: tuple[Label, ...] = ()
    text: tuple[str, ...] = ()
    order: float | None = None
    level: float | None = None


def as_regions(case: Case) -> Iterator[dict[str, Any]]:
    for index, element in enumerate(case.elements):
        parts: list[tuple[str, str, dict[str, Any]]] = [
            ("label", "rectanglelabels", {"rectanglelabels": [element.label]}),
            ("order", "number", {"number": index + 1}),
        ]
        if text := _editable(element):
            parts.append(("text", "textarea", {"text": [text]}))
        if element.label in _LEVELLED:
            parts.append(("level", "number", {"number": _level(element)}))
        box = _percent(element.box, case) | {"rotation": 0}
        for name, type, value in parts:
            yield {"id": _id(index), "from_name": name, "to_name": "image", "type": type, "value": box | value}


def edited(case: Case, results: Sequence[Mapping[str, Any]]) -> list[Element] | None:
    """The elements in reading order, or None if they are as they were. A new box without text is passed over."""
    before = {_id(index): element for index, element in enumerate(case.elements)}
    numbered: list[tuple[float, _Region, Element]] = []
    loose: list[tuple[_Region, Element]] = []
    for id, region in _regions(results).items():
        element = _element(region, before.get(id), case)
        if not (element.text or element.cells or element.label is Label.PICTURE or element == before.get(id)):
            continue
        if region.order is not None:
            numbered.append((region.order, region, element))
        else:
            loose.append((region, element))
    placed = [(region, element) for _, region, element in sorted(numbered, key=lambda each: (each[0], each[1].y))]
    for pair in sorted(loose, key=lambda pair: (pair[0].y, pair[0].x)):
        placed.insert(_place(pair[0], [region for region, _ in placed]), pair)
    elements = [element for _, element in placed]
    return None if tuple(elements) == case.elements else elements


def _regions(results: Sequence[Mapping[str, Any]]) -> dict[str, _Region]:
    """Each control gives a result of its own, under the region's id."""
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for result in results:
        if (name := result.get("from_name")) in ("label", "text", "order", "level"):
            value = result.get("value") or {}
            values[str(result.get("id"))] |= value | {name: value["number"]} if "number" in value else value
    try:
        return msgspec.convert(values, dict[str, _Region], strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"A region cannot be read: {error}.") from None


def _place(new: _Region, regions: Sequence[_Region]) -> int:
    """After the nearest above it in its column, or else before the first in its column, or else last."""
    column = [at for at, old in enumerate(regions) if old.x < new.x + new.width and new.x < old.x + old.width]
    above = [at for at in column if regions[at].y <= new.y]
    return max(above, key=lambda at: (regions[at].y, at)) + 1 if above else min(column, default=len(regions))


def _element(region: _Region, old: Element | None, case: Case) -> Element:
    label = region.rectanglelabels[0] if region.rectanglelabels else Label.TEXT
    element = old or Element(label, page=case.item.page)
    was = _percent(element.box, case)
    if any(abs(getattr(region, side) - was[side]) > _UNMOVED for side in was):
        element = replace(element, box=_box(region, case))
    text = "\n".join(region.text)
    if label is not element.label:
        element = replace(element, level=0, marker="", continues=False)
    if label is not element.label or text.strip() != _editable(element).strip():
        cells = as_cells(text) if label is Label.TABLE else ()
        text = "" if label is Label.TABLE else text.strip("\n") if label is Label.CODE else text.strip()
        element = replace(element, label=label, text=text, cells=cells, score=None)
    if label in _LEVELLED and not (old and label is old.label and region.level == _level(old)):
        element = replace(element, level=int(min(max(region.level or 1, 1), _DEEPEST)) - 1 + _LEVELLED[label])
    return element


def _editable(element: Element) -> str:
    return as_grid(element.cells) if element.label is Label.TABLE else element.text


def _level(element: Element) -> int:
    return min(max(element.level + 1 - _LEVELLED[element.label], 1), _DEEPEST)


def _id(index: int) -> str:
    return f"element{index}"


def _size(case: Case) -> tuple[float, float] | None:
    """Of the page, if that is what the picture shows."""
    page = case.page
    return (page.width, page.height) if page and page.width and page.height and case.view and case.view.page else None


def _percent(box: Box | None, case: Case) -> dict[str, float]:
    if not (box and (size := _size(case))):
        return _WHOLE
    left, top, right, bottom = (min(max(100 * at / length, 0), 100) for at, length in zip(box, size * 2, strict=True))
    return {"x": left, "y": top, "width": right - left, "height": bottom - top}


def _box(region: _Region, case: Case) -> Box | None:
    if not (size := _size(case)):
        return None
    across, down = size[0] / 100, size[1] / 100
    return region.x * across, region.y * down, (region.x + region.width) * across, (region.y + region.height) * down
