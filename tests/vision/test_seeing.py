import io
import json

import pytest
from docx import Document
from docx.shared import Inches

from groundkit_core import Catalog, Indexer, ReviewQueue
from groundkit_core.errors import SetupError
from tests.fake_openai import error
from tests.fake_vision import message
from tests.indexer.served import exported, found, statuses
from tests.printing import FIGURE, chart, english, pdf, scan
from tests.writing import notes, write

MODEL = {"vision_model": "gpt-4.1-mini"}
FIGURED = pdf({"text": english(1), "figure": chart(1)}, english(2))
TRANSCRIPT = "The quartermaster signed for forty barrels of lamp oil on the quay."


@pytest.fixture
def vision(api):
    def reply(seen):
        if seen.kind == "figure":
            return message({"decorative": False, "description": f"Overlapping discs, picture {len(api.seen)}."})
        return message({"legible": True, "blocks": [{"kind": "paragraph", "text": TRANSCRIPT, "rows": []}]})

    api.see = reply
    return api


def test_clean_documents_captioned_figures_and_logos_make_no_call(vision, docs):
    pages = [{"text": english(n), "logo": chart(0)} for n in range(3)]
    watermarked = [{"text": english(n), "figure": chart(9)} for n in range(3)]
    captioned = {"text": english(4), "figure": chart(4), "caption": "Figure 1: Discs in the harbour"}
    files = notes(2) | {"a.pdf": pdf(*pages, captioned), "b.pdf": pdf(*watermarked)}
    assert Indexer(**MODEL).sync(write(docs, files)).indexed == 4
    assert vision.seen == []


def test_only_the_figure_is_sent_and_no_chunk_is_paid_for_and_then_replaced(vision, docs):
    summary = Indexer(**MODEL).sync(write(docs, {"a.pdf": FIGURED}))
    (seen,) = vision.seen
    assert seen.image.width / seen.image.height == pytest.approx(
        (FIGURE[2] - FIGURE[0]) / (FIGURE[3] - FIGURE[1]), 0.02
    )
    assert seen.image.getpixel((seen.image.width // 2, seen.image.height // 2)) == pytest.approx(
        chart(1).getpixel((300, 200)), abs=8
    )
    chunks = exported()
    assert [chunk.generated for chunk in chunks] == ["discs" in chunk.text for chunk in chunks]
    assert [chunk.text for chunk in chunks if chunk.generated] == ["Overlapping discs, picture 1."]
    assert (summary.vision_calls, len(vision.billed)) == (1, len(chunks))
    assert summary.dollars == pytest.approx(0.00056 + summary.tokens_embedded * 2e-8, abs=1e-6)
    assert ReviewQueue().items()[0].cause == "generated"


def test_switching_it_on_later_asks_only_what_was_waiting_and_no_image_twice(vision, docs):
    Indexer().sync(write(docs, notes(3) | {"a.pdf": FIGURED}))
    before = exported()
    assert Indexer(**MODEL).plan().vision_calls == 1
    assert vision.seen == []
    summary = Indexer(**MODEL).sync()
    assert (summary.parsed, summary.chunked, summary.vision_calls) == (0, 1, 1)
    assert Indexer().sync(write(docs, {"b.pdf": pdf({"text": english(7), "figure": chart(1)})})).vision_calls == 0
    assert len(vision.seen) == 1
    assert all(any(c.generated for c in exported() if c.source == name) for name in ("a.pdf", "b.pdf"))
    (docs / "b.pdf").unlink()
    assert Indexer(vision_model="").sync().chunks_embedded == 0
    assert exported() == before


@pytest.mark.model
def test_an_unreadable_scan_is_held_until_vision_reads_it(vision, docs):
    Indexer().sync(write(docs, {"a.pdf": pdf(english(1), {"scan": scan(english(2), blur=4)})}))
    assert statuses() == {"a.pdf": "partial"}
    assert {page for chunk in exported() for page in chunk.pages} == {1}
    Indexer(**MODEL).sync()
    assert ([seen.kind for seen in vision.seen], statuses()) == (["page"], {"a.pdf": "indexed"})
    (chunk,) = (chunk for chunk in exported() if TRANSCRIPT in chunk.text)
    assert (chunk.generated, chunk.pages[-1]) == (True, 2)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (message(refusal="I cannot help with that."), "refused"),
        (message('{"decorative": false, "descr', finish_reason="length"), "cut off"),
        (message(""), "empty"),
    ],
)
def test_a_reply_of_no_use_goes_to_review_and_is_not_asked_for_again(vision, docs, reply, reason):
    vision.see = lambda seen: reply
    Indexer(**MODEL).sync(write(docs, {"a.pdf": FIGURED}))
    Indexer().sync()
    item = ReviewQueue().items()[0]
    assert (item.kind, item.page, reason in item.reason, len(vision.seen)) == ("figure", 1, True, 1)
    assert not any(chunk.generated for chunk in exported())
    (case,) = ReviewQueue().cases([item])
    Indexer().decide([case.correct("A diagram of tide tables.")], "test")
    Indexer().apply_decisions()
    assert found("tide") == {"a.pdf"}


