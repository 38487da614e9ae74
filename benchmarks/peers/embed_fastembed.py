# /// script
# dependencies = ["fastembed"]
# ///
"""fastembed on a JSON list of texts: TEXTS VECTORS.npy MODEL_FOLDER ONNX_FILE OPTIONS.

OPTIONS is a JSON object of arguments for `embed`. With `callers`, that many threads share a model of one thread.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

NAME = "benchmark/model"
TEXTS_A_CALL = 64


def main(texts_file: str, vectors_file: str, folder: str, onnx_file: str, chosen: str) -> None:
    texts, options = json.loads(Path(texts_file).read_bytes()), json.loads(chosen)
    callers = options.pop("callers", None)
    TextEmbedding.add_custom_model(NAME, PoolingType.MEAN, True, ModelSource(hf=NAME), dim=384, model_file=onnx_file)
    model = TextEmbedding(NAME, specific_model_path=folder, threads=callers and 1, lazy_load="parallel" in options)
    if callers:
        with ThreadPoolExecutor(callers) as threads:
            parts = (texts[at : at + TEXTS_A_CALL] for at in range(0, len(texts), TEXTS_A_CALL))
            vectors = np.concatenate(list(threads.map(lambda part: list(model.embed(part, **options)), parts)))
    else:
        vectors = np.stack(list(model.embed(texts, **options)))
    np.save(vectors_file, vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
