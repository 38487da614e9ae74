from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.chunking.budget import Budget
from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.gates.admission import admit
from groundkit_core.gates.amendments import Action, Amendments, Decision, Kind, Subject
from groundkit_core.gates.corrections import corrected
from groundkit_core.gates.marks import marks_of
from groundkit_core.parsing.document import Cell, Element, Label, Page, ParsedDocument, Tier
from tests.writing import prose

CELLS = tuple(
    Cell(f"value {row}-{column} of the ledger", row, column, header=not row) for row in range(30) for column in (0, 1)
)
DOCUMENT = ParsedDocument(
    "markdown", (*(Element(Label.TEXT, prose(n, 9)) for n in range(6)), Element(Label.TABLE, cells=CELLS)), title="T"
)
LIMITS = st.integers(48, 200)


def budget(limit):
    return Budget(lambda text: len(text.split()), limit)


def chunks(limit):
    return chunk_document(DOCUMENT, budget(limit)).chunks


def decision(chunk, action, text=""):
    subject = Subject(
        "i", Kind.CHUNK, "m", "d", "s", "p", chunk.text, "sample", section=chunk.section, repeated=chunk.repeated
    )
    return Decision(subject, action, text)


def units(some):
    return {unit.rstrip(".") for chunk in some for line in chunk.text.split("\n") for unit in line.split(". ") if unit}


@given(LIMITS, LIMITS, st.integers(0, 100))
def test_a_rejection_takes_out_that_text_and_no_other_under_any_chunk_size(reviewed_at, now, which):
    chunk = chunks(reviewed_at)[which % len(chunks(reviewed_at))]
    after, count = corrected(chunks(now), [decision(chunk, Action.REJECT)], budget(now))
    heading = {"value 0-0 of the ledger | value 0-1 of the ledger"}
    assert count
    assert units(after) - heading == units(chunks(now)) - units([chunk]) - heading


@given(LIMITS, LIMITS, st.integers(1, 300))
def test_a_correction_is_kept_whole_and_within_the_limit(reviewed_at, now, added):
    chunk = chunks(reviewed_at)[1]
    old = max(chunk.text.replace("\n\n", " ").split(". "), key=len).rstrip(".")
    new = " ".join(f"mended{n}" for n in range(added))
    after, _ = corrected(
        chunks(now), [decision(chunk, Action.CORRECT, chunk.text.replace(old, f"It {new}"))], budget(now)
    )
    text = " ".join(" ".join(chunk.text for chunk in after).split())
    assert (new in text, old in text) == (True, False)
    assert max(len(chunk.enriched.split()) for chunk in after) <= now


def test_a_title_from_a_held_page_heads_no_chunk():
    elements = (Element(Label.TEXT, "Xq#z vv1 llI", page=1), Element(Label.SECTION_HEADER, "Terms", 1, page=2))
    pages = (Page(1, Tier.OCR, ocr_score=0.2), Page(2, Tier.OCR, ocr_score=0.9))
    assert admit(ParsedDocument("pdf", elements, pages, "Xq#z vv1 llI"), 0.5).admitted.title == "Terms"
    assert admit(ParsedDocument("pdf", elements, pages, "Declared"), 0.5).admitted.title == "Declared"


def carried(reviewed, action, correction, now):
    (chunk,), (other,) = (
        chunk_document(ParsedDocument("text", (Element(Label.TEXT, text),), title="T"), budget(200)).chunks
        for text in (reviewed, now)
    )
    return "".join(each.text for each in corrected([other], [decision(chunk, action, correction)], budget(200))[0])


def test_a_correction_gives_way_to_the_authors_own_edit():
    first, second, third, added = (
        f"The {word} sentence is long enough to tell." for word in ("first", "second", "third", "added")
    )
    edited = f"{first} The author wrote this one anew. {third}"
    assert carried(f"{first} {second} {third}", Action.CORRECT, f"{first} Both are mended in one.", edited) == edited
    adopted = f"{first} {added} {second} {third}"
    assert carried(f"{first} {second}", Action.CORRECT, f"{first} {added} {second}", adopted) == adopted


def test_rejected_short_rows_stay_out_when_one_is_added():
    rows = "Ann | 91,000\nBen | 72,000\nCat | 64,000"
    assert carried(rows, Action.REJECT, "", f"{rows}\nDan | 58,000") == "Dan | 58,000"


def test_a_rejected_first_line_is_no_longer_the_title():
    document = ParsedDocument(
        "text",
        (Element(Label.TEXT, "Secret merger plans."), Element(Label.TEXT, "Lunch menu.")),
        title="Secret merger plans.",
    )
    subject = Subject("i", Kind.CHUNK, "m", "d", "s", "p", "Secret merger plans.", "sample")
    assert admit(
        document, 0.5, "d", Amendments(decisions=(Decision(subject, Action.REJECT),))
    ).admitted.title.startswith("Lunch menu")


def test_identical_pages_have_marks_of_their_own_which_outlast_an_edit_elsewhere():
    def marks(*texts):
        elements = tuple(Element(Label.TEXT, text, page=number) for number, text in enumerate(texts, 1))
        pages = tuple(Page(element.page, Tier.TEXT_LAYER, 0.3) for element in elements)
        return list(marks_of(ParsedDocument("pdf", elements, pages), digest=str(texts)).values())

    assert len(set(marks(prose(1), prose(1)))) == 2
    assert marks(prose(2), prose(1), prose(1))[1:] == marks(prose(1), prose(1))
