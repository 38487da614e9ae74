import subprocess
import sys

JOB = """
import sys
from groundkit_core.workers import jobs
from groundkit_core.sources.content import identify
content = identify(sys.argv[1], 1)
order = jobs.ChunkOrder("key", content.digest, 0.5, jobs.Counting(None, 256), "model", jobs.Amendments())
_, chunked = jobs.prepare(jobs.Origin(sys.argv[1], content.digest, content.format), jobs.ParseOptions(), order)
print(chunked.row["chunks"], *sys.modules)
"""


def test_markdown_is_prepared_without_the_heavy_libraries(tmp_path):
    (file := tmp_path / "a.md").write_text("---\ntitle: Café\n---\n# Use\n\nSome *text*.\n", encoding="utf-8")
    chunks, *modules = subprocess.check_output([sys.executable, "-c", JOB, file], text=True).split()
    assert chunks == "1"
    assert not {"docling", "lxml", "numpy", "pydantic", "yaml"}.intersection(modules)
