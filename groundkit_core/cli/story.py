"""What `groundkit explain` shows of a document, and of one of its chunks."""

from collections.abc import Sequence

from groundkit_core.cli.output import say, table
from groundkit_core.metrics.stories import PageScores, Story
from groundkit_core.phrasing import counted, score
from groundkit_core.retrieval.passage import Passage

_BOXES_SHOWN, _START_SHOWN, _DIGEST_SHOWN = 10, 50, 12


def tell_chunk(chunk: Passage) -> None:
    say(f"Chunk {chunk.ordinal + 1} of {chunk.citation}", bold=True)
    confidence = "not scored" if chunk.confidence is None else f"confidence {score(chunk.confidence)}"
    facts = [counted(chunk.tokens, "token"), ", ".join(chunk.kinds), f"read by {chunk.tier}", confidence]
    say("; ".join(facts + ["written by a vision model"] * chunk.generated), dim=True)
    say(f"{chunk.header}\n{chunk.text}")
    for box in chunk.boxes[:_BOXES_SHOWN]:
        say(f"page {box.page}, from ({box.left:g}, {box.top:g}) to ({box.right:g}, {box.bottom:g})", dim=True)
    say()


def tell(story: Story, wanted: Sequence[int], most: int | None) -> None:
    """The `wanted` pages come first, and each list is cut after `most` rows."""
    say(f"{story.source_name}:{story.source} is {story.record.status if story.record else 'gone'}", bold=True)
    for label, fact in _facts(story).items():
        if fact:
            say(f"  {label:<8}{fact}")
    versions = [[v.seen, (v.digest or "")[:_DIGEST_SHOWN], v.explanation] for v in story.versions]
    _section("Versions", ["seen (UTC)", "content", "why"], versions, None)
    say(story.since_then)

    pages = sorted(story.pages, key=lambda page: (page.number not in wanted, 1 if page.score is None else page.score))
    heading = ["page", "tier", "score", "parse", "layout", "table", "OCR", "gate", ""]
    _section("Pages as parsed, worst first", heading, [_page_row(page) for page in pages], most)
    calls = [[c.kind, c.page, c.model, c.tokens, c.outcome] for c in story.vision]
    _section("Vision", ["what", "page", "model", "tokens", "outcome"], calls, most)
    reviews = [[r.item, r.kind, r.page, r.cause, r.action or "waiting", r.reviewer, r.decided] for r in story.reviews]
    _section("Reviews", ["id", "what", "page", "cause", "decision", "by", "UTC"], reviews, most)
    chunks = [
        [c.id, ",".join(map(str, c.pages)), c.tokens, c.tier, " ".join(c.text.split())[:_START_SHOWN]]
        for c in story.chunks
    ]
    _section("Chunks being served", ["id", "pages", "tokens", "tier", "start"], chunks, most)


def _facts(story: Story) -> dict[str, object]:
    if not (record := story.record):
        return {}
    took = f", in {story.parse_seconds:.2f} s" if story.parse_seconds else ""
    scored = f"{score(record.score)} ({record.grade}); pages under {story.hold_below:g} are held"
    return {
        "reason": record.reason,
        "title": record.title,
        "date": record.date,
        "format": record.format and f"{record.format}, {record.size:,} bytes",
        "parser": story.parser and story.parser + took,
        "score": record.score is not None and scored,
        "notes": "; ".join(record.notes),
        "copies": ", ".join(story.copies),
    }


def _page_row(page: PageScores) -> list[object]:
    scores = (page.score, page.parse_score, page.layout_score, page.table_score, page.ocr_score)
    return [page.number, page.tier, *map(score, scores), "held" if page.held else "passed", ", ".join(page.flags)]


def _section(title: str, heading: Sequence[str], rows: Sequence[Sequence[object]], most: int | None) -> None:
    if rows:
        say()
        say(f"{title}: {len(rows):,}" + " (--all lists them)" * (len(rows) > (most or len(rows))), bold=True)
        table(heading, rows[:most])
