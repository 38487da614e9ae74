import os

import pytest

from groundkit_core.sources.listing import SourceUnavailableError, discover_files
from tests.writing import write


def paths(root, **patterns):
    return [file.path for file in discover_files(root, **patterns).files]


def test_hidden_files_litter_and_collections_are_skipped(tmp_path):
    litter = [".env", ".git/config", "~$plan.docx", ".~lock.a.odt#", "a.md~", "#a.md#", "Thumbs.db", "a.pdf.crdownload"]
    collection = ["store/groundkit-collection.json", "store/index/state.json"]
    write(tmp_path, dict.fromkeys([*litter, *collection, "b/z.md", "a.md", "~notes.md"], "x"))
    assert paths(tmp_path) == ["a.md", "b/z.md", "~notes.md"]


def test_a_hidden_root_is_read_when_it_is_named(tmp_path):
    write(tmp_path, {".docs/a.md": "x"})
    assert paths(tmp_path / ".docs") == paths(tmp_path / ".docs/a.md") == ["a.md"]


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"include": ["*.pdf"]}, ["A.PDF", "hr/drafts/c.pdf"]),
        ({"include": ["hr"]}, ["hr/b.md", "hr/drafts/c.pdf"]),
        ({"include": ["/*.pdf"]}, ["A.PDF"]),
        ({"exclude": ["drafts/"]}, ["A.PDF", "hr/b.md"]),
        ({"include": ["*.pdf"], "exclude": ["hr/**"]}, ["A.PDF"]),
        ({"exclude": ["*.pdf", "!a.pdf"]}, ["A.PDF", "hr/b.md"]),
    ],
)
def test_patterns_are_gitignores_in_any_case(tmp_path, patterns, expected):
    assert paths(write(tmp_path, dict.fromkeys(["A.PDF", "hr/b.md", "hr/drafts/c.pdf"], "x")), **patterns) == expected


def test_links_out_loops_and_pipes_are_passed_over_with_a_reason(tmp_path):
    root = write(tmp_path, {"docs/a.md": "x", "secret.md": "x"}) / "docs"
    for name, target in {"in.md": "a.md", "out.md": "../secret.md", "loop": ".", "self": "self", "gone": "no"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.txt")
    listing = discover_files(root)
    assert [file.path for file in listing.files] == ["a.md", "in.md"]
    assert listing.passed_over.keys() == {"out.md", "loop", "self", "gone", "pipe.txt"}
    assert "leaves the source" in listing.passed_over["out.md"]


def test_a_missing_root_is_an_error_not_an_empty_listing(tmp_path):
    with pytest.raises(SourceUnavailableError, match="No such file"):
        discover_files(tmp_path / "gone")
