import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.containers.packing import zipped
from tests.parsing.markup.reading import grid, read, shapes, texts

PAGE = """<!doctype html><title>Roof repairs | Acme</title><style>.gone {display: none}</style>
<meta property="article:published_time" content="2024-03-15T10:00:00Z">
<header><a href="/">Acme</a> We build things</header><nav>Home</nav><div class="cookie-banner">We use cookies</div>
<main><p>Before the heading.</p><h1>Roof repairs<a href="#top">¶</a></h1><script>track()</script>
<p hidden>Draft</p><p class="gone">Old</p><aside>A tip.</aside><p>The roof leaks.</p>
<div class="share"><a href="/x">Share</a></div></main><aside>Popular posts</aside><footer>© Acme</footer>"""


def test_only_the_content_of_a_page_is_read():
    document = read(PAGE, "html")
    assert texts(document) == ["Before the heading.", "Roof repairs", "A tip.", "The roof leaks."]
    assert (document.title, document.date) == ("Roof repairs", "2024-03-15")
    assert [note.split(" of ")[1] for note in document.notes] == [
        "hidden text left out",
        "navigation and other boilerplate left out",
    ]


def test_hidden_text_is_read_on_request():
    assert {"Draft", "Old"} <= set(texts(read(PAGE, "html", include_hidden=True)))


@pytest.mark.parametrize(
    "body",
    [
        '<p>Other</p><div class="menu">Kept</div>',
        '<p>Other</p><section id="cookies">Kept</section>',
        '<p>Other</p><div role="tabpanel" hidden>Kept</div>',
        "<p>Other</p><h3><button>Kept</button></h3>",
        "<p>Other</p><article><footer>Kept</footer></article>",
        '<style>@media print {.a {display: none}}</style><p class="a">Kept</p>',
        '<body style="display:none"><form>Kept</form></body>',
        "<html><body><p>Other</p></body></html><p>Kept</p>",
        '<script src="a.js"/><p>Kept</p>',
        "<table>Kept<tr><td>a<td>b</table>",
        "<nav>Kept</nav>",
        "<font>" * 500 + "Kept",
    ],
    ids=lambda body: body[:50],
)
def test_content_that_looks_like_boilerplate_or_is_misplaced(body):
    assert "Kept" in texts(read(body, "html"))


def test_structure():
    source = """<h2>A<br>B</h2><p>un<b>believ</b>able 10<sup>6</sup></p>one<br><br>two
    <ol start=3><li><p>x</p><pre>a\n  b</pre><ul><li>y</ul><li>z</ol><dl><dt>term<dd>meaning</dl>
    <figure><img alt="A cat"><figcaption>Figure 1</figcaption></figure>"""
    assert shapes(read(source, "html")) == [
        ("section_header", 1, "A B"),
        ("text", 0, "unbelievable 10⁶"),
        ("text", 0, "one"),
        ("text", 0, "two"),
        ("list_item", 0, "3. x"),
        ("code", 0, "a\n  b"),
        ("list_item", 1, "y"),
        ("list_item", 0, "4. z"),
        ("list_item", 0, "term"),
        ("list_item", 1, "meaning"),
        ("picture", 0, "A cat"),
        ("caption", 0, "Figure 1"),
    ]


def test_merged_cells():
    source = "<table><caption>Sales</caption><tr><th rowspan=2>Area<th colspan=99>Year<tr><th>23<th>24"
    caption, table = read(source + "<tr><th>North<td>1<td>2</table>", "html").elements
    assert (caption.label, grid(table)) == ("caption", [["Area", "Year"], ["23", "24"], ["North", "1", "2"]])
    assert [(cell.column, cell.row_span, cell.header) for cell in table.cells[:5]] == [
        (0, 2, True),
        (1, 1, True),
        (1, 1, True),
        (2, 1, True),
        (0, 1, False),
    ]


def test_a_layout_table_is_read_as_prose():
    document = read("<table><tr><td><h1>News</h1><p>Words.</p><td>Aside</table>", "html")
    assert texts(document) == ["News", "Words.", "Aside"]


@pytest.mark.parametrize("opening", ["<div>", "<ul><li>", "<table><tr><th>a<td>"])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(opening):
    assert read(opening * (190 // opening.count("<")) + "deep", "html").elements
    for depth in (300, 5000):
        with pytest.raises(DocumentError, match="limit of 200"):
            read(opening * depth + "deep", "html")


def book(**extra):
    package = """<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
    <metadata><dc:title>Tales</dc:title><dc:date>1999-05</dc:date></metadata>
    <manifest><item id="a" href="a%20a.xhtml"/><item id="b" href="b.xhtml"/><item id="c" href="lost.xhtml"/></manifest>
    <spine><itemref idref="b"/><itemref idref="a"/><itemref idref="c"/></spine></package>"""
    files = {
        "META-INF/container.xml": b'<container><rootfile full-path="text/book.opf"/></container>',
        "text/book.opf": package.encode(),
        "text/a a.xhtml": b'<title/><h1>Two</h1><p>The<span epub:type="pagebreak">7</span> end.</p>',
        "text/b.xhtml": b"<nav>Contents</nav><h1>One</h1>",
    }
    return zipped(files | {f"META-INF/{name}.xml": data for name, data in extra.items()})


def test_a_book_is_read_in_the_order_of_its_spine():
    document = read(book(), "epub")
    assert (document.title, document.date, texts(document)) == ("Tales", "1999-05", ["One", "Two", "The end."])
    assert "missing" in document.notes[0]


def test_a_book_with_drm_is_refused():
    with pytest.raises(DocumentError, match="DRM"):
        read(book(encryption=b'<encryption><CipherReference URI="text/b.xhtml"/></encryption>'), "epub")


def test_text_between_many_hidden_parts_keeps_its_order():
    page = "<p><i hidden>x</i>a <i hidden>x</i>b <b>c </b><i hidden>x</i>d <i hidden>x</i><i hidden>x</i>e</p>"
    assert texts(read(page, "html")) == ["a b c d e"]
