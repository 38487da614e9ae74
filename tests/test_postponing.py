import subprocess
import sys

START = "import sys; from groundkit_core import postponing; postponing.install(); import lancedb, openai\n"


def run(script):
    done = subprocess.run([sys.executable, "-c", START + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_libraries_load_without_their_slow_parts():
    loaded = run("print(*sys.modules)")
    assert {"lancedb.table", "openai._client"} <= set(loaded)
    assert [
        name for name in loaded if name.startswith(("openai.types", "lance_namespace_", "pandas", "overrides"))
    ] == []


def test_what_was_postponed_is_there_when_it_is_used():
    script = """
import lance_namespace, pandas, pyarrow
from openai.types import Embedding
print(Embedding(embedding=[1], index=7, object="embedding").index)
request = lance_namespace.ListTablesRequest(limit=3)
print(request.limit, isinstance(request, lance_namespace.ListTablesRequest), type(request).__module__.split(".")[0])
print(isinstance(pyarrow.table({"a": [1]}).to_pandas(), pandas.DataFrame))
"""
    assert run(script) == ["7", "3", "True", "lance_namespace_urllib3_client", "True"]
