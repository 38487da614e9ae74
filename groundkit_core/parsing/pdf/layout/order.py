"""Reading order: the page is cut along its white space, into columns wherever it has them."""

from bisect import bisect
from collections.abc import Sequence
from operator import attrgetter

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.boxes import gaps
from groundkit_core.parsing.pdf.layout.blocks import Block

NARROWEST_GUTTER = 4.0
"""Points."""
OVERHANG = 2.0
"""Points by which the boxes of successive blocks may overlap, since a line's box is taller than its ink."""
SECTION_GAP = 1.8
"""Ems of white space across all columns, after which a block under only one of them starts afresh."""
USUAL_EM = 10.0
RECENT_BLOCKS = 60
"""The end of a section that its next strip is compared with, which keeps a very long page linear."""
DEEPEST_CUT = 40
MOST_TANGLED = 200


def reading_order(blocks: Sequence[Block], depth: int = DEEPEST_CUT) -> list[Block]:
    if len(blocks) < 2:
        return list(blocks)
    parts = _sections(_strips(blocks))
    if len(parts) == 1:
        parts = _columns(blocks)
        if len(parts) == 1 or _reads_across(parts):
            parts = _strips(blocks) if len(_strips(blocks)) > 1 else parts
    if len(parts) == 1 or not depth:
        return _untangled(blocks, depth)
    return [block for part in parts for block in reading_order(part, depth - 1)]


def _strips(blocks: Sequence[Block]) -> list[list[Block]]:
    cuts = [end for _, end in gaps(((b.top, max(b.top, b.bottom - OVERHANG)) for b in blocks), 0.01)]
    return _cut(blocks, cuts, "top")


def _columns(blocks: Sequence[Block]) -> list[list[Block]]:
    return _cut(blocks, [end for _, end in _gutters(blocks)], "left")


def _gutters(blocks: Sequence[Block]) -> list[tuple[float, float]]:
    return gaps(((block.left, block.right) for block in blocks), NARROWEST_GUTTER)


def _cut(blocks: Sequence[Block], cuts: list[float], edge: str) -> list[list[Block]]:
    parts: list[list[Block]] = [[] for _ in range(len(cuts) + 1)]
    for block in blocks:
        parts[bisect(cuts, getattr(block, edge))].append(block)
    return parts


def _sections(strips: list[list[Block]]) -> list[list[Block]]:
    """Put together again the strips that a gutter runs through: their paragraphs merely happen to end level."""
    sections: list[list[Block]] = []
    for index, strip in enumerate(strips):
        if sections and _goes_on(sections[-1][-RECENT_BLOCKS:], strip, strips[index + 1 : index + 4]):
            sections[-1] += strip
        else:
            sections.append(strip)
    return sections


def _goes_on(section: list[Block], strip: list[Block], later: list[list[Block]]) -> bool:
    if len(section) == 1 and len(strip) == 1:
        return False
    gutters = _gutters([*section, *strip])
    if not gutters:
        return False
    if not _gutters(section):  # The second column may start higher than the first, but a heading does not wait.
        return bool(_gutters(strip)) and _gap(section, strip) < SECTION_GAP
    if _gutters(strip) or _gap(section, strip) < SECTION_GAP / 2 or strip[0].left > gutters[0][0]:
        return _gap(section, strip) < 4 * SECTION_GAP or len(strip[0].lines) > 1
    upcoming = [*section, *strip, *(later[0] if later else ())]
    return bool(_gutters(upcoming)) and (
        _gap(section, strip) < SECTION_GAP or len(later) < 3 or bool(_gutters(later[0]))
    )


def _gap(section: list[Block], strip: list[Block]) -> float:
    em = min((block.lines[0].main.size for block in strip if block.lines), default=USUAL_EM)
    return (min(block.top for block in strip) - max(block.bottom for block in section)) / max(em, USUAL_EM)


def _reads_across(columns: list[list[Block]]) -> bool:
    """Whether the first column holds labels, each level with what it labels, as in a form or a glossary."""
    labels, values = columns[0], columns[1]
    if len(labels) < 2 or any(block.label is not Label.TEXT for block in labels):
        return False
    marks = sorted(mark for block in values for mark in (block.top, (block.top + block.bottom) / 2))
    level = sum(bisect(marks, (block.top + block.bottom) / 2 + 1) > bisect(marks, block.top - 4) for block in labels)
    brief = sum(len(block.text) < 60 for block in labels)
    return min(level, brief) >= 0.75 * len(labels)


def _untangled(blocks: Sequence[Block], depth: int) -> list[Block]:
    """No straight cut parts these blocks, as when text flows around a figure. The widest is read where it starts."""
    if not 2 < len(blocks) < MOST_TANGLED or not depth:
        return sorted(blocks, key=attrgetter("top", "left"))
    obstacle = max(blocks, key=lambda block: block.right - block.left)
    rest = reading_order([block for block in blocks if block is not obstacle], depth - 1)
    level = obstacle.top - USUAL_EM
    before = [
        block for block in rest if block.top < level or (block.top < obstacle.top + 4 and block.left < obstacle.left)
    ]
    return [*before, obstacle, *(block for block in rest if block not in before)]
