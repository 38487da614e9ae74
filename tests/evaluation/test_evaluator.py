import json
import shutil

import pytest

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.errors import SettingsError
from groundkit_core.evaluation.evaluator import evaluate
from groundkit_core.evaluation.evidence import locate
from groundkit_core.evaluation.losses import Tracer
from groundkit_core.evaluation.questions import Question
from tests.fake_openai import error
from tests.parsing.pdf import printing
from tests.writing import note, prose, write

WARRANTY = Question("How long does the warranty last?", "terms.md", "warranty lasts two years")
REFUND = Question("When are refunds paid?", "refunds.md", "Refunds are paid within ten days")
FILES = {
    "legal/terms.md": note("Terms", "The warranty lasts two years."),
    "refunds.md": note("Money", "Refunds are paid within ten days."),
}


def losses(*questions, **options):
    return [(outcome.lost_at, outcome.reason) for outcome in evaluate(questions, **options).outcomes]


def test_scores_and_the_rank_of_a_miss(api, docs):
    rivals = {f"rival-{count}.md": note("Cargo", "zebra " * count + "oats " * (9 - count)) for count in range(1, 5)}
    Indexer().sync(write(docs, rivals))
    ranked = [hit.source for hit in Searcher().search("zebra", mode="keyword")]
    result = evaluate([Question("zebra", source, "zebra") for source in ranked], k=2, mode="keyword")
    assert (result.recall, result.mrr, result.found) == (0.5, (1 + 1 / 2) / 4, 2)
    assert [(o.rank, o.lost_at) for o in result.outcomes] == [(1, None), (2, None), (3, "ranking"), (4, "ranking")]
    assert result.lost_at["ranking"] == sum(result.lost_at.values()) == 2
    (unranked,) = evaluate([Question("giraffe", ranked[0], "zebra")], mode="keyword").outcomes
    assert (unranked.rank, unranked.lost_at) == (None, "ranking")


def test_a_source_is_a_path_or_its_end_and_a_result_stands_for_its_copies(api, docs):
    Indexer().sync(
        write(docs, FILES | {"old/copy.md": FILES["legal/terms.md"], "a/refunds.md": FILES["legal/terms.md"]})
    )
    sources = ["legal/terms.md", "Terms.MD", "docs\\legal\\terms.md", "./old/copy.md", None, "erms.md", "refunds.md"]
    found = losses(*(Question(WARRANTY.question, source, WARRANTY.quote) for source in sources), k=1)
    assert [stage for stage, _ in found] == [None, None, None, None, None, "source", "parsing"]


def test_a_quote_is_found_across_a_boundary(api, docs):
    Indexer(chunk_tokens=64).sync(write(docs, {"long.md": note("Long", *map(prose, range(4)))}))
    first, second, *_ = Catalog().export()
    quote = f"{first.text[-30:]} {second.text[:30]}"
    assert losses(Question(quote, "long.md", quote)) == [(None, None)]


def test_each_miss_is_traced_to_its_stage(api, docs):
    def page(canvas):
        printing.write(canvas, printing.PROSE, y=150)

    scan = printing.scanned(printing.prose)
    files = {"part.pdf": printing.printed(page, scan), "scan.pdf": printing.printed(scan), "bad.pdf": b"%PDF-1.7 cut"}
    Indexer(ocr=False).sync(write(docs, FILES | files))
    expected = {
        Question("harbour", "part.pdf", pages=(1,)): (None, None),
        Question("harbour", "gone.pdf", "harbour"): ("source", "no document named gone.pdf"),
        Question("harbour", None, "said nowhere"): ("source", "no chunk holds the quote"),
        Question("harbour", "bad.pdf", "harbour"): ("parsing", "quarantined"),
        Question("harbour", "terms.md", "harbour"): ("parsing", "not in the parsed text"),
        Question("harbour", "part.pdf", f"{printing.PROSE} And so on."): ("parsing", "only part of the quote"),
        Question("harbour", "part.pdf", "northern channel"): ("parsing", "may be on a held page"),
        Question("harbour", "part.pdf", pages=(9,)): ("parsing", "the document has 2"),
        Question("harbour", "terms.md", pages=(1,)): ("parsing", "no pages"),
        Question("harbour", "part.pdf", pages=(2,)): ("gate", "page 2"),
        Question("harbour", "scan.pdf", "harbour"): ("gate", "held"),
    }
    for (stage, words), (lost_at, reason) in zip(expected.values(), losses(*expected), strict=True):
        assert lost_at == stage
        assert words is None or words in reason


