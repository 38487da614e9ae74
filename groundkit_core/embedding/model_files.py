"""A local model's files, from a folder or the Hugging Face hub, and what they declare about its use."""

import contextlib
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundkit_core.embedding.model import Model
from groundkit_core.errors import SetupError
from groundkit_core.settings import DEFAULT_LOCAL_MODEL, Settings

_USUAL_FILE = "onnx/model.onnx"
_DEFAULT_FILE = "onnx/model_quantized.onnx"
"""With 8-bit weights, the default model is 1.6 times as fast, a quarter of the download, and retrieves as well."""
_DEFAULT_LIMIT = 256
"""The default model was trained on this many tokens. Its ONNX repository says neither this nor how it pools."""
_DECLARATIONS = (
    "config.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "1_Pooling/config.json",
)
_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls", "lasttoken": "last"}
_POSITION_OFFSET = 2
"""RoBERTa's family reserves two of its positions."""


@dataclass(frozen=True, slots=True)
class LocalModel:
    weights: Path
    tokenizer: Path
    limit: int
    pooling: str
    query_prefix: str
    document_prefix: str

    def checksum(self) -> str:
        """Of the ONNX file, and of the file beside it in which a large model keeps its weights."""
        data = (self.weights.with_name(f"{self.weights.name}{joint}data") for joint in "_.")
        return "".join(_sha256(file) for file in (self.weights, *data) if file.is_file())


def locate(settings: Settings) -> LocalModel:
    """Settings overrule what the model declares in sentence-transformers' files. What neither says is an error."""
    name = Model.of(settings).name
    is_default = name == DEFAULT_LOCAL_MODEL
    usual = "model.onnx" if Path(name).is_absolute() and Path(name, "model.onnx").is_file() else _USUAL_FILE
    weights = settings.model_file or (_DEFAULT_FILE if is_default else usual)
    folder = fetch(name, (weights, "tokenizer.json"), () if is_default else (f"{weights}?data", *_DECLARATIONS))

    def declared(file: str) -> Any:
        try:
            return json.loads((folder / file).read_bytes()) if (folder / file).is_file() else {}
        except ValueError:
            raise SetupError(f"{folder / file} is not valid JSON; copy the model again.") from None

    pooling = settings.pooling or ("mean" if is_default else _pooling(declared("1_Pooling/config.json")))
    limit = settings.token_limit or (_DEFAULT_LIMIT if is_default else _limit(*map(declared, _DECLARATIONS[:3])))
    if not pooling or not limit:
        wanted = "`token_limit`" if pooling else "`pooling` (mean, cls or last)"
        raise SetupError(f"{name} does not declare how it is used: set {wanted}, as its model card describes.")
    if any(module["type"].endswith("Dense") for module in declared("modules.json")):
        raise SetupError(f"{name} ends in a dense layer that its ONNX file lacks; choose another model.")
    prompts = declared("config_sentence_transformers.json").get("prompts") or {}
    document_prompt = prompts.get("document") or prompts.get("passage") or ""
    return LocalModel(
        weights=folder / weights,
        tokenizer=folder / "tokenizer.json",
        limit=limit,
        pooling=pooling,
        query_prefix=prompts.get("query", "") if settings.query_prefix is None else settings.query_prefix,
        document_prefix=document_prompt if settings.document_prefix is None else settings.document_prefix,
    )


def fetch(name: str, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> Path:
    """The folder that holds the files. The hub is asked only while its local cache lacks a required one."""
    folder = Path(name) if Path(name).is_absolute() else _from_hub(name, required, optional)
    if missing := [file for file in required if not (folder / file).is_file()]:
        raise SetupError(f"{name} has no {' or '.join(missing)}. If its ONNX file has another name, set `model_file`.")
    return folder


def _from_hub(repository: str, required: tuple[str, ...], optional: tuple[str, ...]) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's layout is documented, and the hub's own functions take longer to import than the model to load.
    cached = Path(HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    with contextlib.suppress(OSError):
        folder = cached / "snapshots" / (cached / "refs" / "main").read_text(encoding="ascii")
        if all((folder / file).is_file() for file in required):
            return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=[*required, *optional]))
    except Exception as error:  # The hub's errors share no base class with those of its HTTP client.
        raise SetupError(
            f"{repository} could not be downloaded from the Hugging Face hub ({type(error).__name__}). Check the name "
            "and the connection, or copy the model to this machine and name its folder, as in `local:./my-model`."
        ) from None


def _sha256(file: Path) -> str:
    """The hub's cache links a large file to a blob that is named after its digest, so that need not be read."""
    if file.is_symlink() and (blob := re.search(r"/blobs/([0-9a-f]{64})$", file.readlink().as_posix())):
        return blob[1]
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _pooling(config: dict[str, Any]) -> str | None:
    """Declared by name, or in the older form as a flag for each kind."""
    flagged = [
        key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on
    ]
    chosen = [str(config["pooling_mode"])] if "pooling_mode" in config else flagged
    return _POOLINGS.get(chosen[0]) if len(chosen) == 1 else None


def _limit(model: dict[str, Any], tokenizer: dict[str, Any], sentence: dict[str, Any]) -> int | None:
    if trained := sentence.get("max_seq_length"):
        return int(trained)
    if not (positions := model.get("max_position_embeddings")):
        return None
    allowed = tokenizer.get("model_max_length") or positions + 1
    return int(allowed if allowed <= positions else positions - _POSITION_OFFSET)
