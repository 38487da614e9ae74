"""The pictures that an Office or OpenDocument file embeds, fetched by `Element.image`."""

import functools

from groundkit_core.parsing.office import legacy
from groundkit_core.parsing.office.encryption import unlock, unlock_opendocument
from groundkit_core.parsing.office.package import Package, reading
from groundkit_core.parsing.options import ParseOptions

_OPENDOCUMENT = ("odt", "ods", "odp")


def picture_bytes(data: bytes, format: str, image: str, options: ParseOptions) -> bytes:
    """The picture as it is stored, which may be in a vector format such as EMF or SVG.

    Only a part of the file itself is ever read. Raises `DocumentError` if there is none of that name.
    """
    with reading(format):
        if format in _OPENDOCUMENT:
            return unlock_opendocument(Package(data), options.passwords, image).read(image)
        return Package(_open_xml(data, format, options.passwords)).read(image)


@functools.lru_cache(maxsize=1)  # A file's pictures are asked for in a row, and converting it takes seconds.
def _open_xml(data: bytes, format: str, passwords: tuple[str, ...]) -> bytes:
    return legacy.modernised(data, format, passwords) if format in legacy.SUCCESSORS else unlock(data, passwords)
