"""What a container lists, before anything is extracted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from groundkit_core.errors import DocumentError


@dataclass(frozen=True, slots=True)
class Part:
    """One file in a container."""

    name: str
    read: Callable[[int], bytes]
    """Gives the content, and may stop after that many bytes. Raises `DocumentError` if it cannot be had."""
    size: int = 0
    """As the container declares it, if it does."""
    measure: Callable[[int], int] | None = None
    """Where it does not: finds the size without keeping the content, and may stop after that many bytes."""

    @classmethod
    def of(cls, name: str, data: bytes) -> "Part":
        return cls(name, lambda limit: data, len(data))


@contextmanager
def damage_reported(what: str) -> Iterator[None]:
    """The libraries for archives and mail raise errors of a dozen types on bad input; each becomes a reason."""
    try:
        yield
    except (DocumentError, ImportError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(":") or type(error).__name__
        raise DocumentError(f"{what} is damaged or incomplete ({cause}); get a fresh copy") from error