def test_parsed_text_that_no_chunk_holds_was_furniture_or_held_or_lost_in_chunking(api, docs):
    def page(text):
        def draw(canvas):
            printing.write(canvas, "Estuary Board annual digest", y=25, size=8)
            printing.write(canvas, text, y=150)

        return draw

    write(docs, {"digest.pdf": printing.printed(*(page(prose(seed)) for seed in range(4)))})
    write(docs, {"garbled.txt": "Kelp harvest " + "\ufffd\ufffd\ufffd " * 100})
    Indexer().sync(docs)
    furniture, held = losses(Question("a", "digest.pdf", "annual digest"), Question("a", None, "kelp harvest"))
    assert furniture == ("parsing", "the evidence was read as a page's header or footer")
    assert (held[0], held[1].split(":")[0]) == ("gate", "garbled.txt")
    # The coverage check lets no real chunker lose text, so the tracer is asked about text that has a chunk.
    (evidence,) = locate([Question("a", "digest.pdf", prose(2))], Catalog())
    assert Tracer(Catalog()).loss(evidence).stage == "chunking"


def test_text_that_the_embedder_refuses_is_lost_in_chunking(api, docs):
    api.fault = lambda inputs: error(400) if any("Refunds are" in text for text in inputs) else None
    Indexer().sync(write(docs, FILES))
    assert [stage for stage, _ in losses(WARRANTY, REFUND)] == [None, "chunking"]


def test_waiting_documents_are_not_counted_as_lost(api, docs, workdir):
    indexer = Indexer()
    indexer.sync(write(docs, {"legal/terms.md": FILES["legal/terms.md"]}))
    write(docs, FILES | {"legal/terms.md": note("Terms", "The warranty lasts five years.")})
    indexer.discover()
    changed = Question(WARRANTY.question, "terms.md", "five years")
    assert [stage for stage, _ in losses(WARRANTY, changed, REFUND)] == [None, "pending", "pending"]
    indexer.sync()
    shutil.rmtree(workdir / ".groundkit/index")
    assert losses(REFUND) == [("pending", "the search index is behind the manifest")]


def test_it_compares_with_the_last_evaluation_of_the_same_questions_and_k(api, docs):
    indexer = Indexer()
    indexer.sync(write(docs, {"legal/terms.md": FILES["legal/terms.md"]}))
    assert evaluate([WARRANTY, REFUND]).previous is None
    assert evaluate([WARRANTY, REFUND], k=3).previous is None
    assert evaluate([WARRANTY]).previous is None
    write(docs, FILES | {"legal/terms.md": note("Terms")})
    indexer.sync()
    previous = evaluate([REFUND, WARRANTY]).previous
    assert (previous.recall, previous.newly_missed, previous.newly_found) == (0.5, (WARRANTY,), (REFUND,))
    previous = evaluate([REFUND, WARRANTY]).previous
    assert previous.newly_missed == previous.newly_found == ()


def test_a_question_without_evidence_is_refused_before_anything_is_paid_for(api, docs):
    Indexer().sync(write(docs, FILES))
    api.take_billed()
    for bad in (
        Question("Why?", "terms.md"),
        Question("Why?", "terms.md", "..."),
        Question("Why?", pages=(1,)),
        Question("Why?", "terms.md", pages=(0,)),
        Question(" ", "terms.md", "warranty"),
        Question("why " * 6000, "terms.md", "warranty"),
    ):
        with pytest.raises(SettingsError, match="Question 2"):
            evaluate([WARRANTY, bad])
    with pytest.raises(SettingsError, match="no questions"):
        evaluate([])
    assert api.take_billed() == []


def test_the_command_reports_and_fails_under_a_floor(api, docs, workdir, groundkit):
    Indexer().sync(write(docs, {"legal/terms.md": FILES["legal/terms.md"]}))
    lines = [json.dumps({"question": q.question, "source": q.source, "quote": q.quote}) for q in (WARRANTY, REFUND)]
    write(workdir, {"questions.jsonl": "\r\n\r\n".join(lines).encode("utf-8-sig")})
    done = groundkit("eval", "questions.jsonl", "--json", "--min-recall", 0.6, "--min-mrr", 0.5, code=3)
    result = json.loads(done.stdout)
    assert (result["recall"], result["outcomes"][1]["lost_at"]) == (0.5, "source")
    assert done.stderr.strip().endswith("Recall is 0.5000, under the floor of 0.6.")
    Indexer().sync(write(docs, FILES))
    report = groundkit("eval", "questions.jsonl", "--min-recall", 1).stdout
    assert "recall +0.500" in report
    assert f"Newly found: 1\n  {REFUND.question} [refunds.md]" in report
