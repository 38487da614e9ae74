"""A strict local stand-in for OpenAI's API, for the real client to talk to.

It enforces the documented limits, records what it is sent, and injects faults. Vectors are sums over words, so texts
that share words are near each other.
"""

import base64
import functools
import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import tiktoken

from tests.fake_batches import FakeBatches
from tests.fake_vision import read_request

KEY = "sk-test-0123456789abcdef"
NATIVE = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072, "compatible": 48}


@functools.cache
def _word_vector(word, dimensions):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(dimensions).astype("<f4")


def vector_of(text, dimensions):
    total = sum(_word_vector(word, dimensions) for word in ["", *sorted(set(re.findall(r"\w+", text.lower())))])
    return total / np.linalg.norm(total)


def error(status, code="invalid_request_error", message="refused"):
    return status, {"error": {"message": message, "type": code, "code": code}}


class FakeOpenAI(ThreadingHTTPServer):
    """`fault(inputs)` may return a status and a body to send instead. `tamper(rows)` may alter a good reply.

    `see(seen)` answers each image.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.billed = []
        self.fault = lambda inputs: None
        self.tamper = lambda rows: rows
        self.retry_after = None
        self.seen = []
        self.see = lambda seen: error(404, "model_not_found", "The model does not exist")
        self.batches = FakeBatches(lambda request: self.answer(request, KEY))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def take_billed(self):
        """The inputs paid for since the last call."""
        billed, self.billed = self.billed, []
        return billed

    def handle_error(self, request, client_address):
        """A client that was killed is not this server's failure."""

    def look(self, request, key):
        if key != KEY:
            return error(401, "invalid_api_key")
        try:
            self.seen.append(seen := read_request(request))
        except ValueError as fault:
            return error(400, message=str(fault))
        return self.see(seen)

    def answer(self, request, key):
        self.requests.append(request)
        if key != KEY:
            return error(401, "invalid_api_key", f"Incorrect API key provided: {key}")
        if request["model"] not in NATIVE:
            return error(404, "model_not_found", "The model does not exist")
        inputs, dimensions = request["input"], request.get("dimensions", NATIVE[request["model"]])
        counts = [len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text)) for text in inputs]
        if not 0 < len(inputs) <= 2048 or not all(inputs) or max(counts) > 8192 or sum(counts) > 300_000:
            return error(400, message="past a limit")
        if dimensions > NATIVE[request["model"]]:
            return error(400, message="too many dimensions")
        if fault := self.fault(inputs):
            return fault
        self.billed.extend(inputs)
        rows = [
            {"index": index, "embedding": base64.b64encode(vector_of(text, dimensions).tobytes()).decode()}
            for index, text in enumerate(inputs)
        ]
        return 200, {"data": self.tamper(rows), "usage": {"prompt_tokens": sum(counts), "total_tokens": sum(counts)}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        sent, path = self.rfile.read(int(self.headers["Content-Length"] or 0)), self.path.partition("?")[0]
        if path.endswith(("/embeddings", "/chat/completions")):
            answer = self.server.answer if path.endswith("/embeddings") else self.server.look
            status, body = answer(json.loads(sent), self.headers["Authorization"].removeprefix("Bearer "))
        else:
            status, body = self.server.batches.answer(self.command, path, self.headers["Content-Type"], sent)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_DELETE = do_POST

    def log_message(self, *arguments):
        pass
