from pathlib import Path

import pytest

from groundkit_core import Indexer
from groundkit_core.errors import SettingsError
from groundkit_core.settings import Settings
from tests.writing import write

ROOT = Path(__file__).parents[1]


def test_flags_outrank_variables_which_outrank_the_file_which_outranks_memory(docs, workdir, monkeypatch):
    Indexer(chunk_tokens=100).add_source(docs)
    assert Indexer().settings.chunk_tokens == 100
    write(workdir, {"groundkit.toml": "\ufeffchunk_tokens = 200\r\n"})
    assert Indexer().settings.chunk_tokens == 200
    monkeypatch.setenv("GROUNDKIT_CHUNK_TOKENS", "300")
    assert (Indexer().settings.chunk_tokens, Indexer(chunk_tokens=400).settings.chunk_tokens) == (300, 400)


def test_a_key_taken_out_of_the_file_returns_to_its_default_but_holds_elsewhere(docs, workdir, monkeypatch):
    write(workdir, {"groundkit.toml": 'exclude = ["drafts/"]'})
    Indexer().add_source(docs)
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(docs)
        assert Indexer(workdir / ".groundkit").settings.exclude == ("drafts/",)
    write(workdir, {"groundkit.toml": ""})
    assert Indexer().settings.exclude == ()


def test_a_setting_can_be_unset_and_another_models_are_forgotten(docs):
    Indexer(embedder="openai", dimensions=256, chunk_tokens=99).add_source(docs)
    assert Indexer(chunk_tokens="").settings.chunk_tokens == Settings().chunk_tokens
    assert Indexer(embedder="openai:text-embedding-3-small").settings.dimensions == 256
    assert Indexer(embedder="local").settings.dimensions is None


def test_a_bad_pattern_is_not_remembered(docs):
    Indexer().add_source(docs)
    with pytest.raises(SettingsError, match="pattern"):
        Indexer().add_source(docs, exclude=["!"])
    assert Indexer().settings.sources["docs"].exclude == ()


def test_a_url_meant_for_groundkit_outranks_openais_variable(workdir, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    write(workdir, {"groundkit.toml": 'base_url = "http://127.0.0.1:2/v1"'})
    assert Indexer().settings.base_url == "http://127.0.0.1:2/v1"


def test_paths_in_the_file_are_relative_to_it(workdir, monkeypatch):
    write(workdir, {"conf/kit.toml": '[sources.wiki]\npath = "../wiki"'})
    monkeypatch.setenv("GROUNDKIT_SETTINGS", "conf/kit.toml")
    assert Indexer().settings.sources["wiki"].path == workdir / "wiki"


@pytest.mark.parametrize(("text", "expected"), [("a,b", ["a,b"]), ('[ "a", "b" ]', ["a", "b"]), ("[x", ["[x"])])
def test_a_variable_holds_one_item_or_a_json_list(workdir, monkeypatch, text, expected):
    monkeypatch.setenv("GROUNDKIT_PASSWORDS", text)
    assert list(Indexer().settings.parse_options.passwords) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chunk_size": 5}, "`chunk_size`: no such setting"),
        ({"chunk_tokens": 5}, "`chunk_tokens`.*32"),
        ({"embedder": "text-embedding-3-small"}, "openai:MODEL"),
        ({"embedder": "openai", "dimensions": 2000}, "at most 1536"),
        ({"dimensions": 8}, "OpenAI embedder only"),
        ({"base_url": "https://me:hunter2@127.0.0.1/v1"}, "no password"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(workdir, settings, message):
    with pytest.raises(SettingsError, match=message) as refused:
        Indexer(**settings)
    assert "hunter2" not in str(refused.value)


def test_an_unknown_variable_or_key_is_an_error(workdir, monkeypatch):
    write(workdir, {"groundkit.toml": '[sources.a]\npath = "."\nexlude = []'})
    with pytest.raises(SettingsError, match=r"sources\.a\.exlude"):
        Indexer()
    write(workdir, {"groundkit.toml": ""})
    monkeypatch.setenv("GROUNDKIT_EMBEDER", "local")
    with pytest.raises(SettingsError, match="embeder"):
        Indexer()


def test_each_collection_of_a_settings_file_has_its_own_table_and_sources(workdir):
    (workdir / "groundkit.toml").write_text(
        """chunk_tokens = 100
           sources.wiki.path = "wiki"
           [collections.legal]
           path = "kb/legal"
           hold_below = 0.8
           sources.contracts.path = "contracts"
        """
    )
    legal, usual = Indexer("legal"), Indexer()
    assert (legal.collection, Indexer("kb/legal").settings) == (workdir / "kb/legal", legal.settings)
    assert (legal.settings.chunk_tokens, legal.settings.hold_below, list(legal.settings.sources)) == (
        100,
        0.8,
        ["contracts"],
    )
    assert (usual.settings.hold_below, list(usual.settings.sources)) == (0.5, ["wiki"])
