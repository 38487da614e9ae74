"""The last stage: decide in the manifest what is served, then bring the index up to it."""

import shutil
import threading

from groundkit_core.collection import publication
from groundkit_core.collection.binding import stored_binding
from groundkit_core.indexer.run import Run
from groundkit_core.sinks.currency import index_is_current
from groundkit_core.sinks.state import IndexState, forget_state, index_folder, read_state, write_state


def publish(run: Run, maintain: bool = True, stop: threading.Event | None = None) -> None:
    """The cursor moves only after the index has committed, so a crash between the two repeats a harmless step."""
    with run.folder.lock("index"), run.timed("publish"):
        state, language = read_state(run.folder), run.settings.language
        with run.manifest.transaction() as manifest:
            binding = stored_binding(manifest)
            if state and (state.revision > publication.revision(manifest) or state.binding != binding):
                state = None  # The manifest was restored from a backup.
                forget_state(run.folder)
            publication.publish(manifest)
            revision = publication.revision(manifest)
            versions = publication.versions(manifest, after=state.revision if state else 0)
        if binding is None or not (versions or (state and (state.language != language or maintain > state.tidy))):
            return

        from groundkit_core.collection import served
        from groundkit_core.sinks.lance import LanceSink

        sink = LanceSink(run.folder, language)
        if state is None:
            sink.clear()
        elif state.language != language:
            sink.index_keywords()
        for group in served.in_groups(versions):
            if stop and stop.is_set():
                return
            rows = served.served_chunks(run.files, group)
            sink.replace(
                [served.document_id(version.source, version.path) for version in group],
                None if rows is None else served.with_vectors(rows, run.files, run.manifest),
            )
            write_state(run.folder, IndexState(group[-1].revision, binding, language, tidy=False))
        if maintain:
            sink.maintain()
        write_state(run.folder, IndexState(revision, binding, language, tidy=maintain))


def rebuild(run: Run) -> None:
    """Fill every sink anew from the stored chunks and vectors, and leave no earlier version of it behind."""
    with run.folder.lock("index"):
        shutil.rmtree(index_folder(run.folder), ignore_errors=True)
    publish(run)


def compact(run: Run) -> None:
    """Free the space of the sinks' old versions."""
    publish(run)


def differences(run: Run) -> list[str]:
    """Where a sink does not hold exactly the chunks and vectors that the manifest serves, as sentences."""
    with run.manifest.transaction() as manifest:
        return [] if index_is_current(run.folder, manifest, run.settings.language) else ["The index is behind."]
