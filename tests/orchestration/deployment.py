"""`groundkit dev` and Celery workers as real processes, and talking to them as the UI does."""

import contextlib
import json
import os
import sys
import time
from urllib.request import Request, urlopen

from tests.conftest import COMMAND
from tests.servers import listens, serving
from tests.writing import eventually, free_port

PATIENCE_S = 240
_FINISHED = ("SUCCESS", "FAILURE", "CANCELED")


def soon(condition):
    """Asking the webserver costs CPU, which the runs need."""
    return eventually(lambda: time.sleep(1) or condition(), PATIENCE_S)


class Ui:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        with urlopen(Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})) as reply:
            answer = json.load(reply)
        assert "errors" not in answer, answer
        return answer["data"]

    def runs(self):
        """Earliest first."""
        query = "{ runsOrError { ... on Runs { results { runId jobName status tags { key value } } } } }"
        found = self.ask(query)["runsOrError"]["results"]
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in reversed(found)]

    def ended(self, tag):
        return [
            (run["jobName"], run["status"]) for run in self.runs() if tag in run["tags"] and run["status"] in _FINISHED
        ]

    def materialized(self):
        nodes = self.ask("{ assetNodes { partitionStats { numMaterialized } } }")["assetNodes"]
        return [node["partitionStats"]["numMaterialized"] for node in nodes]


@contextlib.contextmanager
def dev(*arguments):
    port = free_port()
    with serving([*COMMAND, "dev", *arguments, "--port", str(port)], lambda: listens(port), PATIENCE_S):
        yield Ui(port)


@contextlib.contextmanager
def worker(queue, folder, name, **variables):
    """It starts in an empty folder of its own, with no settings file, and is ready once it has logged so."""
    folder.mkdir()
    log = folder / "log"
    arguments = f"-m celery -A groundkit_dagster.worker worker -Q {queue} -n {name}@test -c 1 -l info -f {log}"
    command = [sys.executable, *arguments.split(), "--without-mingle", "--without-gossip"]

    def is_ready():
        return log.exists() and " ready." in log.read_text()

    with serving(command, is_ready, PATIENCE_S, cwd=folder, env=os.environ | variables) as process:
        process.log = log
        yield process
