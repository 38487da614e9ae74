"""Which model embeds, and how it is called."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from groundkit_core.settings.fields import Dollars, Strict, Url

DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
OF_THE_MODEL = {
    "dimensions", "tokenizer", "token_limit", "model_file", "pooling", "query_prefix", "document_prefix", "embed_price",
}  # fmt: skip
"""Settings that are forgotten when the embedder changes."""


class EmbeddingSettings(Strict):
    embedder: str = Field("local", description="`local`, `local:REPO`, `local:FOLDER` or `openai:MODEL`.")
    dimensions: int | None = Field(None, ge=1, description="Ask the API for shorter vectors.")
    base_url: Url = Field(None, description="An OpenAI-compatible API. `OPENAI_BASE_URL` sets it too.")
    tokenizer: str | None = Field(None, description="Hub repository or folder of a compatible API's tokenizer.")
    token_limit: int | None = Field(None, ge=32, description="The model's input limit, if it does not declare one.")
    model_file: str | None = Field(None, description="The ONNX file within a local model's repository.")
    pooling: Literal["mean", "cls", "last"] | None = Field(None, description="For a local model that declares none.")
    query_prefix: str | None = Field(None, description="Put before each query, for models trained with one.")
    document_prefix: str | None = Field(None, description="Put before each chunk, for models trained with one.")
    embed_on_gpu: bool = Field(True, description="Run a local model on an NVIDIA GPU, if ONNX Runtime has one.")
    embed_concurrency: int = Field(16, ge=1, description="API requests in flight.")
    embed_batch: int = Field(64, ge=1, le=2048, description="Inputs in one API request.")
    embed_retries: int = Field(6, ge=0, description="Further tries after a 429, a 5xx, a timeout or a bad reply.")
    embed_timeout: float = Field(60, gt=0, description="Seconds to wait for one reply.")
    batch_api: bool = Field(False, exclude=True, description="Embed through OpenAI's Batch API. Never stored.")
    embed_price: Dollars | None = Field(None, description="Dollars for a million tokens. OpenAI's prices are built in.")

    @field_validator("embedder")
    @classmethod
    def _name_provider_and_model(cls, value: str) -> str:
        provider, _, model = value.partition(":")
        if provider == "local":
            is_folder = model.startswith((".", "~")) or Path(model).is_absolute()
            return f"local:{Path(model).expanduser().resolve() if is_folder else model or DEFAULT_LOCAL_MODEL}"
        if provider == "openai":
            return f"openai:{model or 'text-embedding-3-small'}"
        raise ValueError("use `local`, `local:MODEL` or `openai:MODEL`, such as openai:text-embedding-3-small")
