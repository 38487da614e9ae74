# /// script
# dependencies = ["cocoindex[lancedb]==1.0.*", "liteparse", "openai"]
# ///
"""CocoIndex, memoised by file, with liteparse for PDFs: DOCS STORE."""

import asyncio
import base64
import os
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import cocoindex as coco
import numpy as np
import numpy.typing as npt
import openai
from cocoindex.connectors import lancedb, localfs
from cocoindex.ops.text import RecursiveSplitter
from cocoindex.resources.schema import VectorSchema

docs, store = map(Path, sys.argv[1:])
store.mkdir(exist_ok=True)
os.environ["COCOINDEX_DB"] = str(store / "state")
DATABASE = coco.ContextKey[lancedb.LanceAsyncConnection]("lance")
client, requests, parsing, splitter = openai.AsyncOpenAI(), asyncio.Semaphore(8), asyncio.Lock(), RecursiveSplitter()


@dataclass
class Row:
    id: str
    path: str
    text: str
    vector: npt.NDArray[np.float32]


@coco.lifespan
async def connect(builder: coco.EnvironmentBuilder) -> AsyncIterator[None]:
    builder.provide(DATABASE, await lancedb.connect_async(str(store / "lance")))
    yield


async def request(texts: list[str]) -> list[npt.NDArray[np.float32]]:
    async with requests:
        reply = await client.embeddings.create(model="text-embedding-3-small", input=texts, encoding_format="base64")
    return [np.frombuffer(base64.b64decode(row.embedding), np.float32) for row in reply.data]


@coco.fn.as_async(batching=True, max_batch_size=1024)
async def embed(texts: list[str]) -> list[npt.NDArray[np.float32]]:
    replies = await asyncio.gather(*(request(texts[at : at + 128]) for at in range(0, len(texts), 128)))
    return [vector for reply in replies for vector in reply]


def read_pdf(data: bytes) -> str:
    from liteparse import LiteParse

    return LiteParse(ocr_enabled=False, max_pages=100_000, quiet=True, output_format="markdown").parse(data).text


@coco.fn(memo=True)
async def process(file: localfs.File, table: lancedb.TableTarget[Row]) -> None:
    path = str(file.file_path.path)
    if path.endswith(".pdf"):
        async with parsing:  # PDFium is not thread-safe.
            text = await asyncio.to_thread(read_pdf, await file.read())
    else:
        text = await file.read_text()
    texts = [chunk.text for chunk in splitter.split(text, 1000, chunk_overlap=0, language="markdown")]
    for number, (text, vector) in enumerate(zip(texts, await asyncio.gather(*map(embed, texts)), strict=True)):
        table.declare_row(row=Row(f"{path}#{number}", path, text, vector))


@coco.fn
async def main() -> None:
    vectors = {"vector": VectorSchema(np.dtype(np.float32), 1536)}
    schema = await lancedb.TableSchema.from_class(Row, ["id"], column_specs=vectors)
    table = await lancedb.mount_table_target(DATABASE, "chunks", schema)
    await coco.mount_each(process, localfs.walk_dir(docs, recursive=True).items(), table)


coco.App(coco.AppConfig(name="docs"), main).update_blocking()
print("{}")
