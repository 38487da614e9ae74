"""A Qdrant collection, on a server or in the client's local mode.

The name that readers use is an alias of one of two collections, whose metadata holds its cursor.
"""

import contextlib
import itertools
import json
import uuid
from collections.abc import Iterator, Sequence
from http import HTTPStatus

import numpy as np
import polars as pl
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from groundkit_core.errors import PassingError, SetupError
from groundkit_core.grouping import bounded
from groundkit_core.settings.sinks import Place
from groundkit_core.sinks.records import COMPARED, Record, records
from groundkit_core.sinks.sink import Cursor, Slot, secret_variable

_NUMBERS_A_REQUEST = 600_000
_POINTS_A_REQUEST = 1000
"""As JSON, these stay within the 32 MB that a server takes."""
_TIMEOUT_S = 60
_FILTERED = ("document", "source_name", "source", "labels")
_CURSOR = "groundkit"


@contextlib.contextmanager
def opened(place: Place, key: str | None) -> Iterator["QdrantSink"]:
    try:
        with contextlib.closing(_client(place, key)) as client:
            yield QdrantSink(client, place)
    except (ResponseHandlingException, ResourceExhaustedResponse) as error:
        raise PassingError(f"Qdrant does not answer: {error}") from None
    except json.JSONDecodeError:
        raise SetupError("Check its `url` or `path`: what is there is not Qdrant.") from None
    except UnexpectedResponse as error:
        status = error.status_code or HTTPStatus.INTERNAL_SERVER_ERROR
        said = f"Qdrant says: HTTP {status} {error.content[:300].decode(errors='replace')}"
        said = said.replace(key, "***") if key else said
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in (408, 429):
            raise PassingError(said) from None
        raise SetupError(f"Check its `url` and {secret_variable(place)}. {said}") from None


def _client(place: Place, key: str | None) -> QdrantClient:
    if place.url:
        if key and not (key.isascii() and key.isprintable() and key == key.strip()):  # httpx would quote it.
            raise SetupError(f"{secret_variable(place)} holds a line break or another character that no key has.")
        return QdrantClient(url=place.url, api_key=key, timeout=_TIMEOUT_S, check_compatibility=False)
    try:
        return QdrantClient(path=str(place.path))
    except RuntimeError:
        raise PassingError(f"another program has {place.path} open") from None
    except OSError as error:
        raise SetupError(f"Check its `path`: {error}") from None


class QdrantSink:
    def __init__(self, client: QdrantClient, place: Place) -> None:
        self._client, self._alias, self._is_server = client, place.table, bool(place.url)
        live, staged = f"{place.table}__blue", f"{place.table}__green"
        target = {each.alias_name: each.collection_name for each in client.get_aliases().aliases}.get(place.table)
        if target not in (live, staged) and (target or client.collection_exists(place.table)):
            Cursor.of_table(place.table, None)
        self._is_aliased = target is not None
        self._names = {"live": staged, "staged": live} if target != live else {"live": live, "staged": staged}

    def cursor(self, slot: Slot) -> Cursor | None:
        name = self._names[slot]
        if not self._client.collection_exists(name):
            return None
        cursor = Cursor.of_table(name, (self._client.get_collection(name).config.metadata or {}).get(_CURSOR))
        if slot == "live" and not self._is_aliased:  # Its alias was deleted, so it is no more than a staged one.
            raise SetupError(f"`{name}` has lost its alias `{self._alias}`. Put that back, or delete the collection.")
        return cursor

    def stage(self, cursor: Cursor) -> None:
        name = self._names["staged"]
        self._drop_staged()
        # Vectors have length 1, so this is the cosine, and the server stores them as they are.
        vectors = models.VectorParams(size=cursor.dimensions, distance=models.Distance.DOT)
        self._client.create_collection(name, vectors, metadata={_CURSOR: cursor.json})
        if not self._client.get_collection(name).config.metadata:
            self._drop_staged()
            raise SetupError("This Qdrant keeps no metadata with a collection. Upgrade it to 1.16 or later.")
        for field in _FILTERED if self._is_server else ():
            self._client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)

    def replace(self, slot: Slot, documents: Sequence[str], rows: pl.DataFrame | None, cursor: Cursor) -> None:
        """Qdrant has no transactions. A document's old points go just before its new ones come, so they never mix."""
        name, most = self._names[slot], min(_POINTS_A_REQUEST, _NUMBERS_A_REQUEST // cursor.dimensions)
        if withdrawn := set(documents).difference(() if rows is None else rows["document"]):
            self._client.batch_update_points(name, [_deletion(sorted(withdrawn))], wait=True)
        runs = itertools.groupby(() if rows is None else records(rows), lambda record: record.fields["document"])
        for group in bounded((list(run) for _, run in runs), len, most):
            first: list[models.UpdateOperation] = [_deletion([run[0].fields["document"] for run in group])]
            for part in bounded(itertools.chain(*group), lambda _: 1, most):
                self._client.batch_update_points(name, [*first, _upsert(part)], wait=True)
                first = []
        self._client.update_collection(name, metadata={_CURSOR: cursor.json})

    def switch(self) -> None:
        create = models.CreateAlias(collection_name=self._names["staged"], alias_name=self._alias)
        delete = models.DeleteAliasOperation(delete_alias=models.DeleteAlias(alias_name=self._alias))
        self._client.update_collection_aliases(
            [*[delete] * self._is_aliased, models.CreateAliasOperation(create_alias=create)]
        )
        self._is_aliased, self._names = True, {"live": self._names["staged"], "staged": self._names["live"]}
        self._drop_staged()

    def maintain(self, thorough: bool) -> None:
        """The server merges its own segments."""
        self._drop_staged()

    def scan(self) -> Iterator[Record]:
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._names["live"], limit=256, offset=offset, with_payload=list(COMPARED), with_vectors=True
            )
            yield from (Record(point.payload or {}, np.array(point.vector or [], np.float32)) for point in points)
            if offset is None:
                return

    def _drop_staged(self) -> None:
        if self._client.collection_exists(self._names["staged"]):
            self._client.delete_collection(self._names["staged"])


def _deletion(documents: list[str]) -> models.DeleteOperation:
    among = models.FieldCondition(key="document", match=models.MatchAny(any=documents))
    return models.DeleteOperation(delete=models.FilterSelector(filter=models.Filter(must=[among])))


def _upsert(part: list[Record]) -> models.UpsertOperation:
    batch = models.Batch(
        ids=[str(uuid.UUID(record.fields["id"])) for record in part],
        vectors=np.stack([record.vector for record in part]).tolist(),
        payloads=[record.fields for record in part],
    )
    return models.UpsertOperation(upsert=models.PointsBatch(batch=batch))
