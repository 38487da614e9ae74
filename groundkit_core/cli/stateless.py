"""`groundkit parse` and `chunk`, which show what a stage makes of files and store nothing."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.phrasing import counted

if TYPE_CHECKING:
    from groundkit_core.parsing.document import ParsedDocument
    from groundkit_core.pipeline import Ingested

_paths = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)


class _Reading:
    """Runs the pipeline over the paths, telling the user of every document that did not pass."""

    def __init__(self, paths: tuple[Path, ...], chunk: bool, arguments: dict[str, Any]) -> None:
        self._paths, self._chunk, self._arguments = paths, chunk, arguments
        self._strict = arguments.pop("strict")
        self.statuses: Counter[str] = Counter()

    def __iter__(self) -> Iterator["Ingested"]:
        from groundkit_core.pipeline import IngestionPipeline

        like, include, exclude = (self._arguments.pop(key) for key in ("collection", "include", "exclude"))
        with ProgressDisplay() as display:
            pipeline = IngestionPipeline(like=like, watcher=display, **options.settings_from(self._arguments))
            for ingested in pipeline.stream(*self._paths, include=include, exclude=exclude, chunk=self._chunk):
                self.statuses[ingested.status] += 1
                if ingested.reason:
                    note(f"{ingested.status}: {ingested.source}: {ingested.reason}")
                yield ingested

    def exit_code(self) -> int:
        """One bad file among good ones is not a failed run. Nothing but bad files is."""
        if self.statuses and self.statuses.keys() <= {"failed", "unsupported"}:
            return 1
        return options.NEEDS_ATTENTION if self._strict and self.statuses.keys() & {"failed", "held", "partial"} else 0


@click.command()
@_paths
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write to.")
@click.option("--docling", is_flag=True, help="Write Docling's JSON in place of groundkit's.")
@options.collection
@options.patterns
@options.parse_settings
@options.strict
def parse(paths: tuple[Path, ...], out: Path, docling: bool, **arguments: Any) -> int:
    """Write each document as Markdown and as JSON. They are NAME.EXT.md, and NAME.EXT.json with its confidence."""
    from groundkit_core.parsing.render import to_markdown

    reading = _Reading(paths, False, arguments)
    written: Counter[str] = Counter()
    for ingested in reading:
        if (document := ingested.document) is None:
            continue
        # A member's path comes from an archive, and must not lead out of the folder.
        name = "/".join(part for part in ingested.source.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        written[name] += 1
        stem = out / (name if written[name] == 1 else f"{name}.{written[name]}")
        try:
            stem.parent.mkdir(parents=True, exist_ok=True)
            Path(f"{stem}.md").write_text(to_markdown(document), encoding="utf-8")
            Path(f"{stem}.json").write_bytes(_docling_json(document, stem.name) if docling else _own_json(ingested))
        except OSError as error:
            error.add_note(f"The document was {ingested.source}.")
            raise
    note(f"Wrote {counted(written.total(), 'document')} to {out}.")
    return reading.exit_code()


def _own_json(ingested: "Ingested") -> bytes:
    import msgspec

    document = ingested.document
    assert document is not None
    outline = {
        "source": ingested.source,
        "grade": document.grade,
        "score": document.score,
        "confidence": document.confidence,
        "verdict": ingested.status,
    }
    body = msgspec.to_builtins(document)
    body["pages"] = [
        built | {"score": page.score, "confidence": page.confidence}
        for built, page in zip(body["pages"], document.pages, strict=True)
    ]
    return msgspec.json.encode(outline | body)


def _docling_json(document: "ParsedDocument", name: str) -> bytes:
    import msgspec

    from groundkit_core.parsing.docling_adapter import to_docling

    return msgspec.json.encode(to_docling(document, name).export_to_dict())


@click.command()
@_paths
@options.collection
@options.patterns
@options.all_settings
@options.strict
def chunk(paths: tuple[Path, ...], **arguments: Any) -> int:
    """Write chunks as JSON Lines. With -c, they are made with that collection's settings."""
    import msgspec

    from groundkit_core.chunking.chunk import chunk_ids

    reading = _Reading(paths, True, arguments)
    for ingested in reading:
        ids = chunk_ids(ingested.source_name, ingested.source, (chunk.text for chunk in ingested.chunks))
        json_lines(
            {"id": id, "source": ingested.source, **msgspec.to_builtins(chunk)}
            for id, chunk in zip(ids, ingested.chunks, strict=True)
        )
    return reading.exit_code()
