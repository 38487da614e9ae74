"""Headings in Word documents whose author used bold type and no heading styles."""

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.office.package import Node, is_on
from groundkit_core.parsing.office.word_styles import Styles, W

_LONGEST_HEADING = 80
_SENTENCE_ENDS = tuple(".,;:!。，；：")
_SHORTEST_PROSE = 100
"""Characters. A form or a letterhead has bold labels, but no prose under them."""


def bold_headings(body: Node, styles: Styles) -> dict[Node, int]:
    """The paragraphs that serve as headings, ranked by type size. None do where a heading style is in use."""
    paragraphs = [(node, text) for node in body.iterfind(f"{W}p") if (text := _text(node))]
    roles = [styles.role(node.find(f"{W}pPr")) for node, _ in paragraphs]
    if any(role and role[0] is Label.SECTION_HEADER for role in roles):
        return {}
    sizes: dict[Node, float] = {}
    heads_prose = False
    for (node, text), role in zip(reversed(paragraphs), reversed(roles), strict=True):
        size = (
            None if role or len(text) > _LONGEST_HEADING or text.endswith(_SENTENCE_ENDS) else _bold_size(node, styles)
        )
        if size is None:
            heads_prose = len(text) >= _SHORTEST_PROSE
        elif heads_prose:
            sizes[node] = size
    ranks = {size: rank for rank, size in enumerate(sorted(set(sizes.values()), reverse=True), 1)}
    return {node: ranks[size] for node, size in sizes.items()}


def _text(node: Node) -> str:
    return "".join(text.text or "" for text in node.iterfind(f"{W}r/{W}t")).strip()


def _bold_size(paragraph: Node, styles: Styles) -> float | None:
    """The type size of a paragraph that is all bold, or 0 if it has the document's usual size."""
    properties = paragraph.find(f"{W}pPr")
    runs = [run.find(f"{W}rPr") for run in paragraph.iterfind(f"{W}r") if (run.findtext(f"{W}t") or "").strip()]
    if not runs or not all(is_on(styles.run_setting(run, properties, "b")) for run in runs):
        return None
    return float((styles.run_setting(runs[0], properties, "sz") or "0").removesuffix("pt"))
