import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.markup.reading import grid, read, shapes, texts


def test_data_keeps_key_paths_and_attributes():
    source = '<shop xmlns="urn:x"><item id="1"><price in="EUR">3</price></item><item id="2">R&D&nbsp;kit</item></shop>'
    assert texts(read(source, "xml")) == [
        "item.id: 1\nitem.price: 3\nitem.price.in: EUR",
        "item: R&D\xa0kit\nitem.id: 2",
    ]


def test_prose_keeps_its_structure():
    source = """<book><info><title>Manual</title><date>2020-01-05</date></info><chapter><title>One</title>
    <para>Use <command>ls</command> now.</para><section><title>Deep</title><table><title>Sizes</title>
    <tgroup><tbody><row><entry>a</entry><entry>1</entry></row></tbody></tgroup></table></section></chapter></book>"""
    document = read(source, "xml")
    assert (document.title, document.date) == ("Manual", "2020-01-05")
    assert shapes(document)[2:-1] == [
        ("section_header", 1, "One"),
        ("text", 0, "Use ls now."),
        ("section_header", 2, "Deep"),
        ("caption", 0, "Sizes"),
    ]
    assert grid(document.elements[-1]) == [["a", "1"]]


@pytest.mark.parametrize("format", ["xml", "jats"])
def test_entities_are_not_expanded(format, tmp_path):
    (tmp_path / "other").write_text("outside")
    source = f"""<!DOCTYPE article [<!ENTITY a "inside"><!ENTITY b SYSTEM "{(tmp_path / "other").as_uri()}">]>
    <article><front/><body><p>Text &a; &b;</p></body></article>"""
    assert texts(read(source, format)) == ["Text &a; &b;"]


def test_broken_xml_names_the_line():
    with pytest.raises(DocumentError, match="line 2"):
        read("<a>\n<b></a>", "xml")


def test_a_journal_article():
    source = """<article xmlns:xlink="http://www.w3.org/1999/xlink"><front><article-meta>
    <title-group><article-title>On <italic>mice</italic></article-title></title-group>
    <pub-date><year>2020</year></pub-date><pub-date><day>3</day><month>6</month><year>2020</year></pub-date>
    </article-meta><notes><p>The authors have no competing interests.</p></notes></front>
    <body><sec><title>Methods</title><p>We used 10<sup>6</sup> cells for each of the trials.</p></sec></body>
    </article>"""
    document = read(source, "jats")
    assert (document.title, document.date) == ("On mice", "2020-06-03")
    assert texts(document)[1:] == [
        "Methods",
        "We used 10⁶ cells for each of the trials.",
        "The authors have no competing interests.",
    ]
