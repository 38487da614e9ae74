import json

import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.markup.reading import read, shapes, texts


def test_json_keeps_key_paths_and_spellings():
    source = '{"title": "Shop", "owner": {"ok": true}, "items": [{"price": 1.50, "tags": ["a", "b"]}, {"x": {}}]}'
    document = read(source, "json")
    assert texts(document) == ["title: Shop\nowner.ok: true", "items.price: 1.50\nitems.tags: a, b", "items.x:"]
    assert document.title == "Shop"


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_a_paragraph_for_each_line(format):
    assert texts(read('{"a": "\\ud800"}\n\n{"a": null}\n', format)) == ["a: \ufffd", "a: null"]


def test_a_damaged_line_costs_only_its_own_structure():
    document = read('{"a": 1}\n{"a": \n{"a": 3}', "jsonl")
    assert texts(document) == ["a: 1", '{"a":', "a: 3"]
    assert document.notes[0].startswith("1 lines")


def test_yaml_keeps_comments_and_resolves_aliases():
    source = "# About\nbase: &b {on: no}\nrun:\n  <<: *b\n  # why\n  say: 'a # b'\n---\nv: !custom 1.10\n"
    assert texts(read(source, "yaml")) == ["# About\nbase.on: no", "run.on: no\n# why\nrun.say: a # b", "v: 1.10"]


@pytest.mark.parametrize(("source", "format"), [('{"a": 1, // why\n}', "json"), ("name: {{ .Values.name }}", "yaml")])
def test_invalid_text_is_kept_as_written(source, format):
    document = read(source, format)
    assert texts(document) == [source]
    assert "not valid" in document.notes[0]


def test_an_alias_bomb_is_refused():
    source = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    with pytest.raises(DocumentError, match="aliases expand past the limit"):
        read(source, "yaml")


@pytest.mark.parametrize(("format", "depth"), [("json", 300), ("json", 20_000), ("yaml", 300), ("yaml", 20_000)])
def test_deep_nesting_is_refused(format, depth):
    with pytest.raises(DocumentError, match="limit of 250"):
        read("[" * depth + "]" * depth, format)


def test_code_is_split_between_top_level_blocks():
    function = "def f():\n    a = 1\n\n    return a"
    document = read(f'#!/bin/python\n"""Adds things."""\n\n\n{function}\n\nf()\n', "code")
    assert (document.title, texts(document)[1:]) == ("Adds things", [function, "f()"])


def test_notebook():
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure size 640x480>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'a'"},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Study\n", "Some *words*"]},
        {"cell_type": "code", "source": "run()", "outputs": outputs},
    ]
    document = read(json.dumps({"cells": cells}), "notebook")
    assert shapes(document)[:2] == [("title", 0, "Study"), ("text", 0, "Some words")]
    assert texts(document)[2:] == ["run()", "100%", "KeyError: 'a'"]
    with pytest.raises(DocumentError, match="not a valid notebook"):
        read("[1]", "notebook")
