"""The docs against the code: their links, the paths that they name, and their examples."""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from groundkit_core import Indexer
from groundkit_core.cli import groundkit
from groundkit_core.settings import Given, validate
from tests.writing import write

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("adr/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, languages):
    return re.findall(rf"(?s)```(?:{languages})\n(.*?)```", page.read_text())


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def commands(page):
    """The arguments of each `groundkit` command in the page's examples."""
    for line in "".join(blocks(page, "sh|console")).replace("\\\n", "").splitlines():
        for command in re.findall(r"(?:^|&& |\$ )(?:\w+=\S+ )*(?:uv run )?groundkit ((?:(?! && | > | \| ).)*)", line):
            yield [word.strip("[]") for word in shlex.split(command, comments=True)]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_the_modules_and_tests_that_are_named_exist(page):
    named = r"`((?:groundkit_core|groundkit_dagster|tests|benchmarks|deploy)/[a-z_0-9/.]*)(?:::(\w+))?`"
    for path, test in re.findall(named, prose(page)):
        assert (ROOT / path).exists()
        assert not test or f"def {test}(" in (ROOT / path).read_text(), test


@each_page
def test_commands_have_the_options_that_they_are_shown_with(page):
    for arguments in commands(page):
        command = groundkit
        while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
            command = command.commands[arguments.pop(0)]
        *_, left_over, _ = command.make_parser(click.Context(command)).parse_args(arguments)
        assert left_over == []


@each_page
def test_settings_files_are_valid(page, workdir):
    for example in blocks(page, "toml"):
        write(workdir, {"groundkit.toml": example.replace("REPLACE ME", "a-secret-of-enough-length")})
        assert validate(Given.read({}).values).model_fields_set >= tomllib.loads(example).keys() - {"collections"}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_architecture_lists_the_packages_in_the_order_of_their_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = re.findall(r"\w+", " ".join(layer for contract in contracts for layer in contract.get("layers", ())))
    first_column = " ".join(re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text()))
    packages = [name for name in layers if (ROOT / "groundkit_core" / name).is_dir()]
    assert re.findall(r"groundkit_core/(\w+)", first_column) == packages


def test_the_generated_references_are_up_to_date():
    for name, make in runpy.run_path(ROOT / "docs/generate.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == make(), "run `uv run python docs/generate.py`"


def test_the_python_examples_run(api, workdir, capsys):
    (workdir / "examples").symlink_to(ROOT / "examples")
    for name in ("python.md", "review.md"):
        for example in blocks(ROOT / "docs" / name, "python"):
            exec(example, {})
    printed = capsys.readouterr().out
    assert all(
        text in printed for text in ("4 indexed;", "Motor | 3 years", "3 indexed\n", "[Source: Workshop handbook")
    )


def test_the_guides_run_as_they_are_written(api, docs, workdir, capsys):
    (questions,) = blocks(ROOT / "docs/evaluation.md", "json")
    write(workdir, {"questions.jsonl": questions, "contracts/master.pdf": b"%PDF-1.4"})
    write(docs, {"terms.md": "The warranty lasts two years.", "report.pdf": b"%PDF-1.5", "a.xlsx": b"PK\3\4"})
    shutil.copy(ROOT / "examples/e-bike-manual.pdf", "report.pdf")
    for name in ("ingest.md", "metrics.md", "evaluation.md"):
        for arguments in commands(ROOT / "docs" / name):
            done = CliRunner().invoke(groundkit, arguments, standalone_mode=False, catch_exceptions=False)
            assert (done.return_value or 0) == (3 if "--min-recall" in arguments else 0), arguments
    exec(blocks(ROOT / "docs/metrics.md", "python")[0], {})
    exec(blocks(ROOT / "docs/evaluation.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("0.5 0.5 ")
    assert Indexer().verify().problems == ()
