"""The real OpenAI client against a strict local server."""

import base64
import threading
import time

import numpy as np
import pytest

from groundkit_core import Catalog, Indexer, hosted
from groundkit_core.embedding.embedder import open_embedder
from groundkit_core.errors import PassingError, SetupError
from groundkit_core.settings import Given, validate
from tests.fake_openai import error, vector_of
from tests.writing import PATIENCE_S, free_port, note, notes, prose, write

TEXTS = ["red apples", "green pears", "<|endoftext|> plums"]


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(hosted, "_FIRST_WAIT_S", 0.001)


def embedder(**settings):
    return open_embedder(validate(Given.read(settings).values))


def encoded(values):
    return base64.b64encode(np.asarray(values, "<f4").tobytes()).decode()


@pytest.mark.parametrize(
    ("settings", "width"),
    [
        ({}, 1536),
        ({"embedder": "openai:text-embedding-3-large"}, 3072),
        ({"dimensions": 256}, 256),
        ({"embedder": "openai:compatible"}, 48),
    ],
)
def test_vectors_come_back_in_order_whatever_the_order_of_the_reply(api, settings, width):
    api.tamper = lambda rows: rows[::-1]
    np.testing.assert_allclose(embedder(**settings).embed(TEXTS), [vector_of(t, width) for t in TEXTS], atol=1e-6)


def test_a_server_that_sends_plain_unscaled_numbers_is_understood(api):
    api.tamper = lambda rows: [row | {"embedding": [3, 4]} for row in rows]
    np.testing.assert_allclose(embedder(embedder="openai:compatible").embed(["a"]), [[0.6, 0.8]])


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_passing_faults_are_retried(api, status):
    api.fault = lambda inputs: error(status) if len(api.requests) < 3 else None
    assert embedder().embed(TEXTS).shape == (3, 1536)
    assert len(api.requests) == 3


def test_retry_after_is_obeyed(api):
    times, api.retry_after = [], "0.5"
    api.fault = lambda inputs: times.append(time.monotonic()) or (error(429) if len(times) == 1 else None)
    embedder().embed(TEXTS)
    assert times[1] - times[0] >= 0.5


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda rows: rows[:-1], "2 vectors for 3 inputs"),
        (lambda rows: [rows[0]] * 3, "vectors for 3 inputs"),
        (lambda rows: [row | {"embedding": encoded(np.zeros(1536))} for row in rows], "zero"),
        (lambda rows: [row | {"embedding": encoded(np.full(1536, np.nan))} for row in rows], "not a number"),
        (lambda rows: None, "no embeddings"),
    ],
)
def test_a_bad_reply_is_never_taken(api, tamper, cause):
    api.tamper = tamper
    with pytest.raises(PassingError, match=f"{cause}.* 2 tries"):
        embedder(embed_retries=1).embed(TEXTS)


def test_a_stall_and_a_closed_port_are_passing_faults(api):
    is_over = threading.Event()
    api.fault = lambda inputs: is_over.wait(PATIENCE_S) and None
    with pytest.raises(PassingError, match=r"within 0\.1 s"):
        embedder(embed_timeout=0.1, embed_retries=0).embed(TEXTS)
    is_over.set()
    with pytest.raises(PassingError, match="could not be reached"):
        embedder(base_url=f"http://127.0.0.1:{free_port()}/v1", embed_retries=0).embed(TEXTS)


def test_a_dropped_connection_is_tried_again(api):
    def drop(inputs):
        if len(api.requests) == 1:
            raise ConnectionResetError

    api.fault = drop
    assert (len(embedder().embed(TEXTS)), len(api.requests)) == (3, 2)


def test_wrong_dimensions_stop_the_run(api):
    api.tamper = lambda rows: [row | {"embedding": encoded([1, 2])} for row in rows]
    with pytest.raises(SetupError, match="sent 2 dimensions"):
        embedder().embed(TEXTS)


def test_a_request_that_is_refused_whatever_its_input_is_a_fault_of_the_set_up(api):
    with pytest.raises(SetupError, match=r"Every input is refused.*too many dimensions"):
        embedder(embedder="openai:compatible", dimensions=999).embed(TEXTS)


def test_a_missing_key_is_named_before_anything_is_sent(workdir):
    with pytest.raises(SetupError, match="OPENAI_API_KEY is not set"):
        embedder(embedder="openai").embed(TEXTS)


def test_large_chunks_stay_under_the_limits_on_an_input_and_a_request(api, docs):
    write(docs, {"big.md": note("Big", *(prose(seed, 40) for seed in range(450)))})
    summary = Indexer(chunk_tokens=50_000, embed_batch=2048, embed_concurrency=1, dimensions=8).sync(docs)
    assert (summary.indexed, summary.tokens_embedded > 300_000, len(api.requests)) == (1, True, 2)
    assert 4000 < max(chunk.tokens for chunk in Catalog().export()) <= 8191


def test_requests_overlap_up_to_the_concurrency(api, docs):
    active, peaks, full = [], [], threading.Event()

    def observe(inputs):
        active.append(inputs)
        if len(active) >= 3:
            time.sleep(0.3)  # Time for a fourth to come, if it could.
            peaks.append(len(active))
            full.set()
        full.wait(PATIENCE_S)
        peaks.append(len(active))
        active.remove(inputs)

    api.fault = observe
    Indexer(embed_batch=2, embed_concurrency=3, embed_timeout=3600).sync(write(docs, notes(16)))
    assert max(peaks) == 3
    assert max(len(request["input"]) for request in api.requests) == 2


def test_a_missing_vocabulary_names_the_cache_variable(api, docs, monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(SetupError, match="TIKTOKEN_CACHE_DIR"):
        Indexer().sync(write(docs, notes(1)))
    assert Catalog().quarantine() == []
