"""Embedding through the Batch API. A job holds its claims until a later run finds it finished, so nothing in it is
paid for again meanwhile."""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np

from groundkit_core.collection import claims
from groundkit_core.collection.claims import Cost
from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.embedding.batch_api import BatchApi, UnknownJobError
from groundkit_core.errors import PassingError, SetupError
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.spending import count_paid
from groundkit_core.indexer.storing import VectorWriter

_ENDED_BY = timedelta(hours=48)
"""A job that the API does not know is waited for this long: the key may be another project's by mistake."""


def submit(run: Run, texts: Mapping[str, str]) -> None:
    """Hand over texts that the run has claimed. The job is noted first, so that one whose answer is lost is found."""
    job = run.folder.new_run_id()
    with run.manifest.transaction() as manifest:
        manifest.insert("jobs", [{"id": job, "run": run.id, "model": run.keys.model.identity, "submitted": utc_now()}])
        manifest.rows(f"UPDATE claims SET run = ? WHERE key IN {AMONG}", job, list(texts))
    try:
        remote = BatchApi(run.settings).submit(job, texts)
    except SetupError:
        with run.manifest.transaction() as manifest:
            _end(manifest, job)
        raise
    with run.manifest.transaction() as manifest:
        manifest.rows("UPDATE jobs SET remote = ? WHERE id = ?", remote, job)


def collect(run: Run) -> None:
    """Store the vectors of this model's finished jobs. What a job failed to embed is free to be sent again."""
    with run.folder.lock("jobs"):
        with run.manifest.transaction() as manifest:
            jobs = manifest.rows("SELECT id, run, remote, submitted FROM jobs WHERE model = ?", run.keys.model.identity)
        api = BatchApi(run.settings)
        try:
            for job, submitter, remote, submitted in jobs:
                try:
                    if remote or not run.folder.is_running(submitter):
                        _collect(run, api, job, remote or api.find(job))
                except UnknownJobError:
                    run.faults.append(f"the API does not know job {remote}; it is given up two days after it was sent")
                    if utc_now() - submitted > _ENDED_BY:
                        _collect(run, api, job, None)
        except PassingError as fault:
            run.faults.append(str(fault))


def _collect(run: Run, api: BatchApi, job: str, remote: str | None) -> None:
    batch = api.finished(remote) if remote else None
    if remote and not batch:
        return
    with run.manifest.transaction() as manifest:
        costs = [
            Cost(*row)
            for row in manifest.rows("SELECT key, source, format, tokens, dollars FROM claims WHERE run = ?", job)
        ]
    claimed = {cost.key for cost in costs}
    vectors = {key: vector for key, vector in api.vectors(batch) if key in claimed} if batch else {}
    write = VectorWriter(run, run.embedder).write
    files = dict.fromkeys(vectors, write(list(vectors), np.concatenate(list(vectors.values())))) if vectors else {}
    with run.manifest.transaction() as manifest:
        claims.store(manifest, files)
        _end(manifest, job)
    for cost in costs:
        if cost.key in vectors:
            count_paid(run, cost)
    if batch:
        if len(vectors) < len(costs):
            said = "".join(f": {error.message}" for error in ((batch.errors and batch.errors.data) or [])[:1])
            run.faults.append(f"job {batch.id} is {batch.status} without {len(costs) - len(vectors):,} vectors{said}")
        api.discard(batch)


def _end(manifest: Transaction, job: str) -> None:
    claims.release_all(manifest, job)
    manifest.rows("DELETE FROM jobs WHERE id = ?", job)
