"""Reviewing in a terminal, one item at a time."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import click

from groundkit_core.cli.output import note, say
from groundkit_core.errors import DocumentError, PassingError, SettingsError
from groundkit_core.gates.amendments import Decision
from groundkit_core.indexer import Indexer
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.review.case import Case

_LINES_SHOWN = 60
_HIT_SHOWN = 300


class Session:
    """Each decision is stored as it is made, so an interrupt loses none."""

    def __init__(self, collection: Path | None, reviewer: str) -> None:
        self._collection, self._reviewer, self._indexer = collection, reviewer, Indexer(collection)
        self._is_over = False

    def run(self, cases: Iterable[Case], total: int) -> int:
        """Returns the number of decisions."""
        count = 0
        with tempfile.TemporaryDirectory(prefix="groundkit-") as pictures:
            for number, case in enumerate(cases, 1):
                say()
                say(f"{number} of {total}", dim=True)
                display(case, _LINES_SHOWN)
                if decision := self._ask(case, Path(pictures)):
                    count += self._indexer.decide([decision], self._reviewer)
                if self._is_over:
                    break
        return count

    def _ask(self, case: Case, pictures: Path) -> Decision | None:
        keys = ["[a]ccept", "[r]eject", "[c]orrect", *["[v]iew the page"] * bool(case.view), "[s]kip", "[q]uit"]
        keys[3:3] = [f"[1-{len(case.hits)}] that result answers it"] if case.hits else []
        while True:
            click.echo(f"{'  '.join(keys)}: ", nl=False)
            key = (sys.stdin.readline() or "q").strip().lower()[:1]
            self._is_over = key == "q"
            try:
                if key in ("a", "r"):
                    return case.accept() if key == "a" else case.reject()
                if key in ("s", "q"):
                    return None
                if key == "c" and (text := click.edit(case.editable, extension=".md")) is not None:
                    return case.correct(text)
                if key.isdecimal() and 1 <= int(key) <= len(case.hits):
                    return case.correct(case.hits[int(key) - 1].text)
                if key == "v" and case.view:
                    click.launch(str(save_picture(case, self._collection, pictures / f"{case.item.id}.png")))
            except (SettingsError, DocumentError, PassingError, click.ClickException) as error:
                note(str(error))


def display(case: Case, most_lines: int | None = None) -> None:
    item = case.item
    say(f"{item.id}  gate {item.gate}, {item.kind}  {item.place}", bold=True)
    say(item.reason, dim=True)
    say()
    if question := case.question:
        say(f"Question: {question.question}")
        say(f"Evidence: {question.quote or 'pages ' + ', '.join(map(str, question.pages))}")
        for number, hit in enumerate(case.hits, 1):
            say(f"{number}. {hit.citation}", bold=True)
            say(f"   {' '.join(hit.text.split())[:_HIT_SHOWN]}")
        return
    lines = [*filter(None, [case.header]), *(case.subject.text or "(no text was read)").split("\n")]
    say("\n".join(lines[:most_lines]))
    if most_lines and len(lines) > most_lines:
        say(f"... and {len(lines) - most_lines:,} more lines, which `c` opens", dim=True)


def save_picture(case: Case, collection: Path | None, file: Path) -> Path:
    import io

    from PIL import Image

    if case.view is None:
        raise DocumentError("Only PDFs, images and embedded pictures can be drawn.")
    with Viewer(collection) as viewer:
        picture = viewer.picture(case.item.source_name, case.item.source, case.view)
    Image.open(io.BytesIO(picture.data)).save(file, None if file.suffix.lower() in (".jpg", ".jpeg") else "PNG")
    note(f"The picture is in {file}.")
    return file
