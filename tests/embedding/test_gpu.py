"""The GPU's path, with ONNX Runtime's CPU provider standing in for CUDA."""

import random

import numpy as np
import onnxruntime
import pytest

from groundkit_core.embedding import gpu
from groundkit_core.embedding.embedder import open_embedder
from groundkit_core.embedding.encoder import CPU, Encoder
from groundkit_core.settings import validate
from tests.embedding.tiny_model import WORDS, model, weights


@pytest.fixture
def runs(monkeypatch):
    """The lengths of the texts in each run of a model."""
    seen, together = [], Encoder.together
    monkeypatch.setattr(gpu, "PROVIDER", CPU)
    monkeypatch.setattr(gpu, "BATCH_TOKENS", 100)
    monkeypatch.setattr(
        Encoder, "together", lambda self, texts: seen.append(list(map(len, texts))) or together(self, texts)
    )
    return seen


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(gpu.log, "warning", lambda message, *values: said.append(message % values))
    return said


def embedding_runs(settings, runs):
    """The runs that embedded some texts, whose vectors have to be those that they get one by one."""
    draw = random.Random(0)
    texts = [" ".join(draw.choices(WORDS[1:], k=draw.randint(1, 40))) for _ in range(20)]
    alone = open_embedder(validate(settings | {"embed_on_gpu": False})).embed(texts)
    assert list(map(len, runs)) == [1] * len(texts)
    embedder = open_embedder(validate(settings))
    embedder.embed(["cat"])
    runs.clear()
    np.testing.assert_allclose(embedder.embed(texts), alone, atol=1e-5)
    return runs


@pytest.mark.parametrize("pooling", ["mean", "cls", "last"])
def test_batches_are_sorted_and_bounded_and_padding_is_not_pooled(tmp_path, runs, warnings, pooling):
    batches = embedding_runs(model(tmp_path) | {"pooling": pooling, "document_prefix": ""}, runs)
    lengths = [length for batch in batches for length in batch]
    assert lengths == sorted(lengths, reverse=True)
    assert max(len(batch) * max(batch) for batch in batches) <= gpu.BATCH_TOKENS
    assert (len(batches) < len(lengths) / 2, warnings) == (True, [])


@pytest.mark.model
def test_the_default_models_full_weights_are_batched(runs):
    assert max(map(len, embedding_runs({"model_file": "onnx/model.onnx"}, runs))) > 1


@pytest.mark.model
def test_the_8_bit_file_stays_on_the_cpu_and_says_so(runs, warnings):
    assert max(map(len, embedding_runs({}, runs))) == 1
    assert ['model_file = "onnx/model.onnx"' in warning for warning in warnings] == [True]


@pytest.mark.parametrize("graph", [weights(batch=1), weights(after="LogSoftmax")], ids=["one text", "no mask"])
def test_a_model_that_cannot_take_padded_batches_gets_none(tmp_path, runs, warnings, graph):
    assert max(map(len, embedding_runs(model(tmp_path, {"model.onnx": graph}), runs))) == 1
    assert len(warnings) == 1


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_is_offered_but_does_not_start_is_left_with_a_warning(tmp_path, runs, warnings, monkeypatch):
    monkeypatch.setattr(gpu, "PROVIDER", "AbsentExecutionProvider")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [gpu.PROVIDER, CPU])
    assert max(map(len, embedding_runs(model(tmp_path), runs))) == 1
    assert ["AbsentExecutionProvider" in warning for warning in warnings] == [True]
