import subprocess
import sys

import pytest
from opentelemetry import metrics, trace
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.metrics.v1.metrics_pb2 import AGGREGATION_TEMPORALITY_DELTA
from opentelemetry.sdk.trace import TracerProvider

from groundkit_core import Indexer
from groundkit_core.errors import MassDeleteError
from groundkit_core.metrics import tracing
from tests.fake_openai import KEY
from tests.metrics.receiving import broken
from tests.writing import PATIENCE_S, json_lines, notes, prose, write

PATIENT_COMMAND = f"""
from groundkit_core import cli
from groundkit_core.metrics import tracing
tracing._REQUEST_S = tracing._PATIENCE_S = {PATIENCE_S}
cli.main()"""


def decoded(posts):
    """The spans and the metrics, by name."""
    bodies = {path: body for path, _, body in posts}
    (spans,) = ExportTraceServiceRequest.FromString(bodies["/v1/traces"]).resource_spans[0].scope_spans
    (figures,) = ExportMetricsServiceRequest.FromString(bodies["/v1/metrics"]).resource_metrics[0].scope_metrics
    return {span.name: span for span in spans.spans}, {metric.name: metric for metric in figures.metrics}


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def test_the_command_sends_its_trace_and_counts_before_it_exits(clean, receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=search")
    write(clean, notes(3, "new-") | broken(5))
    command = [sys.executable, "-c", PATIENT_COMMAND, "ingest", "--json", "--set", f"otlp_endpoint={receiver.url}/"]
    (summary,) = json_lines(subprocess.check_output(command, text=True))
    spans, figures = decoded(posts := receiver.take())
    run = spans.pop("groundkit.sync")
    assert spans.keys() == {"discover", "parse", "chunk", "embed", "publish"}
    for span in spans.values():
        assert (span.trace_id, span.parent_span_id) == (run.trace_id, run.span_id)
        assert run.start_time_unix_nano <= span.start_time_unix_nano < span.end_time_unix_nano <= run.end_time_unix_nano
    assert (attributes(run)["groundkit.indexed"], attributes(run)["groundkit.quarantined"]) == (3, 5)
    assert [attributes(event) for event in run.events] == [{"source": "docs", "metric": "quarantine_rate"}]
    tokens = figures["groundkit.tokens_embedded"].sum
    (point,) = tokens.data_points
    assert (point.as_double, attributes(point)["source"]) == (summary["tokens_embedded"], "docs")
    assert tokens.aggregation_temporality == AGGREGATION_TEMPORALITY_DELTA
    assert {"groundkit.docling.escalation_rate", "groundkit.alarms", "groundkit.runs"} < figures.keys()
    for _, headers, body in posts:
        assert headers["x-team"] == "search"
        assert not any(private.encode() in body for private in (KEY, "bad-0", "note-00", prose("Note new-0")[:20]))

    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    Indexer().sync()
    assert receiver.take() == []


def test_a_run_joins_the_hosts_trace_and_outlasts_a_stalled_collector(clean, receiver, caplog):
    providers, indexer = (
        (trace.get_tracer_provider(), metrics.get_meter_provider()),
        Indexer(otlp_endpoint=receiver.url),
    )
    clean.rename(away := clean.with_name("away"))
    with (
        pytest.MonkeyPatch.context() as patch,
        TracerProvider().get_tracer("host").start_as_current_span("job") as host,
    ):
        patch.setattr(tracing, "_REQUEST_S", PATIENCE_S)
        patch.setattr(tracing, "_PATIENCE_S", PATIENCE_S)
        with pytest.raises(MassDeleteError):
            indexer.sync()
    run = decoded(receiver.take())[0]["groundkit.sync"]
    assert int.from_bytes(run.parent_span_id) == host.get_span_context().span_id
    assert (run.status.code, run.status.message) == (run.status.STATUS_CODE_ERROR, "MassDeleteError")
    assert (trace.get_tracer_provider(), metrics.get_meter_provider()) == providers

    away.rename(clean)
    receiver.status = None  # Its reply never ends, so a run that waited for it would not either.
    assert (indexer.sync().faults, "The run is not affected" in caplog.text) == ((), True)
