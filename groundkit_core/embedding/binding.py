"""What a collection's vectors were made with."""

from dataclasses import dataclass, field

from groundkit_core.errors import SetupError


class BindingError(SetupError):
    """The settings name another model than the collection's."""


@dataclass(frozen=True, slots=True)
class Binding:
    model: str
    dimensions: int
    checksum: str | None = None
    settings: str = field(default="{}", compare=False)
    """JSON: the settings that embed a query for this model, for searches while the collection's own name another."""

    def require(self, model: str, dimensions: int | None = None, checksum: str | None = None) -> None:
        """Raise unless everything that is given matches."""
        if model != self.model:
            difference = f"not to {model}"
        elif dimensions not in (None, self.dimensions):
            difference = f"which gave {self.dimensions} dimensions and now gives {dimensions}"
        elif checksum not in (None, self.checksum):
            difference = "whose ONNX file has changed since"
        else:
            return
        raise BindingError(
            f"The collection is bound to {self.model}, {difference}. Vectors of two models cannot be mixed. Go back "
            "to that model, or move the collection to the new one with `groundkit migrate --embedder MODEL`."
        )
