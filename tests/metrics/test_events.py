import logging

from groundkit_core import Indexer
from tests.metrics.receiving import broken
from tests.writing import json_lines, write


def test_every_line_on_standard_error_is_an_event(clean, groundkit):
    write(clean, broken(4, "line\u2028\x1b[31m"))
    done = groundkit("ingest", "--json", "--log-json")
    lines, (summary,) = json_lines(done.stderr), json_lines(done.stdout)
    events = [line["event"] for line in lines]
    assert (events[0], set(events[1:-3]), events[-3:]) == (
        "run_started",
        {"progress"},
        ["alarm", "summary", "run_ended"],
    )
    assert {line["run"] for line in lines} == {summary["alarms"][0]["run"]}
    assert lines[-2].items() >= summary.items()
    assert (lines[-3]["level"], lines[-3]["metric"]) == ("warning", "quarantine_rate")


def test_notes_and_errors_are_events_too(docs, groundkit):
    for arguments, code, words in (
        (["--log-json", "status"], 1, "no collection"),
        (["--log-json", "gc", "-x"], 2, "-x"),
    ):
        (line,) = json_lines(groundkit(*arguments, code=code).stderr)
        assert (line["event"], line["level"], words in line["message"]) == ("error", "error", True)
    Indexer().add_source(docs)
    (line,) = json_lines(groundkit("alarms", "--log-json").stderr)
    assert (line["event"], line["message"]) == ("note", "No alarm is open.")


def test_a_library_user_gets_the_same_through_logging(clean, caplog):
    caplog.set_level(logging.INFO, "groundkit")
    Indexer().sync(write(clean, broken(4, "100%s")))
    records = {record.event: record for record in caplog.records if record.name == "groundkit"}
    assert records.keys() == {"run_started", "progress", "alarm", "summary", "run_ended"}
    assert (records["alarm"].levelname, records["summary"].fields["quarantined"]) == ("WARNING", 4)
    assert "100%s-0.pdf" in records["alarm"].getMessage()
