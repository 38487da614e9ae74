import subprocess

import pytest

from groundkit_core import Indexer, ReviewQueue
from groundkit_core.errors import SettingsError
from groundkit_core.evaluation.evaluator import evaluate
from groundkit_core.evaluation.questions import Question
from groundkit_core.review.feedback import questions_from, regressions
from groundkit_core.review.queue import Selection
from tests.conftest import COMMAND
from tests.indexer.served import exported, found, reason, statuses
from tests.printing import english, pdf, scan
from tests.writing import json_lines, note, notes, prose, write

GARBLED = "The walrus came ashore \ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd at dawn."
MENDED = "## Cargo\n\nForty barrels of paraffin were landed on the quay.\n\n| Item | Count |\n|---|---|\n| Rope | 12 |"


def report(first=1, seed=2):
    """With OCR off, its second page is held."""
    return pdf(english(first, 40), {"scan": scan(english(seed))}, english(3))


def decide(make, **selection):
    queue = ReviewQueue()
    Indexer().decide([make(case) for case in queue.cases(queue.items(Selection(**selection)))], "test")
    return Indexer().apply_decisions()


@pytest.fixture
def held(api, docs):
    Indexer(ocr=False).sync(write(docs, notes(2) | {"report.pdf": report(), "bad.txt": GARBLED}))
    api.take_billed()
    return docs


def test_held_pages_come_before_the_sample_and_the_queue_has_a_limit(held):
    items = ReviewQueue().items()
    assert [(item.source, item.page) for item in items[:2]] == [("bad.txt", None), ("report.pdf", 2)]
    assert {item.cause for item in items[2:]} == {"sample"}
    Indexer(review_limit=1, review_sample=1).sync()
    assert (len(ReviewQueue().items()), len(ReviewQueue().backlog())) == (1, 3)
    decide(lambda case: case.accept(), reason="sample")
    assert len(ReviewQueue().backlog()) == 2


def test_a_correction_embeds_only_its_page_and_survives_a_rename_a_rerun_and_a_new_chunk_size(held, api):
    summary = decide(lambda case: case.correct(MENDED), paths=["*.pdf"], gates=[1])
    (chunk,) = (chunk for chunk in exported() if "paraffin" in chunk.text)
    assert (statuses()["report.pdf"], chunk.section, "Rope | 12" in chunk.text) == ("indexed", ("Cargo",), True)
    assert (summary.parsed, summary.chunked) == (0, 1)
    assert not any(english(1)[100:140] in text for text in api.take_billed())
    (held / "report.pdf").rename(held / "moved.pdf")
    assert (Indexer().sync().chunked, api.billed) == (0, [])
    Indexer(chunk_tokens=100).sync()
    assert found("paraffin") == {"moved.pdf"}
    assert [item.source for item in ReviewQueue().items(Selection(gates=[1]))] == ["bad.txt"]


def test_a_correction_never_passes_to_another_page_in_its_place(held):
    decide(lambda case: case.correct(MENDED), paths=["*.pdf"], gates=[1])
    Indexer().sync(write(held, {"report.pdf": report(seed=9)}))
    assert (statuses()["report.pdf"], found("paraffin")) == ("partial", set())


def test_accepting_rejecting_and_undoing(held):
    (item,) = ReviewQueue().items(Selection(paths=["bad.txt"]))
    (case,) = ReviewQueue().cases([item])
    decide(lambda case: case.accept(), paths=["bad.txt"])
    assert found("walrus") == {"bad.txt"}
    assert Indexer().decide([case.accept()], "again") == 0
    Indexer().decide([case.reject()], "test")
    Indexer().sync()
    assert (found("walrus"), reason("bad.txt")) == (set(), "rejected in review: the text")
    assert Indexer().undo([item.id]) == 1
    Indexer().apply_decisions()
    assert ReviewQueue().items()[0] == item
    with pytest.raises(SettingsError, match="holds no text"):
        case.correct(" \n")


