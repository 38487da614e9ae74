"""The files and batches endpoints of the fake OpenAI. A job stays in progress until a test finishes it."""

import itertools
import json
from email.parser import BytesParser


class FakeBatches:
    def __init__(self, embed):
        self.files, self.jobs, self._embed, self._ids = {}, {}, embed, itertools.count()
        self.lose_answers = 0
        """How many created jobs get a 500 for an answer."""

    def answer(self, method, path, content_type, body):
        match method, path.strip("/").split("/")[1:]:
            case "POST", ["files"]:
                form = BytesParser().parsebytes(f"Content-Type: {content_type}\n\n".encode() + body).get_payload()
                parts = {
                    part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in form
                }
                assert parts["purpose"] == b"batch"
                return 200, {"id": self._keep(parts["file"])}
            case _, ["files", id, *_] if id not in self.files:
                return 404, {"error": {"message": "No such file"}}
            case "GET", ["files", id, "content"]:
                return 200, self.files[id]
            case "DELETE", ["files", id]:
                del self.files[id]
                return 200, {"id": id, "deleted": True}
            case "POST", ["batches"]:
                job = json.loads(body) | {"id": f"batch_{next(self._ids)}", "status": "in_progress"}
                assert (job["endpoint"], job["completion_window"]) == ("/v1/embeddings", "24h")
                self.jobs[job["id"]], self.lose_answers = job, self.lose_answers - 1
                return (500, {}) if self.lose_answers >= 0 else (200, job)
            case "GET", ["batches", id]:
                return 200, self.jobs[id]
            case "GET", ["batches"]:
                return 200, {"object": "list", "data": list(self.jobs.values())[::-1], "has_more": False}

    def finish(self, status="completed", most=None):
        """Ends every job in progress, with at most this many of its requests done. The order of results is not kept."""
        for job in (job for job in self.jobs.values() if job["status"] == "in_progress"):
            lines = []
            for request in map(json.loads, self.files[job["input_file_id"]].splitlines()[:most]):
                code, body = self._embed(request["body"])
                lines.append({"custom_id": request["custom_id"], "response": {"status_code": code, "body": body}})
            job |= {"status": status, "output_file_id": self._keep("\n".join(map(json.dumps, lines[::-1])).encode())}

    def _keep(self, data):
        self.files[id := f"file-{next(self._ids)}"] = data
        return id
