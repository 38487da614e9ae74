"""Finding the served chunks that hold each question's evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from groundkit_core.errors import SettingsError
from groundkit_core.evaluation.matching import Names, RunningText
from groundkit_core.evaluation.questions import Question
from groundkit_core.gates.quotes import letters
from groundkit_core.retrieval.catalog import Catalog, DocumentRecord
from groundkit_core.retrieval.passage import Hit
from groundkit_core.retrieval.search import MAX_QUERY_CHARACTERS


@dataclass(frozen=True, slots=True)
class Evidence:
    """Where a question has both a quote and pages, the quote decides."""

    question: Question
    quote: str
    """Its letters. Empty if the evidence is pages."""
    documents: Sequence[DocumentRecord]
    """Those that it may be in."""
    chunks: set[str] = field(default_factory=set)

    def rank_in(self, hits: Sequence[Hit]) -> int | None:
        """From 1. A result stands for its copies too."""
        for rank, hit in enumerate(hits, 1):
            if hit.id in self.chunks or any(copy.id in self.chunks for copy in hit.copies):
                return rank
        return None


def locate(questions: Sequence[Question], catalog: Catalog) -> list[Evidence]:
    """Reads the collection's chunks once, whatever the number of questions."""
    records = catalog.documents()
    names = Names(records)
    located = [
        Evidence(q, _checked_quote(number, q), names.documents(q.source) if q.source else records)
        for number, q in enumerate(questions, 1)
    ]
    anywhere = [evidence for evidence in located if not evidence.question.source]
    named: dict[tuple[str, str], list[Evidence]] = defaultdict(list)
    for evidence in located:
        for record in evidence.documents if evidence.question.source else ():
            named[record.source_name, record.source].append(evidence)
    for frame in catalog.frames():
        grouped = frame.group_by("source_name", "source").agg("id", "text", "pages", "kinds")
        for source_name, source, ids, texts, pages, kinds in grouped.iter_rows():
            if not (sought := [*anywhere, *named.get((source_name, source), ())]):
                continue
            text = RunningText(texts, ["table" in labels for labels in kinds])
            for evidence in sought:
                on_pages = (at for at, covered in enumerate(pages) if set(covered) & set(evidence.question.pages))
                evidence.chunks.update(ids[at] for at in (text.holders(evidence.quote) if evidence.quote else on_pages))
    return located


def _checked_quote(number: int, question: Question) -> str:
    quote = letters(question.quote or "")
    if not 0 < len(question.question.strip()) <= MAX_QUERY_CHARACTERS:
        problem = f"its `question` must have 1 to {MAX_QUERY_CHARACTERS:,} characters"
    elif not (quote or (question.pages and question.source)):
        problem = "it needs a `quote` with a letter or a digit in it, or a `source` and `pages`"
    elif min(question.pages, default=1) < 1:
        problem = "`pages` count from 1"
    else:
        return quote
    raise SettingsError(f"Question {number} cannot be judged: {problem}.")
