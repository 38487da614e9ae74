"""Comparing what is new in each source with what is usual there.

Each content is observed once in each source, by the first run that ends with it listed and parsed, and once more when
it is chunked. It makes no difference which run did that work, and no later run can raise the same alarm again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import NamedTuple

from groundkit_core.collection.documents import in_batch
from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.metrics.alarms import Alarm
from groundkit_core.metrics.surprise import LEAST_HISTORY, Rise, find_rise
from groundkit_core.settings import Settings

METRICS = {
    "quarantine_rate": "documents that cannot be read",
    "docling.escalation_rate": "pages that the first tier could not settle",
    "low_confidence_rate": "pages with a confidence under 0.8",
    "held_rate": "pages that are held",
    "text_coverage": "text that passes the gate",
    "empty_rate": "documents with no text",
    "forced_split_rate": "chunks that start inside a sentence",
}
"""The keys of `observations.shares`, and what each is the share of. For `text_coverage`, what is lost is stored."""
_HISTORY = 1000
"""A source's latest contents."""
_EXAMPLES = 3


class _Share(NamedTuple):
    content: str
    share: float
    path: str | None
    """None once the content has left the source."""
    is_new: bool


def has_changed(manifest: Transaction) -> bool:
    """Whether any listing has found a difference since a sync or a publishing last finished."""
    (changed,) = manifest.column(
        """SELECT max(seen) >= (SELECT coalesce(max(started + to_seconds(seconds)), '-infinity') FROM runs
               WHERE operation IN ('sync', 'publish') AND outcome = 'finished') FROM changes"""
    )
    return bool(changed)


def survey(
    manifest: Transaction, run: str, settings: Settings, sources: Collection[str], batch: str | None
) -> list[Alarm]:
    """Observe what is new in these sources, or in one batch, and raise the alarms that it calls for."""
    member, parameters = in_batch(batch)
    manifest.rows(
        f"""CREATE OR REPLACE TEMP TABLE arrived AS
            WITH unfinished AS (
                FROM (SELECT source, content_of(digest, path) AS content FROM documents
                    WHERE source IN {AMONG} AND {member})
                ANTI JOIN (FROM observations WHERE stage = 'chunk') USING (source, content)
            )
            SELECT DISTINCT ON (source, content, stage) source, content, stage, shares, path
            FROM measurements(unfinished) ANTI JOIN observations USING (source, content, stage) ORDER BY path""",
        list(sources),
        *parameters,
    )
    manifest.rows("INSERT INTO observations SELECT source, content, stage, ?, ?, shares FROM arrived", run, utc_now())
    faulty = manifest.rows(
        f"""SELECT source, metric, list((content, share, path, true)) FROM {_unnested("arrived")}
            GROUP BY source, metric HAVING avg(share) > 0 AND avg(share) >= ?
            ORDER BY source, list_position(?::JSON::TEXT[], metric)""",
        settings.alarm_change,
        list(METRICS),
    )
    judge = _Judge(manifest, run, settings)
    return [alarm for source, metric, new in faulty for alarm in judge.of(source, metric, list(map(_Share._make, new)))]


def _unnested(table: str) -> str:
    return f"""(FROM (SELECT * EXCLUDE shares, unnest(map_keys(shares)) AS metric, unnest(map_values(shares)) AS share
        FROM {table}) WHERE share IS NOT NULL)"""


