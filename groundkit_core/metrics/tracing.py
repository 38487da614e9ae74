"""Sending a finished run to an OpenTelemetry collector, through providers that no host program shares."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from groundkit_core.errors import extra
from groundkit_core.metrics import events
from groundkit_core.metrics.errands import attempt

with extra("otel"):
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.metrics import Counter, MeterProvider
    from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader, MetricExportResult
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from opentelemetry.trace import StatusCode, set_span_in_context

_REQUEST_S, _PATIENCE_S = 1.0, 1.5


@dataclass(frozen=True, slots=True)
class Trace:
    """All that leaves the machine: numbers, and the names of sources, formats and metrics."""

    collection: str
    run: str
    operation: str
    outcome: str
    period: tuple[float, float]
    """In seconds since the epoch, as each of `stages` is."""
    stages: Mapping[str, tuple[float, float]]
    counts: Mapping[tuple[str | None, str | None, str], float]
    figures: Mapping[str, float]
    alarms: tuple[tuple[str, str], ...]
    """Each one's source and metric."""


def export(endpoint: str, trace: Trace) -> None:
    service = os.environ.get("OTEL_SERVICE_NAME") or "groundkit"
    resource = Resource.create({"service.name": service, "groundkit.collection": trace.collection})
    spans, reader, url = _spans(trace, resource), _metrics(trace, resource), endpoint.rstrip("/")

    def send_spans() -> str | None:
        exporter = OTLPSpanExporter(f"{url}/v1/traces", timeout=_REQUEST_S)
        result = exporter.export(found) if (found := spans.get_finished_spans()) else None
        exporter.shutdown()  # type: ignore[no-untyped-call]
        return "the trace was not taken" if result is SpanExportResult.FAILURE else None

    def send_metrics() -> str | None:
        exporter = OTLPMetricExporter(f"{url}/v1/metrics", timeout=_REQUEST_S)
        result = exporter.export(data) if (data := reader.get_metrics_data()) else None
        exporter.shutdown()
        return "the metrics were not taken" if result is MetricExportResult.FAILURE else None

    if problem := attempt([send_spans, send_metrics], _PATIENCE_S):
        events.warn("otlp_failed", f"Sending to `otlp_endpoint` at {url} failed ({problem}). The run is not affected.")


def _spans(trace: Trace, resource: Resource) -> InMemorySpanExporter:
    """The run's span is a child of the host program's current span, if there is one."""
    provider, kept = TracerProvider(resource=resource, shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    tracer, (started, ended) = provider.get_tracer("groundkit"), trace.period
    facts: dict[str, str | float] = {"run": trace.run, "outcome": trace.outcome, **trace.figures}
    attributes = {f"groundkit.{name}": fact for name, fact in facts.items()}
    run = tracer.start_span(f"groundkit.{trace.operation}", attributes=attributes, start_time=_ns(started))
    for stage, (first, last) in trace.stages.items():
        busy = sum(value for (*_, name), value in trace.counts.items() if name == f"{stage}_seconds")
        span = tracer.start_span(
            stage,
            set_span_in_context(run),
            attributes={"groundkit.busy_seconds": busy},
            start_time=_ns(max(first, started)),
        )
        span.end(_ns(min(last, ended)))
    for source, metric in trace.alarms:
        run.add_event("alarm", {"source": source, "metric": metric}, _ns(ended))
    if trace.outcome != "finished":
        run.set_status(StatusCode.ERROR, trace.outcome)
    run.end(_ns(ended))
    return kept


def _metrics(trace: Trace, resource: Resource) -> InMemoryMetricReader:
    """Sums are deltas, since each run starts from nothing."""
    reader = InMemoryMetricReader({Counter: AggregationTemporality.DELTA})
    meter = MeterProvider([reader], resource, shutdown_on_exit=False).get_meter("groundkit")
    meter.create_counter("groundkit.runs").add(1, {"operation": trace.operation, "outcome": trace.outcome})
    by_name: dict[str, list[tuple[float, dict[str, str]]]] = defaultdict(list)
    by_name["alarms"] = [(1, {"source": source, "metric": metric}) for source, metric in trace.alarms]
    rate = meter.create_gauge("groundkit.docling.escalation_rate", "1")
    for (source, format, name), value in trace.counts.items():
        labels = {label: text for label, text in (("source", source), ("format", format)) if text}
        by_name[name].append((value, labels))
        if name == "pages" and value:
            rate.set(trace.counts.get((source, format, "pages_escalated"), 0) / value, labels)
    for name, points in by_name.items():
        counter = meter.create_counter(f"groundkit.{name}", "s" if name.endswith("_seconds") else "")
        for value, labels in points:
            counter.add(value, labels)
    return reader


def _ns(seconds: float) -> int:
    return round(seconds * 1e9)
