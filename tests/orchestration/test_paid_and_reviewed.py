"""Vision calls and review tools within runs and ticks. The tools' real servers are tested in `tests/review`."""

import contextlib

import pytest

from groundkit_core.collection.manifest import utc_now
from groundkit_core.review.tools import Server
from groundkit_core.review.tools.protocol import Answer, Entry
from groundkit_dagster import runs
from tests.fake_openai import error
from tests.fake_vision import message
from tests.indexer.served import found
from tests.orchestration.driving import GARBLED, checks, jobs, metadata
from tests.printing import chart, english, pdf, scan
from tests.writing import write


class Tray:
    """A review tool whose reviewer types the same correction into everything, once told to."""

    picture_side, link, correction = 100, "", None

    def __init__(self):
        self.items = []

    def entries(self, answered):
        answers = (Answer("1", "ann", utc_now(), None),) if self.correction else ()
        return [Entry(item, item, answers) for item in self.items]

    def send(self, case, picture):
        self.items.append(case.item.id)

    def withdraw(self, entry):
        self.items.remove(entry.item)

    def decision(self, case, answer):
        return case.correct(self.correction)


def test_the_review_sensor_sends_a_changed_queue_and_brings_decisions_back(tick, docs, monkeypatch):
    monkeypatch.setenv("GROUNDKIT_ARGILLA_URL", "http://127.0.0.1")
    monkeypatch.setenv("GROUNDKIT_REVIEW_SAMPLE", "0")
    tray = Tray()
    monkeypatch.setattr(Server, "connect", lambda *arguments: contextlib.nullcontext(tray))
    write(docs, GARBLED)
    assert list(checks(*tick())) == ["confidence"]
    assert (jobs(tick("review_sensor")), tick("review_sensor"), len(tray.items)) == ([("send_for_review", True)], [], 1)
    tray.correction = "The walrus sleeps on the ice."
    assert jobs(tick("review_sensor")) == [("send_for_review", True)]
    assert (checks(*tick()), found("walrus")) == ({}, {"garbled.txt"})


def test_a_vision_outage_fails_the_run_late_and_vision_counts_against_the_runs_budget(tick, docs, api, monkeypatch):
    prices = {"VISION_INPUT_PRICE": 100, "VISION_OUTPUT_PRICE": 0, "EMBED_PRICE": 0}
    for name, value in {"VISION_MODEL": "seer", "EMBED_RETRIES": 0, **prices}.items():
        monkeypatch.setenv(f"GROUNDKIT_{name}", str(value))
    api.see = lambda seen: error(503)
    write(docs, {"a.pdf": pdf({"text": english(1), "figure": chart(1)})})
    assert (jobs(tick()), tick(), bool(api.take_billed())) == ([("ingest_batch", False)], [], True)

    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 0)
    monkeypatch.setenv("GROUNDKIT_RUN_BUDGET", "1")
    monkeypatch.setenv("GROUNDKIT_EMBED_PRICE", "1")
    status, reply = message({"decorative": False, "description": "Overlapping discs."})
    api.see = lambda seen: (status, reply | {"usage": reply["usage"] | {"prompt_tokens": 10_000}})
    (result,) = tick()
    assert (result.success, metadata(result, "enriched_chunks")["dollars"], api.billed) == (True, 1, [])
    assert list(checks(result)) == ["chunk_review"]
    monkeypatch.setattr(runs, "_PAUSE_S", 0)
    assert (jobs(tick()), found("discs")) == ([("ingest_batch", True)], {"a.pdf"})


@pytest.mark.model
def test_held_pages_block_a_batch_only_after_vision_has_had_its_turn(tick, docs, api, monkeypatch):
    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 0)
    for name, value in {"MAX_HELD_SHARE": 0.2, "VISION_MODEL": "blind"}.items():
        monkeypatch.setenv(f"GROUNDKIT_{name}", str(value))
    api.see = lambda seen: message({"legible": False, "blocks": []})
    write(docs, {"a.pdf": pdf(english(1), {"scan": scan(english(2), blur=4)})})
    (result,) = tick()
    assert checks(result)["confidence"] == ("WARN", ["a.pdf"])
    assert checks(result)["confidence_after_vision"] == ("ERROR", ["a.pdf"])
    assert (result.success, len(api.seen), api.billed, tick()) == (False, 1, [], [])

    monkeypatch.setenv("GROUNDKIT_VISION_MODEL", "seer")
    paragraph = {"kind": "paragraph", "text": "The quartermaster signed for forty barrels of oil.", "rows": []}
    api.see = lambda seen: message({"legible": True, "blocks": [paragraph]})
    assert (jobs(tick()), found("quartermaster")) == ([("ingest_batch", True)], {"a.pdf"})
