"""Elements gathered into the units that a reader sees: a paragraph across a page break, a table with its caption."""

from dataclasses import dataclass, field

from groundkit_core.parsing.document import FURNITURE, HEADINGS, Element, Label

_CAPTIONED = (Label.TABLE, Label.PICTURE)
_FLOWING = (Label.TEXT, Label.LIST_ITEM)
_INTERRUPTIONS = (Label.FOOTNOTE, Label.CAPTION, *_CAPTIONED)
"""What a page's layout can put in the middle of a paragraph."""
_LOOK_BACK = 20
_LONGEST_NAME = 300
"""Every chunk of a section carries its name. The heading itself stays whole, in the text."""


@dataclass(slots=True)
class Block:
    label: Label
    elements: list[Element]
    section: tuple[str, ...]
    captions: list[Element] = field(default_factory=list)


def gather(elements: tuple[Element, ...]) -> list[Block]:
    """Blocks in reading order, each with the path of headings above it. Running headers and footers stay out."""
    blocks: list[Block] = []
    trail: list[tuple[int, str]] = []
    section: tuple[str, ...] = ()
    for element in elements:
        if element.label in FURNITURE or not (element.text.strip() or element.cells or element.label in _CAPTIONED):
            continue
        if element.label in HEADINGS:
            trail = [*(step for step in trail if step[0] < element.level), (element.level, _name(element))]
            section = tuple(name for _, name in trail)
        if element.continues and (beginning := _beginning_of(element, blocks)):
            beginning.elements.append(element)
        else:
            blocks.append(Block(element.label, [element], section))
    return _attach_captions(blocks) if Label.CAPTION in {block.label for block in blocks} else blocks


def _name(heading: Element) -> str:
    name = " ".join(heading.text.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


def _beginning_of(element: Element, blocks: list[Block]) -> Block | None:
    if element.label not in (*_FLOWING, Label.TABLE):
        return None
    for block in reversed(blocks[-_LOOK_BACK:]):
        if block.label is element.label:
            follows_a_held_page = (element.page or 0) - (block.elements[-1].page or 0) > 1
            return None if follows_a_held_page else block
        if block.label not in _INTERRUPTIONS:
            break
    return None


def _attach_captions(blocks: list[Block]) -> list[Block]:
    kept: list[Block] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        owner = _owner(block, kept[-1] if kept else None, following) if block.label is Label.CAPTION else None
        if owner:
            owner.captions += block.elements
        else:
            kept.append(block)
    return kept


def _owner(caption: Block, before: Block | None, after: Block | None) -> Block | None:
    """The nearer of the two neighbours that lack a caption; without boxes, the one before, whose turn it is."""
    candidates = [b for b in (before, after) if b and b.label in _CAPTIONED and not b.captions]
    return min(candidates, key=lambda block: _distance(caption.elements[0], block.elements[0]), default=None)


def _distance(caption: Element, other: Element) -> float:
    if caption.page != other.page:
        return float("inf")
    if not (caption.box and other.box):
        return 0
    return max(caption.box[1] - other.box[3], other.box[1] - caption.box[3], 0)
