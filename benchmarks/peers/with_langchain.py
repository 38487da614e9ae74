# /// script
# dependencies = [
#   "langchain-core==1.*", "langchain-classic", "langchain-community", "langchain-openai",
#   "langchain-text-splitters", "lancedb", "pypdf", "cryptography", "greenlet",
# ]
# ///
"""LangChain's indexing API with full clean-up: DOCS STORE."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from langchain_classic.indexes import SQLRecordManager
from langchain_community.document_loaders import PyPDFLoader, TextLoader
from langchain_community.vectorstores import LanceDB
from langchain_core.indexing import index
from langchain_openai import OpenAIEmbeddings
from langchain_text_splitters import RecursiveCharacterTextSplitter


class Concurrent(OpenAIEmbeddings):
    def embed_documents(self, texts: list[str], **_: object) -> list[list[float]]:
        """Its own sends one request at a time."""
        embed = super().embed_documents
        with ThreadPoolExecutor(16) as threads:
            replies = threads.map(embed, (texts[at : at + 64] for at in range(0, len(texts), 64)))
        return [vector for reply in replies for vector in reply]


docs, store = map(Path, sys.argv[1:])
store.mkdir(exist_ok=True)
records = SQLRecordManager("docs", db_url=f"sqlite:///{store / 'records.db'}")
records.create_schema()
embedding = Concurrent(model="text-embedding-3-small", check_embedding_ctx_length=False)
splitter = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=0)
files = (file for file in sorted(docs.rglob("*")) if file.is_file())
pages = (page for file in files for page in (PyPDFLoader if file.suffix == ".pdf" else TextLoader)(str(file)).load())
chunks = (
    chunk
    for page in pages
    for chunk in splitter.create_documents([page.page_content], [{"source": page.metadata["source"]}])
)
vectors = LanceDB(uri=str(store / "lance"), embedding=embedding, mode="append")
index(chunks, records, vectors, cleanup="full", source_id_key="source", batch_size=1024, key_encoder="sha256")
print("{}")
