import subprocess
from datetime import UTC, datetime
from io import BytesIO

import docx
import pytest
from PIL import Image

from groundkit_core.parsing.document import Label
from tests.parsing.office.files import content, edited, read, saved, word

PROSE = "This sentence is long enough to be taken for prose. " * 3


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(inner, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{inner if inner.startswith('<') else run(inner)}</w:p>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(f'<w:tc>{c}</w:tc>' for c in row)}</w:tr>" for row in rows) + "</w:tbl>"


def item(text, list_id=1, level=0, properties=""):
    return paragraph(text, f'{properties}<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>')


def level(depth, form, template, start=1):
    settings = f'<w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{template}"/>'
    return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'


NUMBERING = (
    f'<w:abstractNum w:abstractNumId="1">{level(0, "decimal", "%1.", 4)}'
    f"{level(1, 'lowerLetter', '(%2)')}</w:abstractNum>"
    f'<w:abstractNum w:abstractNumId="2">{level(0, "upperLetter", "Annex %1")}</w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>'
    '<w:num w:numId="3"><w:abstractNumId w:val="1"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)


def test_styles_give_the_structure():
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Leave", 2)
    document.add_paragraph("Un").add_run("paid").bold = True
    document.add_paragraph("Outer", "List Bullet")
    document.add_paragraph("Inner", "List Bullet 2")
    document.add_paragraph("Table 1", "Caption")
    document.sections[0].footer.paragraphs[0].text = "Internal"
    assert [(e.label, e.level, e.text) for e in read(saved(document), "docx").elements] == [
        (Label.TITLE, 0, "Handbook"),
        (Label.SECTION_HEADER, 2, "Leave"),
        (Label.TEXT, 0, "Unpaid"),
        (Label.LIST_ITEM, 0, "Outer"),
        (Label.LIST_ITEM, 1, "Inner"),
        (Label.CAPTION, 0, "Table 1"),
        (Label.PAGE_FOOTER, 0, "Internal"),
    ]


def test_the_date_is_the_creation_date_unless_it_is_the_template_s():
    document = docx.Document()
    document.add_heading("Budget", 1)
    stock = read(saved(document), "docx")
    assert (stock.title, stock.date) == ("Budget", None)
    document.core_properties.title = "Budget for 2025"
    document.core_properties.created = datetime(2024, 11, 3, tzinfo=UTC)
    document.core_properties.modified = datetime(2026, 1, 1, tzinfo=UTC)
    declared = read(saved(document), "docx")
    assert (declared.title, declared.date) == ("Budget for 2025", "2024-11-03")


@pytest.mark.parametrize("include_hidden", [False, True])
def test_tracked_changes_are_accepted(include_hidden):
    body = (
        paragraph(f"{run('Pay ')}<w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins>{run('six')}</w:ins>")
        + paragraph(f"<w:moveFrom>{run('old place')}</w:moveFrom><w:moveTo>{run('new place')}</w:moveTo>")
        + paragraph("joined ", "<w:rPr><w:del/></w:rPr>")
        + paragraph("up")
        + table([paragraph("a"), paragraph("b")], [paragraph("gone")]).replace(
            "</w:tr><w:tr>", "</w:tr><w:tr><w:trPr><w:del/></w:trPr>"
        )
    )
    document = read(word(body), "docx", include_hidden=include_hidden)
    assert content(document) == ["Pay six", "new place", "joined up", [["a", "b"]]]
    assert document.notes == ("3 tracked deletions left out",)


def test_hidden_text_stays_out_wherever_it_is_unless_asked_for():
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Heir"><w:basedOn w:val="Secret"/></w:style>'
    body = (
        paragraph(run("Shown") + run(" one", "<w:vanish/>"))
        + paragraph(run("two ") + run("Overridden", '<w:vanish w:val="0"/>'), '<w:pStyle w:val="Heir"/>')
        + table([paragraph("a"), paragraph(run("b") + run(" three", '<w:rStyle w:val="Secret"/>'))])
    )
    shown = read(word(body, styles=styles), "docx")
    assert content(shown) == ["Shown", "Overridden", [["a", "b"]]]
    assert shown.notes == ("3 hidden passages left out",)
    everything = read(word(body, styles=styles), "docx", include_hidden=True)
    assert (content(everything), everything.notes) == (["Shown one", "two Overridden", [["a", "b three"]]], ())


def test_notes_and_comments_follow_the_paragraph_that_cites_them():
    cite = '<w:r><w:{}Reference w:id="{}"/></w:r>'.format
    body = paragraph(run("Claim") + cite("footnote", 7) + cite("endnote", 7) + cite("comment", 1)) + paragraph("Next")
    body += paragraph(f"<w:del>{cite('footnote', 8)}{cite('comment', 2)}</w:del>")
    data = word(
        body,
        footnotes="".join(f'<w:footnote w:id="{n}">{paragraph(t)}</w:footnote>' for n, t in ((7, "Proof"), (8, "Cut"))),
        endnotes=f'<w:endnote w:id="7">{paragraph("Source")}{paragraph("More")}</w:endnote>',
        comments="".join(f'<w:comment w:id="{n}" w:author="Ana">{paragraph("Sure?")}</w:comment>' for n in (1, 2)),
    )
    document = read(data, "docx")
    assert content(document) == ["Claim[1][i]", "[1] Proof", "[i] Source\nMore", "Comment by Ana: Sure?", "Next"]
    assert document.elements[1].label is Label.FOOTNOTE


def test_a_text_box_is_read_once_with_its_table():
    box = f"<w:txbxContent>{paragraph('Boxed')}{table([paragraph('a'), paragraph('b')])}</w:txbxContent>"
    forms = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    body = paragraph(f"{run('Anchor')}<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>") + paragraph("End")
    assert content(read(word(body), "docx")) == ["Anchor", "Boxed", [["a", "b"]], "End"]


def test_controls_and_fields_show_their_results():
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    inner = mark("begin") + mark("separate") + run("operand") + mark("end")
    field = (
        f"{mark('begin')}<w:r><w:instrText>IF</w:instrText></w:r>{inner}{mark('separate')}{run('Dear ')}{mark('end')}"
    )
    control = "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>".format
    tick = "<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>"
    body = control(paragraph(field + control(run("Ana ")) + tick))
    assert content(read(word(body), "docx")) == ["Dear Ana ☒"]


def test_numbers_are_those_that_word_shows():
    heading = '<w:outlineLvl w:val="0"/>'
    body = item("Terms", properties=heading) + item("one", level=1) + paragraph("Aside") + item("two", level=1)
    body += table([item("<w:r/>"), paragraph("In a cell")]) + item("Afresh", 3) + item("Prices", 2, properties=heading)
    document = read(word(body, numbering=NUMBERING), "docx")
    expected = ["4. Terms", "(a) one", "Aside", "(b) two", [["5.", "In a cell"]], "1. Afresh", "Annex A Prices"]
    assert content(document) == expected
    assert (document.elements[3].label, document.elements[3].level) == (Label.LIST_ITEM, 1)


def test_merged_and_nested_cells():
    document = docx.Document()
    outer = document.add_table(3, 3)
    outer.cell(0, 0).merge(outer.cell(1, 0)).text = "Region"
    outer.cell(0, 1).merge(outer.cell(0, 2)).text = "Sales"
    for (row, column), text in {(1, 1): "Q1", (1, 2): "Q2", (2, 0): "North", (2, 1): "5"}.items():
        outer.cell(row, column).text = text
    for cell, text in zip(outer.cell(2, 2).add_table(1, 2).rows[0].cells, "xy", strict=True):
        cell.text = text
    (parsed,) = read(saved(document), "docx").elements
    assert [(c.text, c.row_span, c.column_span, c.header) for c in parsed.cells] == [
        ("Region", 2, 1, True),
        ("Sales", 1, 2, True),
        ("Q1", 1, 1, True),
        ("Q2", 1, 1, True),
        ("North", 1, 1, False),
        ("5", 1, 1, False),
        ("x; y", 1, 1, False),
    ]


def test_powers_symbols_and_equations_keep_their_meaning():
    equation = "<m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath>"
    power = run("10") + run("3", '<w:vertAlign w:val="superscript"/>')
    body = paragraph(f'{power}<w:r><w:sym w:font="Symbol" w:char="F061"/></w:r>{run(" if ")}{equation}')
    document = read(word(body + paragraph(f"<m:oMathPara>{equation}</m:oMathPara>")), "docx")
    assert [(e.label, e.text) for e in document.elements] == [(Label.TEXT, "10³α if $x=1$"), (Label.FORMULA, "x=1")]


def test_a_picture_keeps_its_description_and_starts_no_program(monkeypatch):
    image, document = BytesIO(), docx.Document()
    Image.new("RGB", (9, 9)).save(image, "PNG")
    document.add_picture(image)._inline.docPr.set("descr", "A duck\n\nDescription automatically generated")
    data = edited(saved(document), "word/document.xml", "</w:body>", "<w:p><w:r><w:drawing/></w:r></w:p></w:body>")
    monkeypatch.setattr(subprocess, "Popen", None)
    assert [(e.label, e.text) for e in read(data, "docx").elements] == [(Label.PICTURE, "A duck")]


def test_bold_lines_over_prose_are_headings_only_where_no_style_is_used():
    body = paragraph(run("Scope", '<w:b/><w:sz w:val="32"/>')) + paragraph(run("Staff", "<w:b/>")) + paragraph(PROSE)
    body += paragraph(run("Signed", "<w:b/>"))
    assert [e.level for e in read(word(body), "docx").elements] == [1, 2, 0, 0]
    styled = body + paragraph("Annex", '<w:outlineLvl w:val="0"/>')
    assert [e.level for e in read(word(styled), "docx").elements] == [0, 0, 0, 0, 1]


def test_an_included_web_page_is_read_in_place():
    page = "<html><body><p>Generated part</p></body></html>"
    data = word(paragraph("Before") + '<w:altChunk r:id="aFChunk"/>' + paragraph("After"), {"aFChunk": page})
    assert content(read(data, "docx")) == ["Before", "Generated part", "After"]


def test_text_cannot_pass_for_an_anchor():
    assert content(read(word(paragraph("a\ufdd01\ufdd0b")), "docx")) == ["a1b"]


@pytest.mark.parametrize(
    ("headings", "title"),
    [
        ([("Travel Policy", 0), ("Scope", 1)], "Travel Policy"),
        ([("Travel Policy", 1), ("Scope", 2)], "Travel Policy"),
        ([("Introduction", 1), ("Scope", 1)], "Corporate Letter Template"),
    ],
)
def test_a_title_that_the_document_shows_beats_a_stale_one(headings, title):
    document = docx.Document()
    document.core_properties.title = "Corporate Letter Template"
    for text, level in headings:
        document.add_heading(text, level)
    assert read(saved(document), "docx").title == title


@pytest.mark.parametrize(("first", "kept"), [(0, True), (1, False)])
def test_a_comment_goes_with_a_deletion_only_if_all_its_text_does(first, kept):
    document = docx.Document()
    paragraph = document.add_paragraph("The limit is ")
    old = paragraph.add_run("100")
    document.add_comment(paragraph.runs[first:], "Check this", author="Ann")
    deletion = docx.oxml.OxmlElement("w:del")
    following = [old.element, *old.element.itersiblings()]
    old.element.addprevious(deletion)
    deletion.extend(following)
    found = [element.text for element in read(saved(document), "docx").elements]
    assert found == ["The limit is", *["Comment by Ann: Check this"] * kept]
