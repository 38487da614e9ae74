"""Which model the settings name. Knowing that loads nothing, so fingerprints can use it."""

from dataclasses import dataclass
from pathlib import Path

from groundkit_core.errors import SettingsError
from groundkit_core.settings import OF_THE_MODEL, Settings

OPENAI_MODELS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072, "text-embedding-ada-002": 1536}
"""With the dimensions that each gives unless it is asked for fewer."""


@dataclass(frozen=True, slots=True)
class Model:
    """Everything in the settings that decides which vector a text gets."""

    embedder: str
    dimensions: int | None
    """None where only the first vector will tell."""
    model_file: str | None = None
    pooling: str | None = None
    document_prefix: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> "Model":
        provider, _, name = settings.embedder.partition(":")
        if provider == "local":
            if settings.dimensions:
                raise SettingsError("`dimensions` applies to the OpenAI embedder only: a local model has its own.")
            return cls(settings.embedder, None, settings.model_file, settings.pooling, settings.document_prefix)
        native = OPENAI_MODELS.get(name)
        if native and (settings.dimensions or 0) > native:
            raise SettingsError(f"`dimensions` can be at most {native} for {name}.")
        return cls(settings.embedder, settings.dimensions or native, document_prefix=settings.document_prefix)

    @staticmethod
    def settings_in(settings: Settings) -> str:
        """As JSON, all that it takes to embed a query."""
        return settings.model_dump_json(include={"embedder", "base_url", *OF_THE_MODEL})

    @property
    def provider(self) -> str:
        return self.embedder.partition(":")[0]

    @property
    def name(self) -> str:
        return self.embedder.partition(":")[2]

    @property
    def identity(self) -> str:
        """Two collections hold comparable vectors exactly if this is equal. It is also what messages show."""
        details = {
            "dimensions": None if self.dimensions == OPENAI_MODELS.get(self.name) else self.dimensions,
            "model_file": self.model_file,
            "pooling": self.pooling,
            "document_prefix": self.document_prefix,
        }
        chosen = ", ".join(f"{key}={value!r}" for key, value in details.items() if value is not None)
        # A folder can be moved. The binding's checksum tells two models of one name apart.
        name = f"local:./{Path(self.name).name}" if Path(self.name).is_absolute() else self.embedder
        return f"{name} ({chosen})" if chosen else name
