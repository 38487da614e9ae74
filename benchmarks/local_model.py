"""The default local model in groundkit and in fastembed: the same ONNX file, on the same chunks, as whole processes.

    uv run python benchmarks/local_model.py FOLDER [--chunks 300] [--only SETUP...]

FOLDER is chunked once, untimed. Each process then loads the model and embeds every chunk. A profile of the model by
operator follows, which shows how much of the time no set-up can save. The CPU seconds of `processes` leave out
its workers.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from stopwatch import timed

from groundkit_core.embedding.embedder import open_embedder
from groundkit_core.embedding.model_files import LocalModel, locate
from groundkit_core.embedding.tokens import load_tokenizer
from groundkit_core.settings import DEFAULT_LOCAL_MODEL, validate

FASTEMBED = Path(__file__).with_name("peers") / "embed_fastembed.py"
SETTINGS = validate({})
SETUPS = {
    "default": {},
    "batches of 16": {"batch_size": 16},
    "processes": {"batch_size": 4, "parallel": SETTINGS.workers},
    "threads": {"batch_size": 1, "callers": SETTINGS.workers},
}
"""Of fastembed. The last two have a process or a thread for each core."""
_WARMING, _PROFILED, _OPERATORS_SHOWN = 8, 50, 8


def embed(texts_file: str, vectors_file: str) -> None:
    """As the indexer does."""
    texts, embedder = json.loads(Path(texts_file).read_bytes()), open_embedder(SETTINGS)
    batches = (texts[at : at + embedder.batch_inputs] for at in range(0, len(texts), embedder.batch_inputs))
    with ThreadPoolExecutor(embedder.concurrency) as threads:
        np.save(vectors_file, np.concatenate(list(threads.map(embedder.embed, batches))))


def chunks_of(folder: Path) -> list[str]:
    lines = subprocess.check_output([sys.executable, "-m", "groundkit_core.cli", "chunk", folder]).splitlines()
    return list(dict.fromkeys(f"{chunk['header']}\n{chunk['text']}" for chunk in map(json.loads, lines)))


def compare(texts: list[str], model: LocalModel, setups: list[str], scratch: Path) -> None:
    from huggingface_hub import snapshot_download
    from versus import python_for

    folder = model.tokenizer.parent
    snapshot_download(DEFAULT_LOCAL_MODEL, revision=folder.name, allow_patterns="*.json")  # fastembed reads them.
    files = texts_file, vectors_file = scratch / "texts.json", scratch / "vectors.npy"
    theirs = [python_for(FASTEMBED), FASTEMBED, *files, folder, model.weights.relative_to(folder)]
    ours = "import sys, local_model; local_model.embed(*sys.argv[1:])"
    commands = {"groundkit": [sys.executable, "-c", ours, *files]}
    commands |= {f"fastembed, {name}": [*theirs, json.dumps(SETUPS[name])] for name in setups}
    # Importing groundkit has put the switches for telemetry into this environment.
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    texts_file.write_text(json.dumps(texts[:_WARMING]))
    for command in list(commands.values())[:2]:
        timed(command, environment)
    texts_file.write_text(json.dumps(texts))
    print(f"| {len(texts):,} chunks | Seconds | CPU seconds | Chunks a second | Speed-up | Lowest cosine to ours |")
    print("|---" * 6 + "|")
    runs = []
    for name, command in commands.items():
        runs.append((times := timed(command, environment), vectors := np.load(vectors_file)))
        our_times, our_vectors = runs[0]
        speed = f"{len(texts) / times.wall:.1f} | {times.wall / our_times.wall:.2f}"
        cosine = (vectors * our_vectors).sum(axis=1).min()
        print(f"| {name} | {times.wall:.1f} | {times.cpu:.1f} | {speed} | {cosine:.4f} |", flush=True)


def profile(texts: list[str], model: LocalModel, scratch: Path) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.profile_file_prefix = str(scratch / "profile")
    session = onnxruntime.InferenceSession(model.weights, options, ["CPUExecutionProvider"])
    for text in texts:
        ids = np.array([load_tokenizer(model.tokenizer).encode(text).ids])
        session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})
    microseconds: Counter[str] = Counter()
    for event in json.loads(Path(session.end_profiling()).read_bytes()):
        if event["cat"] == "Node":
            microseconds[event["args"]["op_name"]] += event["dur"]
    print("\n| Operator | Milliseconds a chunk | Share |\n|---|---|---|")
    for operator, spent in microseconds.most_common(_OPERATORS_SHOWN):
        print(f"| {operator} | {spent / len(texts) / 1000:.1f} | {spent / microseconds.total():.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chunks", type=int, help="a random sample of this many")
    parser.add_argument("--only", nargs="+", choices=SETUPS, default=list(SETUPS))
    arguments = parser.parse_args()
    texts, model, draw = chunks_of(arguments.folder), locate(SETTINGS), random.Random(0)
    if arguments.chunks:
        texts = draw.sample(texts, min(arguments.chunks, len(texts)))
    with tempfile.TemporaryDirectory() as scratch:
        compare(texts, model, arguments.only, Path(scratch))
        profile(draw.choices(texts, k=_PROFILED), model, Path(scratch))


if __name__ == "__main__":
    main()
