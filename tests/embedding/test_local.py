import hashlib

import numpy as np
import onnx
import pytest

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.chunking.budget import EmbeddingTooLong
from groundkit_core.embedding.embedder import open_embedder
from groundkit_core.embedding.model_files import locate
from groundkit_core.errors import SetupError
from groundkit_core.retrieval.query import query_vector
from groundkit_core.settings import DEFAULT_LOCAL_MODEL, validate
from tests.embedding.tiny_model import LIMIT, POOLING, WORDS, model, weights
from tests.writing import note, write


def words_in(vector):
    return {word for word, value in zip(WORDS, np.ravel(vector), strict=True) if value}


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"pooling_mode_mean_tokens": True}, {"passage", "cat", "dog"}),
        ({"pooling_mode_cls_token": True}, {"passage"}),
        ({"pooling_mode_lasttoken": True}, {"dog"}),
        ({"pooling_mode": "lasttoken"}, {"dog"}),
    ],
)
def test_the_declared_pooling_is_used(tmp_path, declared, expected):
    vectors = open_embedder(validate(model(tmp_path, {POOLING: declared}))).embed(["cat dog"])
    assert words_in(vectors) == expected
    assert np.linalg.norm(vectors) == pytest.approx(1)


def test_settings_overrule_what_is_declared(tmp_path):
    assert words_in(open_embedder(validate(model(tmp_path))).embed_query("cat")) == {"query", "cat"}
    embedder = open_embedder(validate(model(tmp_path) | {"query_prefix": "", "pooling": "cls", "token_limit": 32}))
    assert words_in(embedder.embed_query("cat dog")) == {"cat"}
    assert embedder.counting.limit == 32


def test_the_limit_comes_from_the_positions_when_nothing_else_gives_it(tmp_path):
    changes = {"sentence_bert_config.json": None, "config.json": {"max_position_embeddings": 514}}
    assert locate(validate(model(tmp_path, changes))).limit == 512


def test_a_text_past_the_limit_is_refused_and_a_query_is_embedded_in_parts(tmp_path):
    embedder = open_embedder(validate(model(tmp_path) | {"query_prefix": "query " * 30}))
    with pytest.raises(EmbeddingTooLong):
        embedder.embed(["cat " * LIMIT])
    assert words_in(query_vector(embedder, "cat " * 500 + "fish")) == {"query", "cat", "fish"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({POOLING: None}, "set `pooling`"),
        ({POOLING: {"pooling_mode_max_tokens": True}}, "set `pooling`"),
        ({POOLING: b"{"}, "config.json is not valid JSON"),
        ({"sentence_bert_config.json": None}, "set `token_limit`"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "dense layer"),
        ({"model.onnx": None}, "set `model_file`"),
        ({"model.onnx": b"junk"}, "cannot be loaded"),
        ({"model.onnx": weights().replace(b"input_ids", b"pixel_rgb")}, "pixel_rgb"),
    ],
)
def test_a_model_that_cannot_be_used_rightly_is_refused(tmp_path, changes, message):
    with pytest.raises(SetupError, match=message):
        open_embedder(validate(model(tmp_path, changes))).embed(["cat"])


def test_a_collection_keeps_to_its_model_and_its_limit(workdir, docs):
    write(docs, {"cats.md": note("A", "cat " * 200), "dogs.md": note("B", "dog " * 200)})
    Indexer(**model(workdir / "tiny")).sync(docs)
    assert max(passage.tokens for passage in Catalog().export()) <= LIMIT
    assert Searcher().search("dog", 1, "dense")[0].source == "dogs.md"
    model(workdir / "tiny", {"model.onnx": weights(scale=2)})
    with pytest.raises(SetupError, match="has changed"):
        Searcher().search("dog")


def test_weights_beside_the_graph_count_in_the_checksum(tmp_path):
    def checksum(scale):
        settings = model(folder := tmp_path / str(scale))
        outside = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
        onnx.save(onnx.load_from_string(weights(scale)), folder / "model.onnx", **outside)
        embedder = open_embedder(validate(settings))
        assert words_in(embedder.embed(["cat"])) == {"passage", "cat"}
        return embedder.checksum

    assert checksum(1) != checksum(2)


@pytest.mark.model
def test_the_default_model_is_found_in_the_hubs_cache_and_named_by_its_content():
    from huggingface_hub import try_to_load_from_cache

    found = locate(validate({}))
    assert str(found.tokenizer) == try_to_load_from_cache(DEFAULT_LOCAL_MODEL, "tokenizer.json")
    assert found.checksum() == hashlib.sha256(found.weights.read_bytes()).hexdigest()


@pytest.mark.model
def test_a_vector_does_not_depend_on_its_batch():
    embedder, texts = open_embedder(validate({})), ["Tides", "The harbour closes at dusk.", "Rope, tar and salt. " * 9]
    assert np.array_equal(embedder.embed(texts), np.concatenate([embedder.embed([text]) for text in texts]))


@pytest.mark.model
def test_a_limit_past_the_models_own_is_named():
    with pytest.raises(SetupError, match="Lower `token_limit`"):
        open_embedder(validate({"token_limit": 600})).embed(["cat " * 550])


@pytest.mark.model
def test_the_default_model_finds_by_meaning(workdir, docs):
    texts = {"a.md": "Staff get 25 days of paid holiday.", "b.md": "The server restarts at midnight."}
    Indexer().sync(write(docs, texts))
    assert Searcher().search("How long is my vacation?")[0].source == "a.md"
