"""An HTTP relay in front of the tests' own S3 server, which counts requests and fails those that it is told to."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Relay(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.url = urlsplit(upstream).netloc, f"http://127.0.0.1:{self.server_port}"
        self.listings, self.downloads, self.bytes = [], [], 0
        self.fault = lambda target: None
        """Gives a status and a code with which to answer a request."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        relay, is_listing = self.server, "list-type=2" in self.path
        if fault := relay.fault(self.path):
            status, body = fault[0], f"<Error><Code>{fault[1]}</Code><Message>{fault[1]}</Message></Error>".encode()
            headers = [("Content-Length", len(body))]
        else:
            upstream = http.client.HTTPConnection(relay.upstream)
            upstream.request(self.command, self.path, headers=dict(self.headers))
            reply = upstream.getresponse()
            status, body = reply.status, reply.read()
            headers = [header for header in reply.getheaders() if header[0] != "Transfer-Encoding"]
            upstream.close()
        if is_listing:
            relay.listings.append(self.path)
        elif self.command == "GET":
            relay.downloads.append(unquote(self.path).split("/", 3)[-1])
            relay.bytes += len(body)
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