def test_a_rejected_chunk_stays_out_when_the_rest_of_its_document_is_edited(api, docs):
    secret = "## Pay\n\nThe narwhal keeper earns more than the director does. " + prose(1)
    Indexer().sync(write(docs, {"a.md": note("A", prose(2, 8), secret)}))
    queue = ReviewQueue()
    (case,) = (case for case in queue.cases(queue.items()) if "narwhal" in case.editable)
    Indexer().decide([case.reject()], "test")
    assert (Indexer().apply_decisions().chunks_embedded, found("narwhal")) == (0, set())
    Indexer().sync(write(docs, {"a.md": note("A", prose(3, 8), secret), "b.md": note("B", secret)}))
    assert (found("narwhal"), reason("a.md")) == ({"b.md"}, "rejected in review: 1 passage")


def test_thresholds_are_set_for_each_source(api, workdir):
    sources = {name: {"path": write(workdir / name, {"bad.txt": GARBLED})} for name in ("strict", "lax")}
    sources["lax"]["hold_below"] = 0.05
    summary = Indexer(sources=sources).sync()
    assert (summary.held, [chunk.source_name for chunk in exported()]) == (1, ["lax"])


def test_decisions_on_missed_questions_shape_the_next_evaluation(held):
    quote = exported()[0].text.split("\n")[-1][:60]
    wrong, silly = (Question(text, "note-00.md", "words that it never had") for text in (quote, "What is up?"))
    walrus = Question("When did the walrus come?", "bad.txt", "walrus came ashore")
    assert evaluate([wrong, silly, walrus]).found == 0
    queue = ReviewQueue()
    assert (queue.items()[0].source, queue.items()[0].value > 1) == ("bad.txt", True)
    cases = {case.question: case for case in queue.cases(queue.items(Selection(gates=[3])))}
    Indexer().decide([cases[wrong].correct(cases[wrong].hits[0].text), cases[silly].reject()], "test")
    decide(lambda case: case.accept(), paths=["bad.txt"], gates=[1])
    result = evaluate([wrong, silly, walrus])
    assert (result.found, result.rejected, queue.items(Selection(gates=[3]))) == (2, 1, [])


@pytest.mark.model
def test_decisions_become_questions_and_regression_cases(held):
    decide(lambda case: case.correct(english(2), question="What was counted?"), paths=["*.pdf"], gates=[1])
    decide(lambda case: case.reject(), paths=["bad.txt"])
    decisions = [each.decision for each in ReviewQueue().decisions()]
    (question,) = questions_from(decisions)
    assert (question.question, evaluate([question]).recall) == ("What was counted?", 1)
    assert {case.outcome for case in regressions(decisions)} == {"same"}
    Indexer(ocr=True, hold_below=0.05).sync()
    assert {case.source: case.outcome for case in regressions(decisions)} == {
        "report.pdf": "better",
        "bad.txt": "worse",
    }


def test_the_terminal_session_and_bulk_commands(held, groundkit, workdir, monkeypatch):
    write(workdir, {"mended.md": MENDED, "editor": '#!/bin/sh\ncp mended.md "$1"; touch -t 200101010000 "$1"\n'})
    (workdir / "editor").chmod(0o755)
    monkeypatch.setenv("VISUAL", str(workdir / "editor"))
    done = subprocess.run([*COMMAND, "review"], input="x\ns\nc\nq\n", capture_output=True, text=True, check=True)
    assert "has ink but no text" in done.stdout
    assert found("paraffin") == {"report.pdf"}
    groundkit("review", "accept", code=2)
    assert "Recorded 1 decision" in groundkit("review", "reject", "--reason", "held").stdout
    assert [row["decision"]["action"] for row in json_lines(groundkit("review", "decisions", "--json").stdout)] == [
        "correct",
        "reject",
    ]
    assert "No proposal" in groundkit("review", "calibrate").stdout
    assert "Recall at 10: 1.000" in groundkit("eval").stdout
