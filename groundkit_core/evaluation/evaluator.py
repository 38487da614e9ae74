"""Asking a collection questions, and accounting for each miss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import SettingsError
from groundkit_core.evaluation import history
from groundkit_core.evaluation.evidence import Evidence, locate
from groundkit_core.evaluation.history import Previous, Scores
from groundkit_core.evaluation.losses import Loss, LostAt, Tracer
from groundkit_core.evaluation.questions import Question, read_questions
from groundkit_core.progress import Progress, Watcher, unwatched
from groundkit_core.retrieval.catalog import Catalog
from groundkit_core.retrieval.search import Mode, Searcher

DEPTH = 100
"""How far down the results a miss is looked for."""


@dataclass(frozen=True, slots=True)
class Outcome(Question):
    """A question, and what became of its evidence."""

    rank: int | None = None
    """Of the first result that holds it, from 1. Past `k` for a miss."""
    lost_at: LostAt | None = None
    """None if it was found."""
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Evaluation(Scores):
    questions: int
    found: int
    lost_at: dict[LostAt, int]
    """The misses, counted by stage."""
    previous: Previous | None
    outcomes: tuple[Outcome, ...]
    """In the order of the questions."""


def evaluate(
    questions: str | Path | Sequence[Question],
    collection: str | Path | None = None,
    *,
    k: int = 10,
    mode: Mode = "hybrid",
    watcher: Watcher = unwatched,
) -> Evaluation:
    """Search for each question, given as a list or a JSON Lines file, and keep the scores for the next comparison.

    Every question is checked before the first is embedded.
    """
    asked = read_questions(Path(questions)) if isinstance(questions, str | Path) else questions
    if not asked:
        raise SettingsError("There are no questions to ask.")
    catalog = Catalog(collection)
    examiner = _Examiner(Searcher(collection), Tracer(catalog), k, mode)
    outcomes = []
    for done, evidence in enumerate(locate(asked, catalog), 1):
        outcomes.append(examiner.outcome(evidence))
        watcher(Progress("evaluate", done, len(asked), done / len(asked)))

    reciprocals = [1 / outcome.rank if outcome.rank and not outcome.lost_at else 0 for outcome in outcomes]
    found = [reciprocal > 0 for reciprocal in reciprocals]
    scores = Scores(mode, k, recall=fmean(found), mrr=fmean(reciprocals))
    losses = Counter(outcome.lost_at for outcome in outcomes)
    return Evaluation(
        **asdict(scores),
        questions=len(asked),
        found=sum(found),
        lost_at={stage: losses[stage] for stage in LostAt},
        previous=history.record(Manifest(Folder(collection)), scores, dict(zip(asked, found, strict=True))),
        outcomes=tuple(outcomes),
    )


@dataclass(frozen=True, slots=True)
class _Examiner:
    searcher: Searcher
    tracer: Tracer
    k: int
    mode: Mode

    def outcome(self, evidence: Evidence) -> Outcome:
        question = asdict(evidence.question)
        if not evidence.chunks:
            rank, loss = None, self.tracer.loss(evidence)
        elif rank := self._rank(evidence, self.k):
            return Outcome(**question, rank=rank)
        else:
            rank, loss = self._look_deeper(evidence)
        return Outcome(**question, rank=rank, lost_at=loss.stage, reason=loss.reason)

    def _look_deeper(self, evidence: Evidence) -> tuple[int | None, Loss]:
        """A search of its own, because depth can change the order, and the verdict must be on what a user gets."""
        if self.k < DEPTH and (rank := self._rank(evidence, DEPTH)):
            rank = max(rank, self.k + 1)
            return rank, Loss(LostAt.RANKING, f"the evidence is at rank {rank}")
        if self.searcher.chunk(min(evidence.chunks)) is None:
            return None, Loss(LostAt.PENDING, "the search index is behind the manifest")
        return None, Loss(LostAt.RANKING, f"the evidence is indexed, but not in the first {max(self.k, DEPTH)} results")

    def _rank(self, evidence: Evidence, depth: int) -> int | None:
        return evidence.rank_in(self.searcher.search(evidence.question.question, depth, self.mode))
