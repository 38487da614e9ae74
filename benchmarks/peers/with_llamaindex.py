# /// script
# dependencies = [
#   "llama-index-core==0.14.*", "llama-index-readers-file", "llama-index-embeddings-openai",
#   "llama-index-vector-stores-lancedb", "cryptography",
# ]
# ///
"""LlamaIndex's `IngestionPipeline` with a document store, so that it skips, replaces and deletes: DOCS STORE."""

import asyncio
import os
import sys
from pathlib import Path

from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.vector_stores.lancedb import LanceDBVectorStore


class Store(LanceDBVectorStore):
    def delete(self, ref_doc_id: str, **_: object) -> None:
        """Its own quotes the id as a column's name, and fails."""
        self.table.delete(f"{self.doc_id_key} = '{ref_doc_id}'")


docs, store = map(Path, sys.argv[1:])
known = store / "docstore.json"
embedding = OpenAIEmbedding(
    model="text-embedding-3-small", api_base=os.environ["OPENAI_BASE_URL"], embed_batch_size=128, num_workers=8
)
pipeline = IngestionPipeline(
    transformations=[SentenceSplitter(chunk_size=256, chunk_overlap=0), embedding],
    docstore=SimpleDocumentStore.from_persist_path(known) if known.exists() else SimpleDocumentStore(),
    docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
    vector_store=Store(uri=str(store / "lance"), mode="append" if known.exists() else "create"),
    disable_cache=True,
)
# With the default metadata, a touch would embed the file again.
reader = SimpleDirectoryReader(docs, recursive=True, filename_as_id=True, file_metadata=lambda path: {})
asyncio.run(pipeline.arun(documents=reader.load_data()))
pipeline.docstore.persist(known)
print("{}")
