import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core import Filters
from groundkit_core.errors import SettingsError
from tests.retrieval.searchable import searchable, sources_of
from tests.writing import note

SHARED = note("Rules", "Everybody reads this policy.")
ODD = "it's (100%) [a]_b.md"


def dated(name, date):
    return f"---\ndate: '{date}'\n---\n{note(name, f'The {name} policy.')}"


def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        packed.writestr("inner.md", note("Inner", "The packed policy."))
    return content.getvalue()


SOURCES = {
    "office": {
        "hr/pay.md": dated("pay", "2024-03-15"),
        "hr/old/leave.txt": "The leave policy.",
        "hr/rules.md": SHARED,
        "hrx/trips.md": dated("trips", "2025-11-03"),
        "box.zip": archive(),
        ODD: note("Odd", "The odd policy."),
    },
    "site": {"rules.md": SHARED, "news.md": dated("news", "2025-01")},
}
ATTACH = [
    {"paths": ["hr/"], "labels": ["staff"], "metadata": {"team": "people", "o'clock": "it's"}},
    {"paths": ["pay.md"], "metadata": {"level": "high"}},
    {"paths": ["*"], "source": "site", "labels": ["public"]},
]
HR = {"hr/pay.md", "hr/old/leave.txt", "hr/rules.md"}
SITE = {"rules.md", "news.md"}


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    with searchable(tmp_path_factory.mktemp("filters"), SOURCES, attach=ATTACH) as made:
        yield made


def found(searcher, mode="hybrid", **filters):
    hits = searcher.search("policy", 20, mode, Filters(**filters), neighbours=1)
    return {source for hit in hits for source in sources_of([hit, *hit.copies, *hit.before, *hit.after])}


@pytest.mark.parametrize("mode", ["dense", "keyword"])
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"sources": ["site"]}, SITE),
        ({"sources": ["nowhere"]}, set()),
        ({"paths": ["hr"]}, HR),
        ({"paths": ["./hr/"]}, HR),
        ({"paths": ["hr/*.md"]}, {"hr/pay.md", "hr/rules.md"}),
        ({"paths": ["hr/**/*.txt", "news.m?"]}, {"hr/old/leave.txt", "news.md"}),
        ({"paths": ["rules.md"]}, {"hr/rules.md", "rules.md"}),
        ({"paths": ["/rules.md"]}, {"rules.md"}),
        ({"paths": ["box.zip"]}, {"box.zip!/inner.md"}),
        ({"paths": [ODD]}, {ODD}),
        ({"since": "2025"}, {"hrx/trips.md", "news.md"}),
        ({"since": "2025-01-20", "until": "2025-11-02"}, {"news.md"}),
        ({"until": "2024-03"}, {"hr/pay.md"}),
        ({"since": "2025-11-03", "until": "2025-11-03"}, {"hrx/trips.md"}),
        ({"metadata": {"o'clock": "it's"}}, HR),
        ({"metadata": {"team": "people", "level": "high"}}, {"hr/pay.md"}),
        ({"metadata": {"team": "high"}}, set()),
        ({"labels": ["public"]}, SITE),
        ({"labels": ["public", "staff"]}, SITE | HR),
        ({"labels": []}, set()),
        ({"labels": ["public"], "since": "2024"}, {"news.md"}),
    ],
)
def test_a_filter_admits_exactly(searcher, mode, filters, expected):
    assert found(searcher, mode, **filters) == expected


SYNTAX = ["'", '"', ") OR (true", "' OR '1'='1", "--", "\\", "|.*", "$", "*", "**/", "\0", "\ud800", "\n", "%", "../"]
typed = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=4), max_size=4).map("".join)


@settings(max_examples=50)
@given(typed)
def test_no_value_widens_a_search(searcher, value):
    assert found(searcher, "keyword", labels=["public"], paths=[value, "news.md"]) in (SITE, {"news.md"})
    for filters in ({"sources": [value]}, {"labels": [value]}, {"metadata": {value: value}}):
        assert found(searcher, "keyword", **filters) == set()


def test_a_chunk_is_fetched_only_through_filters_that_admit_it(searcher):
    (hit,) = searcher.search("pay", 1)
    assert searcher.chunk(hit.id, Filters(labels=["staff"])).text == hit.text
    assert searcher.chunk(hit.id, Filters(labels=["public"])) is None


@pytest.mark.parametrize(
    "filters",
    [
        {"since": "2025-13"},
        {"until": "2025' OR '1'='1"},
        {"since": "２０２５"},
        {"labels": "staff"},
        {"paths": ["*a" * 5000]},
        {"labels": [str(number) for number in range(100_000)]},
    ],
)
def test_a_bad_filter_is_refused(filters):
    with pytest.raises(SettingsError):
        Filters(**filters)


def test_the_largest_filter_on_paths_works(searcher):
    assert found(searcher, paths=["?*" * 2000, "news.md"]) == {"news.md"}
