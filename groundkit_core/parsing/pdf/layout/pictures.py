"""Pictures: images and drawings, each with the labels that are written in it."""

from collections.abc import Sequence
from heapq import nlargest

from groundkit_core.parsing.document import Box, Label
from groundkit_core.parsing.pdf.boxes import area, around, holds, near, shared_area, union
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.markers import CAPTION
from groundkit_core.parsing.pdf.sheet import Sheet

SMALLEST_SIDE = 36.0
"""Points. Anything smaller is an icon or an ornament."""
BACKGROUND = 0.7
"""The share of the page from which a shape with text on it is the page's background."""
REACH = 10.0
"""Points between shapes of one drawing, and between a drawing and its labels."""
FEWEST_SHAPES = 4
"""Rectangles that make a chart. Fewer are a panel or a highlight."""
MOST_SHAPES, MOST_PICTURES = 1500, 60
"""On one page. Past these, as on a map, labels stay ordinary text."""
LONGEST_LABEL = 50
"""Characters in a line of a label. Longer lines are prose."""


def gather_pictures(sheet: Sheet, blocks: list[Block], tables: Sequence[Box], body_size: float) -> list[Block]:
    """The blocks of text and the sheet's pictures, which have taken in the blocks that label them."""
    if not sheet.pictures and len(sheet.fills) < FEWEST_SHAPES:
        return blocks
    prose: list[Block] = []
    labels: list[Block] = []
    for block in blocks:
        (labels if _is_label(block, body_size) else prose).append(block)
    obstacles = [*tables, *(block.box for block in prose)]

    def free(shapes: list[Box]) -> list[Box]:
        return [
            shape
            for shape in shapes[:MOST_SHAPES]
            if not (blocks and area(shape) > BACKGROUND * sheet.width * sheet.height)
            and not _is_obstructed(shape, obstacles)
        ]

    drawn = free(sheet.pictures)
    bars = [fill for fill in free(sheet.fills) if not _backs_text(fill, labels)]
    pictures = []
    clusters = _clusters([(shape, FEWEST_SHAPES) for shape in drawn] + [(bar, 1) for bar in bars])
    for box, count in nlargest(MOST_PICTURES, clusters, key=lambda cluster: area(cluster[0])):
        if count < FEWEST_SHAPES or min(box[2] - box[0], box[3] - box[1]) < SMALLEST_SIDE:
            continue
        if _is_obstructed(box, obstacles):
            continue
        inside = [label for label in labels if holds(box, label)]
        if inside and sum(area(label.box) for label in inside) > 0.4 * area(box):
            continue
        taken = dict.fromkeys([*inside, *_labels_around(box, labels)])
        labels = [label for label in labels if label not in taken]
        pictures.append(_picture(box, list(taken)))
    return [*prose, *labels, *pictures]


def _is_label(block: Block, body_size: float) -> bool:
    if CAPTION.match(block.text) or block.lines[0].main.size > 1.5 * body_size:
        return False
    if block.lines[0].main.size < 0.9 * body_size and len(block.text) < 4 * LONGEST_LABEL:
        return all(len(line.text) < 2 * LONGEST_LABEL for line in block.lines)
    return len(block.text) < LONGEST_LABEL or not any(map(str.isalpha, block.text))


def _is_obstructed(shape: Box, obstacles: Sequence[Box]) -> bool:
    """Whether most of the shape lies on an obstacle, or most of an obstacle on the shape."""
    left, top, right, bottom = shape
    for other in obstacles:
        if other[0] <= left < right <= other[2] and other[1] <= top < bottom <= other[3]:  # As a table's shading does.
            return True
        if near(shape, other, 0) and shared_area(shape, other) >= 0.8 * min(area(shape), area(other)):
            return True
    return False


def _backs_text(fill: Box, labels: list[Block]) -> bool:
    """Whether a rectangle shades a heading or a row, where the bar of a chart holds a number at most."""
    return any(holds(fill, label) and any(map(str.isalpha, label.text)) for label in labels)


def _clusters(shapes: list[tuple[Box, int]]) -> list[tuple[Box, int]]:
    """Merge the shapes that nearly touch, adding up their weights."""
    clusters: list[tuple[Box, int]] = []
    for box, weight in shapes:
        while touching := [cluster for cluster in clusters if near(cluster[0], box, REACH)]:
            clusters = [cluster for cluster in clusters if cluster not in touching]
            box = union([box, *(other for other, _ in touching)])
            weight += sum(other for _, other in touching)
        clusters.append((box, weight))
    return clusters


def _labels_around(box: Box, labels: list[Block]) -> list[Block]:
    """The ticks of the axes, which lie just outside what is drawn."""
    return [
        label
        for label in labels
        if near(box, label.box, REACH) and len(label.text) < LONGEST_LABEL and not any(map(str.isalpha, label.text))
    ]


def _picture(box: Box, labels: list[Block]) -> Block:
    if not labels:
        return Block(Label.PICTURE, *box)
    rows: list[list[Block]] = []
    for label in sorted((Block.of([line]) for block in labels for line in block.lines), key=lambda b: b.top):
        if rows and label.top - rows[-1][0].top < 0.5 * (label.bottom - label.top):
            rows[-1].append(label)
        else:
            rows.append([label])
    text = "\n".join(" ".join(label.text for label in sorted(row, key=lambda b: b.left)) for row in rows)
    return Block(Label.PICTURE, *union([box, around(labels)]), text=text)
