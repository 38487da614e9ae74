"""A tiny ONNX model, in which each word is a dimension of its own, so that its vectors can be written down."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.writing import write

WORDS = ["[UNK]", "query", "passage", "cat", "dog", "fish"]
LIMIT = 48
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"


def weights(scale=1, after=None, batch=None):
    """`after` names an operator that is applied to the states along the axis of tokens."""
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [batch, None])
    states = helper.make_tensor_value_info("states", TensorProto.FLOAT, [batch, None, len(WORDS)])
    last = helper.make_node(after or "Identity", ["words"], ["states"], axis=after and 1)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["words"]), last], "tiny", [ids], [states]
    )
    graph.initializer.append(numpy_helper.from_array(scale * np.eye(len(WORDS), dtype=np.float32), "table"))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()


def model(folder, changes=None):
    """Its settings. In `changes`, None leaves a file out."""
    vocabulary = {word: at for at, word in enumerate(WORDS)}
    files = {
        "model.onnx": weights(),
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [],
            "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
            "pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
        },
        "sentence_bert_config.json": {"max_seq_length": LIMIT},
        POOLING: {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False},
        PROMPTS: {"prompts": {"query": "query ", "passage": "passage "}},
    } | (changes or {})
    write(folder, {name: c if isinstance(c, bytes) else json.dumps(c) for name, c in files.items() if c is not None})
    return {"embedder": f"local:{folder}"}
