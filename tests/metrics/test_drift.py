import subprocess
import sys

from groundkit_core import Indexer, Metrics
from tests.metrics.receiving import broken
from tests.printing import english, pdf, scan
from tests.writing import json_lines, note, notes, prose, write


def scans(count):
    return {f"scan-{number}.pdf": pdf({"scan": scan(english(number))}) for number in range(count)}


def metrics_of(alarms):
    return [alarm.metric for alarm in alarms]


def test_bad_scans_raise_the_alarm_in_that_run_and_only_then(clean):
    write(clean, scans(3) | notes(1, "new-"))
    assert Indexer().plan().parsed == 4
    assert Metrics().alarms() == []
    summary = Indexer().sync()
    assert (summary.parsed, metrics_of(summary.alarms)) == (
        0,
        ["docling.escalation_rate", "low_confidence_rate", "held_rate"],
    )
    assert summary.alarms[2].message == (
        "Source `docs`: the share of pages that are held rose from 0% in its 40 earlier documents "
        "to 75% in its 4 new ones. See scan-0.pdf, scan-1.pdf, scan-2.pdf."
    )
    assert Indexer().sync().alarms == ()
    (clean / "scan-0.pdf").rename(clean / "moved.pdf")
    assert Indexer().sync(write(clean, notes(2, "later-"))).alarms == ()
    assert set(Metrics().alarms()) == set(summary.alarms)
    held = [row for row in Metrics().rows("arrivals") if row["metric"] == "held_rate"]
    assert [(row["documents"], row["value"]) for row in held] == [(2, 0), (4, 0.75), (40, 0)]


def test_bad_data_stays_abnormal_until_it_is_accepted(clean, groundkit):
    for prefix in "ab":
        assert Metrics().dismiss_alarms() == (prefix == "b")
        (alarm,) = Indexer().sync(write(clean, broken(30, prefix) | notes(10, prefix))).alarms
        assert (alarm.metric, alarm.baseline, alarm.value) == ("quarantine_rate", 0, 0.75)
    assert len(json_lines(groundkit("alarms", "--json", "--strict", code=3).stdout)) == 1
    assert "never listed a source named `dosc`" in groundkit("alarms", "--source", "dosc", code=2).stderr
    assert "Accepted 1 alarm" in groundkit("alarms", "--accept").stdout
    assert (len(Metrics().alarms()), len(Metrics().alarms(closed=True))) == (0, 2)
    Indexer().collect_garbage()
    assert Indexer().sync(write(clean, broken(30, "c") | notes(10, "c"))).alarms == ()
    write(clean, broken(30, "d"))
    assert "Alarm: Source `docs`: the share of documents that cannot be read rose" in groundkit("ingest").stdout


def test_a_trickle_adds_up_though_one_bad_file_is_no_alarm(clean):
    raised = [Indexer().sync(write(clean, broken(1, prefix))).alarms for prefix in "abcd"]
    assert not any(raised[:2])
    (alarm,) = sum(raised, ())
    assert (alarm.metric, alarm.examples) == ("quarantine_rate", ("a-0.pdf", "b-0.pdf", "c-0.pdf"))


def test_documents_that_are_overwritten_are_compared_with_what_they_were(clean):
    damaged = {name: f"<!-- {name} -->" for name in list(notes(40))[:35]}
    (alarm,) = Indexer().sync(write(clean, damaged)).alarms
    assert (alarm.metric, alarm.baseline, alarm.value, alarm.documents) == ("empty_rate", 0, 1, 35)


def test_lost_text_and_forced_splits_are_noticed(clean):
    endless = {f"run-on-{n}.md": note(f"Run-on {n}", prose(n, 120).replace(".", "").lower()) for n in range(6)}
    assert metrics_of(Indexer().sync(write(clean, endless)).alarms) == ["forced_split_rate"]
    garbled = {f"garbled-{n}.txt": " ".join(f"{word}\ufffd\ufffd\ufffd" for word in prose(n).split()) for n in range(4)}
    alarms = {alarm.metric: alarm for alarm in Indexer().sync(write(clean, garbled)).alarms}
    assert "text that passes the gate fell from 100%" in alarms["text_coverage"].message


def test_a_changed_setting_moves_the_baseline_and_raises_nothing(api, docs):
    def long_winded(prefix):
        return {f"{prefix}{n}.md": note("T", prose(f"{prefix}{n}", 6).replace(".", "").lower()) for n in range(12)}

    Indexer(workers=1).sync(write(docs, long_winded("a")))
    assert Indexer(chunk_tokens=40).sync().alarms == ()
    summary = Indexer().sync(write(docs, long_winded("b")))
    assert (summary.forced_splits > 12, summary.alarms) == (True, ())


def test_a_new_source_is_compared_with_the_others(clean, workdir):
    assert Indexer().sync(write(workdir / "fine", notes(5, "fine-"))).alarms == ()
    (alarm,) = Indexer().sync(write(workdir / "inbox", broken(5))).alarms
    assert (alarm.source, alarm.compared_with) == ("inbox", "others")
    assert "0% in 45 documents of other sources to 100%" in alarm.message
    assert Metrics().alarms(sources=["fine"]) == []
    assert Indexer(alarm_chance=0).sync(write(workdir / "inbox", broken(9))).alarms == ()


def test_each_batch_answers_for_its_own_documents(clean):
    indexer = Indexer()
    write(clean, scans(4))
    (bad,) = indexer.discover().batches
    write(clean, notes(30, "new-"))
    (good,) = set(indexer.discover().batches) - {bad}
    assert indexer.parse(good).alarms == ()
    assert metrics_of(indexer.parse(bad).alarms) == ["docling.escalation_rate", "low_confidence_rate"]
    assert metrics_of(indexer.chunk(bad).alarms) == ["held_rate"]
    assert indexer.sync().alarms == ()
    assert (len(Metrics().alarms(bad)), Metrics().alarms(good)) == (3, [])


def test_a_run_with_nothing_new_measures_nothing(clean):
    script = """if True:
        import sys
        from groundkit_core import Indexer
        from groundkit_core.metrics import drift
        del drift.survey
        assert Indexer().sync().unchanged == 40
        assert not {"numpy", "scipy", "opentelemetry", "groundkit_core.metrics.webhook"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
