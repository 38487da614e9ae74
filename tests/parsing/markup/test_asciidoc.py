import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.markup.reading import read, shapes

SOURCE = """\
= Guide
:revdate: 2024-03-05
:product: Widget

// a comment
The {product} is *good*, see <<use,its use>>.

////
a long comment
////

== Use

* press kbd:[F1] and
then `wait`
** *now*

image::cat.png[A cat,200]

----
// kept {product}
----

include::other.adoc[]
"""


def test_comments_attributes_and_inline_marks_are_resolved():
    document = read(SOURCE, "asciidoc")
    assert shapes(document) == [
        ("title", 0, "Guide"),
        ("text", 0, "The Widget is good, see its use."),
        ("section_header", 1, "Use"),
        ("list_item", 0, "press F1 and then wait"),
        ("list_item", 1, "now"),
        ("picture", 0, "A cat"),
        ("code", 0, "// kept {product}"),
    ]
    assert (document.date, document.notes) == ("2024-03-05", ("1 include not followed",))


def test_attributes_cannot_grow_without_bound():
    with pytest.raises(DocumentError, match="past the limit"):
        read(":a: x\n" + ":a: {a}{a}\n" * 40, "asciidoc")
