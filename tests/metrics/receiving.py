"""A local server that keeps what is posted to it, and the faulty files that give cause to post."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def broken(count, prefix="bad"):
    return {f"{prefix}-{number}.pdf": f"%PDF-1.4 {prefix} {number}".encode() for number in range(count)}


class Receiver(ThreadingHTTPServer):
    """Answers with `status`. While that is None, it sends a reply drop by drop and never ends it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.posts, self.closing = 200, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def take(self):
        """The path, headers and body of each request since the last call."""
        posts, self.posts = self.posts, []
        return posts

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
        if self.server.status is None:
            with contextlib.suppress(OSError):
                while not self.server.closing.wait(0.1):
                    self.wfile.write(b"H")
            return
        self.send_response(self.server.status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