def test_the_limit_on_calls_leaves_the_rest_for_the_next_run(vision, docs):
    write(docs, {f"{n}.pdf": pdf({"text": english(n), "figure": chart(n)}) for n in range(3)})
    first = Indexer(**MODEL, vision_calls=2).sync(docs)
    assert (first.vision_calls, first.indexed, "`vision_calls`" in first.faults[0]) == (2, 3, True)
    assert len(Indexer().discover().batches) == 1
    second = Indexer().sync()
    assert (second.vision_calls, second.faults, Indexer().discover().batches) == (1, (), ())


def test_an_outage_is_not_recorded_and_a_wrong_model_stops_the_run(vision, docs):
    good, vision.see = vision.see, lambda seen: error(503)
    assert "503" in Indexer(**MODEL, embed_retries=0).sync(write(docs, {"a.pdf": FIGURED})).faults[0]
    vision.see = lambda seen: error(400, message="this model takes no images")
    with pytest.raises(SetupError, match="takes no images"):
        Indexer().sync()
    vision.see = good
    assert (Indexer().sync().vision_calls, Catalog().quarantine()) == (1, [])


def test_a_source_can_be_kept_from_the_model_and_the_key_from_another_server(vision, docs, monkeypatch):
    write(docs, {"a.pdf": FIGURED})
    Indexer(**MODEL, sources={"docs": {"path": docs, "vision": False}}).sync()
    assert vision.seen == []
    with pytest.raises(SetupError, match="VISION_API_KEY"):
        Indexer(vision_base_url=f"{vision.url}/", sources={"docs": {"path": docs}}).sync()


def test_a_picture_in_a_word_file_is_described_stage_by_stage(vision, docs):
    chart(3).save(picture := io.BytesIO(), "PNG")
    word = Document()
    word.add_paragraph(english(3))
    word.add_picture(picture, width=Inches(4))
    word.save(docs / "a.docx")
    indexer = Indexer(**MODEL)
    indexer.add_source(docs)
    (batch,) = indexer.discover().batches
    for stage in (indexer.parse, indexer.chunk, indexer.embed, indexer.publish):
        stage(batch)
    assert (vision.seen[0].image.size, found("discs")) == ((600, 400), {"a.docx"})
    assert english(3)[:30] not in json.dumps(vision.seen[0].prompt)


def test_the_command_uses_vision_and_the_batch_api_with_its_imports_postponed(vision, docs, groundkit):
    groundkit("ingest", write(docs, {"a.pdf": FIGURED}), "--set", "vision_model=gpt-4.1-mini", "--batch-api")
    vision.batches.finish()
    groundkit("ingest")
    assert len(vision.seen) == 1
    assert "Overlapping discs" in groundkit("search", "discs", "-k", 1, "--mode", "keyword").stdout
