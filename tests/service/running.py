"""A collection with access labels, and real server processes on it."""

import contextlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import httpx2

from groundkit_core import Indexer
from tests.conftest import COMMAND
from tests.fake_openai import KEY, FakeOpenAI
from tests.parsing.pdf import printing
from tests.writing import eventually, note, prose, write

SECRETS = {name: f"{name}-secret-0123456789abcdef" for name in ("admin", "reader", "hr", "hr_writer", "nobody")}
SETTINGS = f"""
embedder = "openai:text-embedding-3-small"
dimensions = 64
embed_retries = 0
chunk_tokens = 64
workers = 1
max_upload_mb = 1
include = ["*.md", "*.pdf"]
exclude = ["*.bak"]
attach = [
    {{ paths = ["hr/"], labels = ["hr"], metadata = {{ team = "people" }} }},
    {{ paths = ["finance/"], labels = ["finance"] }},
]
tokens = [
    {{ secret = "{SECRETS["reader"]}" }},
    {{ secret = "{SECRETS["hr"]}", labels = ["hr"] }},
    {{ secret = "{SECRETS["hr_writer"]}", labels = ["hr"], write = true }},
    {{ secret = "{SECRETS["nobody"]}", labels = [] }},
]
"""
SHARED = note("Conduct", "Gifts from suppliers are declared to the compliance office before the end of each quarter.")
FILES = {
    "hr/leave.md": note("Leave", prose(1), "## Parents", "Parental leave lasts twenty weeks.", prose(2)),
    "hr/conduct.md": SHARED,
    "hr/finance/payroll.md": note("Payroll", "Wages are paid on the last working day."),
    "finance/conduct.md": SHARED,
    "finance/merger.md": note("Merger", "The merger with Contoso closes in twenty weeks."),
    "finance/broken.pdf": b"%PDF-1.7 cut",
    "harbour.pdf": printing.printed(printing.prose),
}


@dataclass
class Site:
    """A working folder with its settings, documents and embeddings API."""

    folder: Path
    api: FakeOpenAI

    @property
    def variables(self):
        settings = str(self.folder / "groundkit.toml")
        return {"OPENAI_BASE_URL": self.api.url, "OPENAI_API_KEY": KEY, "GROUNDKIT_SETTINGS": settings}

    def ingest(self, patch, files=FILES, settings=SETTINGS):
        write(self.folder, {"groundkit.toml": settings})
        for name, value in self.variables.items():
            patch.setenv(name, value)
        Indexer(self.folder / ".groundkit").sync(write(self.folder / "docs", files))
        return self

    @contextlib.contextmanager
    def serving(self, **variables):
        log = self.folder / "serve.log"
        environment = os.environ | self.variables | variables
        with log.open("w") as output:
            process = subprocess.Popen(
                [*COMMAND, "serve", "--port", "0"], cwd=self.folder, env=environment, stdout=output, stderr=output
            )
        try:
            eventually(lambda: "Serving" in log.read_text() or process.poll() is not None, 90)
            assert process.poll() is None, log.read_text()
            yield Server(re.search(r"http://\S+", log.read_text())[0], self)
        finally:
            process.terminate()
            code = process.wait(30)
        assert code == 0
        assert not re.search("|".join(["Traceback", KEY, *SECRETS.values()]), log.read_text()), log.read_text()


@dataclass
class Server:
    url: str
    site: Site

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {SECRETS[token]}"} if token else {}
        return Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)


class Client(httpx2.Client):
    def search(self, query, **options):
        return self.post("/search", json={"query": query, **options}).raise_for_status().json()

    def found(self, word):
        return {hit["source"] for hit in self.search(word, mode="keyword", k=100)}

    def upload(self, path, content, wait=120):
        return self.put(f"/uploads/{path}", content=content, params={"wait": wait}).raise_for_status().json()
