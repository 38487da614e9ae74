"""The instance that `groundkit dev` prepares, and the compose file as far as it can be checked without an engine."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from groundkit_core.cli.dev import dev, write_instance
from groundkit_core.errors import SettingsError
from groundkit_core.settings import validate
from groundkit_dagster.spreading import COLLECTION_QUEUE, PARSE_QUEUE
from tests.servers import program

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_the_compose_file_is_valid_and_gives_parsers_only_the_file_store(tmp_path):
    command = [program("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--format", "json"]
    variables = os.environ | {"POSTGRES_PASSWORD": "secret", "DOCUMENTS": str(tmp_path)}
    services = json.loads(subprocess.check_output(command, env=variables))["services"]
    parser = services["parser"]
    settings = validate({k[10:].lower(): v for k, v in parser["environment"].items() if k.startswith("GROUNDKIT_")})
    assert [volume["target"] for volume in parser["volumes"]] == [settings.file_store]
    assert (PARSE_QUEUE in parser["command"], COLLECTION_QUEUE in services["collection"]["command"]) == (True, True)


def test_postgres_is_switched_on_and_off_unless_the_user_has_edited_the_instance(tmp_path):
    file = tmp_path / "dagster.yaml"
    for is_on_postgres in (False, True, False):
        write_instance(tmp_path, is_on_postgres)
        assert ("postgres" in file.read_text()) == is_on_postgres
    file.write_text("nux: {enabled: false}\n")
    with pytest.raises(SettingsError, match="does not use it"):
        write_instance(tmp_path, is_on_postgres=True)
    assert file.read_text() == "nux: {enabled: false}\n"


def test_dev_serves_every_declared_collection_from_one_instance_unless_one_is_named(docs, workdir, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execve", lambda program, arguments, variables: started.append(variables))
    (workdir / "groundkit.toml").write_text('[collections.a.sources.docs]\npath = "docs"\n[collections.b]\n')
    assert [CliRunner().invoke(dev, arguments).exit_code for arguments in ([], ["-c", "a"])] == [0, 0]
    assert [variables.get("GROUNDKIT_COLLECTION") for variables in started] == [None, str(workdir / ".groundkit-a")]
    assert {variables["DAGSTER_HOME"] for variables in started} == {str(workdir / ".groundkit.dagster")}
