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
from groundkit_core.evaluation.misses import HITS_KEPT, Miss, as_reviewed, note_misses
from groundkit_core.evaluation.questions import Question, read_questions
from groundkit_core.progress import Progress, Watcher, unwatched
from groundkit_core.retrieval.catalog import Catalog
from groundkit_core.retrieval.passage import Hit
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
    rejected: int
    """Those that reviewers have ruled out, which were not asked."""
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
    given = read_questions(Path(questions)) if isinstance(questions, str | Path) else questions
    catalog, manifest = Catalog(collection), Manifest(Folder(collection))
    pairs = as_reviewed(manifest, given)
    if not (asked := [question for _, question in pairs]):
        raise SettingsError("There are no questions to ask.")
    examiner = _Examiner(Searcher(collection), Tracer(catalog), k, mode)
    outcomes, missed = [], {}
    for done, ((question, _), evidence) in enumerate(zip(pairs, locate(asked, catalog), strict=True), 1):
        outcome, hits = examiner.outcome(evidence)
        outcomes.append(outcome)
        if outcome.lost_at not in (None, LostAt.PENDING):
            missed[question] = Miss(str(outcome.lost_at), str(outcome.reason), [hit.id for hit in hits[:HITS_KEPT]])
        watcher(Progress("evaluate", done, len(asked), done / len(asked)))
    note_misses(manifest, given, missed)

    reciprocals = [1 / outcome.rank if outcome.rank and not outcome.lost_at else 0 for outcome in outcomes]
    found = [reciprocal > 0 for reciprocal in reciprocals]
    scores = Scores(mode, k, recall=fmean(found), mrr=fmean(reciprocals))
    losses = Counter(outcome.lost_at for outcome in outcomes)
    return Evaluation(
        **asdict(scores),
        questions=len(asked),
        rejected=len(given) - len(asked),
        found=sum(found),
        lost_at={stage: losses[stage] for stage in LostAt},
        previous=history.record(manifest, scores, dict(zip(asked, found, strict=True))),
        outcomes=tuple(outcomes),
    )


@dataclass(frozen=True, slots=True)
class _Examiner:
    searcher: Searcher
    tracer: Tracer
    k: int
    mode: Mode

    def outcome(self, evidence: Evidence) -> tuple[Outcome, list[Hit]]:
        """With the results that a user would have got."""
        question, search = asdict(evidence.question), self.searcher.prepare(evidence.question.question, self.mode)
        hits = search(self.k)
        if not evidence.chunks:
            rank, loss = None, self.tracer.loss(evidence)
        elif rank := evidence.rank_in(hits):
            return Outcome(**question, rank=rank), hits
        else:
            # A search of its own, because depth can change the order, and the verdict must be on what a user gets.
            rank, loss = self._ranked_low(evidence, evidence.rank_in(search(DEPTH)) if self.k < DEPTH else None)
        return Outcome(**question, rank=rank, lost_at=loss.stage, reason=loss.reason), hits

    def _ranked_low(self, evidence: Evidence, rank: int | None) -> tuple[int | None, Loss]:
        if rank:
            rank = max(rank, self.k + 1)
            return rank, Loss(LostAt.RANKING, f"the evidence is at rank {rank}")
        if self.searcher.chunk(min(evidence.chunks)) is None:
            return None, Loss(LostAt.PENDING, "the search index is behind the manifest")
        return None, Loss(LostAt.RANKING, f"the evidence is indexed, but not in the first {max(self.k, DEPTH)} results")
