"""Where documents come from."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from groundkit_core.settings.fields import Listed, Patterns, Share, Strict, absolute


class Source(Strict):
    """A folder or a single file. Its name is its key in `Settings.sources`."""

    path: Annotated[Path, AfterValidator(absolute)]
    include: Patterns = ()
    exclude: Patterns = ()
    hold_below: Share | None = None
    vision_below: Share | None = None
    """These two overrule the settings of the same names."""
    vision: bool = True
    """False keeps this source's images from the vision model."""


class Attachment(Strict):
    """Metadata and access labels for the documents whose paths match."""

    paths: Patterns
    source: str | None = None
    metadata: dict[str, str] = Field({})
    labels: Patterns = ()


class SourceSettings(Strict):
    sources: dict[str, Source] = Field({}, description="Sources by name, each a table with a `path`.")
    include: Patterns = Field((), description="Read only the files that match these gitignore patterns.")
    exclude: Patterns = Field((), description="Leave out the files and folders that match these patterns.")
    attach: Listed[Attachment] = Field((), description="Metadata and access labels by path pattern.")


def located(source: dict[str, object], folder: Path) -> dict[str, object]:
    """A source as a settings file in `folder` gives it, with its path made absolute."""
    return source | {"path": folder / Path(str(source["path"])).expanduser()}
