import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("adr/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_generated_references_are_up_to_date():
    for name, make in runpy.run_path(ROOT / "docs/generate.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == make(), "run `uv run python docs/generate.py`"


def test_the_python_examples_run(api, workdir, capsys):
    (workdir / "examples").symlink_to(ROOT / "examples")
    for example in re.findall(
        r"(?s)```python\n(.*?)```", "".join((ROOT / "docs" / name).read_text() for name in ("python.md", "review.md"))
    ):
        exec(example, {})
    printed = capsys.readouterr().out
    assert all(
        text in printed for text in ("4 indexed;", "Motor | 3 years", "3 indexed\n", "[Source: Workshop handbook")
    )
