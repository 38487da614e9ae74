"""Label Studio and Argilla for tests, with their telemetry off. Each yields its URL."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.servers import listens, program, redis, serving
from tests.writing import free_port

USER, PASSWORD, KEY = "reviewer@example.com", "not-a-secret", "0123456789abcdef"
_JVM_OPTIONS = """\
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
--add-modules=jdk.incubator.vector
-javaagent:agent/opensearch-agent.jar
"""
"""Those that start it soonest."""


@contextlib.contextmanager
def label_studio():
    port = free_port()
    quiet = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    with tempfile.TemporaryDirectory() as home:
        command = [program("label-studio", "label-studio"), "start", "--no-browser", "--internal-host", "127.0.0.1"]
        command += ["-p", str(port), "--username", USER, "--password", PASSWORD]
        command += ["--user-token", KEY, "--enable-legacy-api-token"]
        environment = quiet | {"PATH": os.defpath, "HOME": home, "LABEL_STUDIO_BASE_DATA_DIR": home}
        with serving(command, lambda: listens(port), 400, env=environment, cwd=home):
            yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def argilla():
    """Its user is `argilla`."""
    port, python = free_port(), program("python", "argilla")
    with tempfile.TemporaryDirectory() as home, _opensearch() as search, redis() as queue:
        environment = {
            "PATH": os.defpath,
            "HOME": home,
            "TMPDIR": home,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "ARGILLA_SEARCH_ENGINE": "opensearch",
            "ARGILLA_ELASTICSEARCH": search,
            "ARGILLA_REDIS_URL": queue,
        }
        for step in (["migrate"], ["users", "create_default", "--api-key", KEY, "--password", PASSWORD]):
            command = [python, "-m", "argilla_server", "database", *step]
            subprocess.run(command, check=True, capture_output=True, env=environment, cwd=home)
        command = [python, "-m", "uvicorn", "argilla_server:app", "--host", "127.0.0.1", "--port", str(port)]
        with serving(command, lambda: listens(port), env=environment, cwd=home):
            yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def _opensearch():
    """It refuses root."""
    port, user = free_port(), {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
    prefix = Path(program("opensearch", "opensearch")).parents[1]
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        config = shutil.copytree(prefix / "libexec/opensearch/config", home / "config")
        (config / "jvm.options").write_text(_JVM_OPTIONS)
        for path in (home, config, *config.iterdir()) if user else ():
            shutil.chown(path, **user)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": home / "data",
            "path.logs": home / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.defpath,
            "JAVA_HOME": prefix / "lib/jvm",
            "OPENSEARCH_PATH_CONF": config,
            "OPENSEARCH_TMPDIR": home,
        }
        command = [prefix / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        with serving(command, lambda: listens(port), env=environment, cwd=home, **user):
            yield f"http://127.0.0.1:{port}"
