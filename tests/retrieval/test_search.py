from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.errors import SettingsError
from groundkit_core.retrieval.search import MAX_QUERY_CHARACTERS
from tests.retrieval.searchable import searchable, sources_of
from tests.writing import note, notes, prose, write

MODES = ["hybrid", "dense", "keyword"]
NOTICE = "Visitors must wear a helmet in the quarry."
DIGEST = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
FILES = {
    **notes(12),
    **{f"copies/{number}.md": note("Notice", NOTICE) for number in range(70)},
    "bicycles.md": note("Bicycles", "A helmet protects a rider."),
    "long.md": note("Long", *(f"## Step {n}\n\nStation{'abcdefg'[n]} {prose(n, 4)}" for n in range(7))),
    "care.md": note("Health", "Intensive care in the modern era, says the WHO."),
    "hamlet.md": note("Hamlet", "To be, or not to be."),
    "release.md": note("Release", f"Its digest is {DIGEST}. Call std::vector_size, not O'Brien's café."),
    "chinese.md": note("报告", "东京大学的研究人员发现了新的治疗方法。"),
    "japanese.md": note("報告", "昨日は図書館でコンピュータの本を読みました。"),
    "thai.md": note("รายงาน", "วันนี้ฉันไปโรงเรียนและกินข้าวกับเพื่อน"),
    "hindi.md": note("समाचार", "भारत की राजधानी दिल्ली है।"),
    "russian.md": note("Отчёт", "Москва является столицей России."),
    **{
        f"{owner}_{year}.md": note("Annual report", f"Revenue in 2021 and 2022 was {year + len(owner)} million.")
        for owner in ("BLUEHARBOUR", "acme")
        for year in (2021, 2022)
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("search")


@pytest.fixture(scope="module")
def searcher(folder):
    with searchable(folder, {"docs": FILES}) as made:
        yield made


@pytest.mark.parametrize("mode", MODES)
def test_results_are_exported_chunks_best_first(searcher, folder, mode):
    hits = searcher.search("helmet protects rider", 5, mode)
    assert hits[0].source == "bicycles.md"
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    exported = {(p.id, p.source, p.header, p.text) for p in Catalog(folder / "collection").export()}
    assert {(hit.id, hit.source, hit.header, hit.text) for hit in hits} <= exported


OPERATORS = ['"', "'", "AND", "NOT", "(", "*", "~2", "text:", "\\", "\0", "\ud800", "--", ";", "{", " ", "0text0", "😀"]


@settings(max_examples=80)
@given(st.lists(st.text(max_size=8) | st.sampled_from(OPERATORS), max_size=6).map("".join), st.sampled_from(MODES))
@example("?!", "hybrid")
@example("x" * MAX_QUERY_CHARACTERS, "hybrid")
@example("語" * MAX_QUERY_CHARACTERS, "hybrid")
def test_any_text_is_a_query(searcher, query, mode):
    assert len(searcher.search(query, 3, mode)) <= 3
    if len(query) < 100:
        assert "bicycles.md" in sources_of(searcher.search(f"{query} rider", 50, "keyword"))


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("protecting riders", "bicycles.md"),
        ("NOT rider", "bicycles.md"),
        ("care", "care.md"),
        ("what of the WHO", "care.md"),
        ("to be or not to be", "hamlet.md"),
        (DIGEST, "release.md"),
        ("vector", "release.md"),
        ("O’Brien", "release.md"),
        ("CAFE", "release.md"),
        ("cafe\u0301", "release.md"),
        ("治疗方法是什么", "chinese.md"),
        ("図書館", "japanese.md"),
        ("ｺﾝﾋﾟｭｰﾀ", "japanese.md"),
        ("โรงเรียน", "thai.md"),
        ("दिल्ली", "hindi.md"),
        ("москва", "russian.md"),
        ("What was Acme's revenue in FY2021?", "acme_2021.md"),
        ("What was Blue Harbour's revenue in FY2022?", "BLUEHARBOUR_2022.md"),
    ],
)
def test_keyword_search_finds(searcher, query, source):
    assert searcher.search(query, 1, "keyword")[0].source == source


def test_keyword_search_finds_nothing_for_words_that_are_absent(searcher):
    assert searcher.search("xylophone", mode="keyword") == searcher.search("?!", mode="keyword") == []
    assert searcher.search("  ") == []


@pytest.mark.parametrize("mode", MODES)
def test_copies_collapse_and_crowd_nothing_out(searcher, mode):
    first, second = searcher.search(NOTICE, 2, mode)
    assert {first.source, *sources_of(first.copies)} == {name for name in FILES if name.startswith("copies/")}
    assert NOTICE not in second.text


def test_neighbours_come_in_order_and_stop_at_the_documents_ends(searcher):
    (hit,) = searcher.search("Stationb", 1, "keyword", neighbours=2)
    assert [passage.section[-1] for passage in (*hit.before, hit, *hit.after)] == [f"Step {n}" for n in range(4)]
    fetched = searcher.chunk(hit.id, neighbours=2)
    assert (fetched.text, fetched.before, fetched.after) == (hit.text, hit.before, hit.after)


@pytest.mark.parametrize("id", ["", "0" * 32, "' OR '1'='1"])
def test_an_unknown_id_gives_nothing(searcher, id):
    assert searcher.chunk(id) is None


@pytest.mark.parametrize(
    "arguments", [{"k": 0}, {"k": 10**6}, {"neighbours": 99}, {"mode": "fuzzy"}, {"query": "x" * 10**6}]
)
def test_a_request_past_the_limits_is_refused(searcher, arguments):
    with pytest.raises(SettingsError):
        searcher.search(**{"query": "helmet", **arguments})


def test_threads_can_share_a_searcher(searcher):
    queries = ["helmet", "revenue", "care"] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(searcher.search, queries)) == list(map(searcher.search, queries))


def test_a_searcher_sees_each_commit_and_a_new_language(api, docs):
    Indexer().sync(write(docs, {"a.md": note("Stadt", "Die Wohnungen sind teuer.")}))
    searcher = Searcher()
    assert searcher.search("Wohnung", mode="keyword") == []
    Indexer(language="german").sync()
    assert sources_of(searcher.search("die Wohnung", mode="keyword")) == ["a.md"]
    (docs / "a.md").unlink()
    Indexer().sync(write(docs, {"b.md": note("Land", "Eine Wohnung ist billig.")}))
    assert sources_of(searcher.search("Wohnungen")) == ["b.md"]
