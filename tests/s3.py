"""A real S3 server for tests."""

import contextlib
import json
import secrets
import tempfile
from pathlib import Path

import botocore.config
import botocore.exceptions
import botocore.session

from tests.servers import listens, program, serving
from tests.writing import free_port

BUCKET = "test"
_PARTS = ("master", "volume", "filer", "s3")
_PORTS = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]


def client(variables):
    """A botocore client for the server that these variables reach."""
    return botocore.session.Session().create_client(
        "s3",
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
        region_name=variables["AWS_DEFAULT_REGION"],
        config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}),
    )


@contextlib.contextmanager
def s3():
    """Runs SeaweedFS with an empty bucket named `test`, and yields the environment variables that reach it."""
    numbers = set()
    while len(numbers) < len(_PORTS):
        numbers.add(free_port())
    ports = dict(zip(_PORTS, numbers, strict=True))
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with tempfile.TemporaryDirectory() as folder:
        identity = {"name": "tests", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        Path(folder, "identities.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": "identities.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
        try:
            with serving(command, lambda: listens(ports["s3.port"]) and _stores(client(variables)), cwd=folder):
                yield variables
        finally:  # No option moves these, and a server that is killed leaves them.
            for part in _PARTS:
                Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)


def _stores(server):
    """The gateway answers before the volumes behind it do."""
    try:
        if not server.list_buckets()["Buckets"]:
            server.create_bucket(Bucket=BUCKET)
        server.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
        server.delete_object(Bucket=BUCKET, Key="ready")
    except (botocore.exceptions.ClientError, botocore.exceptions.BotoCoreError):
        return False
    return True
