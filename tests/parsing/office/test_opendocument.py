import pytest

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Label
from tests.parsing.office.files import content, opendocument, read


def p(text):
    return f"<text:p>{text}</text:p>"


def cell(text, attributes=""):
    return f"<table:table-cell {attributes}>{text and p(text)}</table:table-cell>"


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def style(family, name, properties):
    return f'<style:style style:family="{family}" style:name="{name}"><style:any {properties}/></style:style>'


def test_a_text_with_notes_comments_boxes_and_an_index():
    note = "<text:note><text:note-citation>1</text:note-citation>"
    note += f"<text:note-body>{p('Proof')}</text:note-body></text:note>"
    comment = f"<office:annotation><dc:creator>Ana</dc:creator>{p('Sure?')}</office:annotation>"
    box = f"<draw:frame><draw:text-box>{p('Boxed')}</draw:text-box></draw:frame>"
    body = f"<text:table-of-content><text:index-body>{p('Contents')}</text:index-body></text:table-of-content>"
    body += '<text:h text:outline-level="2">Scope</text:h>' + p(f"A<text:s/>claim{note}{comment}{box}.")
    document = read(opendocument("text", body), "odt")
    assert content(document) == ["Contents", "Scope", "A claim[1].", "[1] Proof", "Comment by Ana: Sure?", "Boxed"]
    assert (document.elements[1].label, document.elements[1].level) == (Label.SECTION_HEADER, 2)


def test_deletions_and_hidden_text_stay_out():
    changes = f"<text:changed-region><text:deletion>{p('cut')}</text:deletion></text:changed-region>"
    body = f"<text:tracked-changes>{changes}</text:tracked-changes>"
    body += p('Shown<text:span text:style-name="H"> one</text:span>')
    body += f'<text:section text:display="none">{p("two")}</text:section>'
    data = opendocument("text", body, style("text", "H", 'text:display="none"'))
    assert content(read(data, "odt")) == ["Shown"]
    assert read(data, "odt").notes == ("1 tracked deletion left out", "2 hidden passages left out")
    assert content(read(data, "odt", include_hidden=True)) == ["Shown one", "two"]


def test_lists_are_numbered_and_continued():
    levels = '<text:list-level-style-number text:level="1" style:num-format="I" style:num-suffix="."/>'
    levels += '<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>'
    inner = f"<text:list><text:list-item>{p('inner')}</text:list-item></text:list>"
    body = f'<text:list text:style-name="L"><text:list-item>{p("one")}{inner}</text:list-item></text:list>{p("Aside")}'
    body += f'<text:list text:style-name="L" text:continue-numbering="true"><text:list-item>{p("two")}'
    body += "</text:list-item></text:list>"
    data = opendocument("text", body, f'<text:list-style style:name="L">{levels}</text:list-style>')
    assert content(read(data, "odt")) == ["I. one", "I.a inner", "Aside", "II. two"]


def test_slides_have_pages_titles_and_notes():
    frame = '<draw:frame presentation:class="{}"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'.format
    notes = f"<presentation:notes>{frame('notes', 'Pause')}{frame('page-number', '2')}</presentation:notes>"
    body = f'<draw:page draw:style-name="H">{frame("title", "Hidden")}</draw:page>'
    body += f"<draw:page>{frame('subtitle', 'Body')}{frame('title', 'Plan')}{notes}</draw:page>"
    styles = style("drawing-page", "H", 'presentation:visibility="hidden"')
    document = read(opendocument("presentation", body, styles), "odp")
    assert [(e.text, e.page) for e in document.elements] == [("Plan", 2), ("Body", 2), ("Speaker notes: Pause", 2)]
    assert document.notes == ("1 hidden slide left out",)


def test_sheets_expand_filled_repeats_and_skip_empty_ones():
    rows = row(cell("a"), cell("b"), cell("", 'table:number-columns-repeated="16000"'))
    rows += row(cell("5%", 'table:number-columns-repeated="2"'), attributes='table:number-rows-repeated="2"')
    rows += row(cell("gone"), attributes='table:visibility="collapse"')
    rows += row(cell(""), attributes='table:number-rows-repeated="1048000"')
    body = f'<table:table table:name="S">{rows}</table:table>'
    body += f'<table:table table:name="T" table:style-name="H">{row(cell("secret"))}</table:table>'
    document = read(opendocument("spreadsheet", body, style("table", "H", 'table:display="false"')), "ods")
    assert content(document) == ["S", [["a", "b"], ["5%", "5%"], ["5%", "5%"]]]
    assert document.notes == ("1 hidden row left out", "1 hidden sheet left out")


def test_a_cell_repeated_over_the_whole_sheet_is_refused():
    rows = row(cell("x", 'table:number-columns-repeated="16384"'), attributes='table:number-rows-repeated="1048576"')
    with pytest.raises(DocumentError, match="limit of 10,000,000 filled cells"):
        read(opendocument("spreadsheet", f"<table:table>{rows}</table:table>"), "ods")