class _Judge:
    def __init__(self, manifest: Transaction, run: str, settings: Settings) -> None:
        self._manifest, self._run, self._settings = manifest, run, settings
        self._now = utc_now()

    def of(self, source: str, metric: str, new: list[_Share]) -> Iterator[Alarm]:
        """Raise the alarm for these documents, if there is cause."""
        recent = [each for each in self._usual[metric][source] if not each.is_new]
        if sum(each.share > 0 for each in (*new, *recent)) < 2:
            return
        others = self._others(source, metric) if len(recent) < LEAST_HISTORY else None
        if others is not None and len(others) < LEAST_HISTORY:
            return
        least = self._settings.alarm_change
        rise = find_rise([each.share for each in new], [each.share for each in recent], others, least)
        if rise and rise.chance < self._settings.alarm_chance and rise.value >= self._accepted(source, metric) + least:
            yield self._raise(source, metric, [*new, *recent[: rise.earlier]], rise, is_own=others is None)

    @cached_property
    def _usual(self) -> dict[str, dict[str, list[_Share]]]:
        """By metric and source, newest first. Those of alarms are left out until accepted, or faults would look usual.

        What a source still holds is taken as it is read now, so a changed setting moves the baseline along. A
        reviewer's work does not, since new documents have had none.
        """
        rows = self._manifest.rows(
            f"""WITH reported AS (
                    SELECT source, metric, unnest(contents) AS content FROM raised_alarms WHERE accepted IS NULL
                ), latest AS (
                    FROM observations QUALIFY row_number() OVER (
                        PARTITION BY source, stage, run = ?, content IN (SELECT content FROM reported)
                        ORDER BY seen DESC, content) <= {_HISTORY}
                ), past AS (
                    SELECT DISTINCT ON (source, content, stage) source, content, seen, path, run = ? AS is_new,
                        if(path IS NULL OR amendments IS NOT NULL, o.shares, m.shares) AS shares
                    FROM latest o LEFT JOIN measurements(latest) m USING (source, content, stage) ORDER BY path
                )
                SELECT metric, source, content, share, path, is_new
                FROM {_unnested("past")} ANTI JOIN reported USING (source, metric, content)
                ORDER BY seen DESC, content""",
            self._run,
            self._run,
        )
        usual: dict[str, dict[str, list[_Share]]] = defaultdict(lambda: defaultdict(list))
        for metric, source, *rest in rows:
            usual[metric][source].append(_Share(*rest))
        return usual

    def _others(self, source: str, metric: str) -> list[float]:
        return [each.share for name, past in self._usual[metric].items() if name != source for each in past]

    def _accepted(self, source: str, metric: str) -> float:
        """The most fault that the user has called normal, while those documents are still in the history."""
        values = self._manifest.column(
            """SELECT value FROM raised_alarms WHERE accepted IS NOT NULL AND source = ? AND metric = ?
               AND list_has_any(contents, ?::JSON::TEXT[])""",
            *(source, metric, [each.content for each in self._usual[metric][source]]),
        )
        return max((_shown(metric, value) for value in values), default=0)

    def _raise(self, source: str, metric: str, tested: Sequence[_Share], rise: Rise, is_own: bool) -> Alarm:
        affected = sorted((each for each in tested if each.share > 0), key=lambda each: (-each.share, each.path or ""))
        examples = tuple(each.path for each in affected if each.path)[:_EXAMPLES]
        value, baseline = _shown(metric, rise.value), _shown(metric, rise.baseline)
        before = (
            f"its {rise.compared:,} earlier documents" if is_own else f"{rise.compared:,} documents of other sources"
        )
        more = len(affected) - len(examples)
        message = (
            f"Source `{source}`: the share of {METRICS[metric]} {'rose' if value > baseline else 'fell'} from "
            f"{baseline:.0%} in {before} to {value:.0%} in its {len(tested):,} {'latest' if rise.earlier else 'new'} "
            f"ones. See {', '.join(examples)}{f' and {more:,} more' * (more > 0)}."
        )
        alarm = Alarm(
            source=source,
            metric=metric,
            message=message,
            run=self._run,
            raised=self._now,
            value=value,
            baseline=baseline,
            compared_with="history" if is_own else "others",
            documents=len(tested),
            chance=rise.chance,
            examples=examples,
        )
        contents = {"contents": [each.content for each in tested], "affected": [each.content for each in affected]}
        self._manifest.insert("raised_alarms", [asdict(alarm) | contents])
        return alarm


def _shown(metric: str, share: float) -> float:
    """A metric's value for a share of fault, and the other way round."""
    return 1 - share if metric == "text_coverage" else share
