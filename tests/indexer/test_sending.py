import subprocess
import threading
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from groundkit_core import Indexer
from groundkit_core.collection.claims import Cost
from groundkit_core.errors import PassingError
from groundkit_core.hosted import InputRejectedError
from groundkit_core.indexer.sending import Input, Sending, Stored
from tests.conftest import COMMAND
from tests.writing import PATIENCE_S, eventually, note, write


def inputs_of(sizes):
    return [Input(Cost(str(number), "docs", "md", tokens, 0), "") for number, tokens in enumerate(sizes)]


def embedder(concurrency=4, batch_inputs=50, batch_tokens=1000):
    return SimpleNamespace(**locals(), stop=lambda: None)


@given(st.lists(st.integers(1, 400), max_size=300), st.sets(st.integers(0, 299), max_size=4), st.booleans())
def test_every_input_gets_one_outcome_and_no_request_is_past_a_limit(sizes, refused, is_wary):
    sent = []

    def request(inputs):
        sent.append(inputs)
        if refused & {int(item.key) for item in inputs}:
            raise InputRejectedError("no")
        return Stored("file", 0)

    sending = Sending(embedder(), request)
    sending.is_wary = is_wary
    sending.put(inputs_of(sizes))
    assert sending.wait(PATIENCE_S)
    outcomes = sorted((int(item.key), isinstance(got, Stored)) for items, got in sending.take() for item in items)
    sending.stop()
    assert outcomes == [(number, number not in refused) for number in range(len(sizes))]
    assert all(len(inputs) <= 50 and sum(item.cost.tokens for item in inputs) <= 1000 for inputs in sent)
    assert sending.unanswered == 0


def test_after_a_kill_no_more_is_in_flight_than_a_tenth_of_what_is_stored():
    lock, counts, seen = threading.Lock(), {"flying": 0, "stored": 0}, []

    def request(inputs):
        with lock:
            counts["flying"] += len(inputs)
            seen.append((counts["flying"], max(64, counts["stored"] / 10), len(inputs)))
        threading.Event().wait(0.001)
        with lock:
            counts["flying"] -= len(inputs)
            counts["stored"] += len(inputs)
        return Stored("file", 0)

    sending = Sending(embedder(), request)
    sending.is_wary = True
    sending.put(inputs_of([1] * 5000))
    assert sending.wait(PATIENCE_S)
    sending.stop()
    assert all(flying <= allowed for flying, allowed, _ in seen)
    assert max(size for *_, size in seen) == 50, "requests grow to their full size again"


def test_what_has_not_been_sent_at_a_stop_stays_unsent():
    answer = threading.Event()
    sending = Sending(embedder(concurrency=1), lambda inputs: answer.wait() and Stored("file", 0))
    sending.put(inputs_of([1] * 120))
    sending.stop()
    answer.set()
    assert sending.wait(PATIENCE_S)
    assert [(len(inputs), type(outcome)) for inputs, outcome in sending.take()] == [(70, PassingError), (50, Stored)]


def test_a_run_that_follows_a_kill_risks_little(api, docs):
    write(docs, {"long.md": note("Long", *(f"## Part {number}\n\n{'Heron wades. ' * 25}" for number in range(500)))})
    killed, stalled = threading.Event(), []
    api.fault = lambda inputs: stalled.extend(inputs) or (killed.wait(PATIENCE_S) and (500, {}))
    with subprocess.Popen([*COMMAND, "ingest", docs]) as process:
        eventually(lambda: len(stalled) == 500)
        process.kill()
    killed.set()
    lock, counts = threading.Lock(), [0, 0]

    def measure(inputs):
        with lock:
            counts[0] += len(inputs)
            counts[1] = max(counts)
        threading.Event().wait(0.02)
        with lock:
            counts[0] -= len(inputs)

    api.fault = measure
    assert Indexer().sync().indexed == 1
    assert 0 < counts[1] <= 64
