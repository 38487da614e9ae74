"""The immutable Parquet files. Each is written whole, and counts only once the manifest names it."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from groundkit_core.collection.folder import Folder, write_whole
from groundkit_core.errors import SetupError
from groundkit_core.parsing.document import ParsedDocument

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_REGION = pl.Struct({"page": pl.Int32} | dict.fromkeys(("left", "top", "right", "bottom"), pl.Float64))
CHUNK_COLUMNS: dict[str, Any] = {
    "key": pl.String,
    "ordinal": pl.Int32,
    "vector_key": pl.String,
    "text": pl.String,
    "header": pl.String,
    "section": pl.List(pl.String),
    "pages": pl.List(pl.Int32),
    "tokens": pl.Int32,
    "boxes": pl.List(_REGION),
    "kinds": pl.List(pl.String),
    "tier": pl.String,
    "confidence": pl.Float64,
    "generated": pl.Boolean,
    "repeated": pl.Int32,
}


class ParquetFiles:
    """Every table has a `key` column, its stage's fingerprint. Files are named from the collection's folder."""

    def __init__(self, folder: Folder) -> None:
        self._root = folder.path

    def write_parsed(self, documents: Mapping[str, bytes]) -> str:
        frame = pl.DataFrame({"key": list(documents), "document": [json.decode() for json in documents.values()]})
        return self._write("parsed/", frame)

    def write_chunks(self, json_lines: Iterable[bytes]) -> tuple[str, pl.DataFrame]:
        frame = chunk_frame(json_lines)
        return self._write("chunks/", frame), frame

    def write_vectors(self, run: str, keys: Sequence[str], vectors: "Vectors") -> str:
        """The name starts with the run's id, so that what a killed run paid for can be found."""
        return self._write(f"vectors/{run}-", pl.DataFrame({"key": keys, "vector": pl.Series(vectors)}), packed=False)

    def rewrite(self, folder: str, frame: pl.DataFrame) -> str:
        """Rows that were read from other files of this folder, as one."""
        return self._write(f"{folder}/", frame, packed=folder != "vectors")

    def vector_files_of(self, run: str) -> list[str]:
        return [f"vectors/{file.name}" for file in (self._root / "vectors").glob(f"{run}-*.parquet")]

    def read(self, wanted: Iterable[tuple[str, str]], columns: Collection[str] = ()) -> pl.DataFrame:
        """The rows with these keys from these files, given as at least one pair of a key and a file."""
        keys_by_file: dict[str, set[str]] = {}
        for key, file in wanted:
            keys_by_file.setdefault(file, set()).add(key)
        return pl.concat(self._read(file, columns, keys) for file, keys in keys_by_file.items())

    def read_parsed(self, key: str, file: str) -> ParsedDocument:
        return msgspec.json.decode(self.read([(key, file)])["document"][0], type=ParsedDocument)

    def read_file(self, file: str, columns: Collection[str] = ()) -> pl.DataFrame:
        return self._read(file, columns, None)

    def _read(self, file: str, columns: Collection[str], keys: Collection[str] | None) -> pl.DataFrame:
        try:
            rows = pl.scan_parquet(self._root / file, glob=False).select(list(columns) or pl.all())
            return (rows if keys is None else rows.filter(pl.col("key").is_in(keys))).collect()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise SetupError(
                f"{self._root / file} is missing or damaged; run `groundkit verify --repair`. {error}"
            ) from None

    def _write(self, prefix: str, frame: pl.DataFrame, packed: bool = True) -> str:
        name = f"{prefix}{uuid.uuid4().hex}.parquet"
        # Through memory, because polars reports a full disk as an error of its own.
        buffer = BytesIO()
        frame.write_parquet(buffer, compression="zstd" if packed else "uncompressed", statistics=False)
        write_whole(self._root / name, lambda file: file.write(buffer.getbuffer()))
        return name


def chunk_frame(json_lines: Iterable[bytes]) -> pl.DataFrame:
    """Chunks arrive from the workers as JSON Lines, and never become Python objects in this process."""
    return pl.read_ndjson(BytesIO(b"".join(json_lines)), schema=CHUNK_COLUMNS)
