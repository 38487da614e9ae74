"""What a new user is told at the places where one stumbles."""

import os
import signal
from importlib import metadata

import click
import pytest
from click.testing import CliRunner

from groundkit_core import Indexer
from groundkit_core.cli.dev import dev
from groundkit_core.cli.output import table
from groundkit_core.cli.plan import plan
from groundkit_core.cli.quarantine import quarantine
from tests.writing import note, notes, write


def test_a_plan_puts_an_edit_before_a_moved_folder_and_a_bare_quarantine_lists(api, docs):
    write(docs, {f"old/{name}": text for name, text in notes(12).items()} | {"z.md": note("Z"), "bad.pdf": b"%PDF-1.4"})
    Indexer().sync(docs)
    (docs / "old").rename(docs / "new")
    write(docs, {"z.md": note("Z", "A walrus.")})
    said = CliRunner().invoke(plan).stdout
    assert said.splitlines()[1].split() == ["changed", "z.md", "indexed"]
    assert all(words in said for words in ("and 5 more", "moved counts as removed and added", "be 1 quarantined"))
    assert "bad.pdf" in CliRunner().invoke(quarantine).stdout


@pytest.mark.parametrize(("setting", "extra"), [("BROKER_URL", "celery"), ("POSTGRES_URL", "postgres")])
def test_dev_names_a_missing_extra_before_dagster_starts(docs, monkeypatch, setting, extra):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setenv(f"GROUNDKIT_{setting}", {"celery": "redis://", "postgres": "postgresql://"}[extra] + "host/0")
    monkeypatch.setattr(metadata, "distribution", absent)
    monkeypatch.setattr(os, "execve", lambda *arguments: None)
    assert f"groundkit-dagster[{extra}]" in str(CliRunner().invoke(dev, ["docs"]).exception)


def test_dev_can_be_stopped_when_a_script_has_started_it_in_the_background(docs, monkeypatch):
    inherited = []
    monkeypatch.setattr(os, "execve", lambda *arguments: inherited.append(signal.getsignal(signal.SIGINT)))
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        CliRunner().invoke(dev, ["docs"])
    finally:
        signal.signal(signal.SIGINT, before)
    assert inherited == [signal.default_int_handler]


def test_columns_line_up_beside_wide_characters(capsys):
    table(["name", "size"], [["報告.pdf", 1200], ["abcd.pdf", None]])
    assert click.unstyle(capsys.readouterr().out) == "name      size\n報告.pdf  1,200\nabcd.pdf\n"
