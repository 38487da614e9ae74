import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.markup.reading import grid, read, shapes, texts

SOURCE = """\
Guide
=====

:Date: 2024-03-05

See :func:`~os.open`, :ref:`the notes <notes>` and |name|.

.. |name| replace:: *this*
.. a comment

Setup
-----

.. note:: Be careful.

.. code-block:: python
   :linenos:

   run()

.. py:function:: spam(eggs)

   Does spam.

===  ===
A    B
===  ===
1    2
===  ===
"""


def test_sphinx_directives_and_roles_keep_their_text():
    document = read(SOURCE, "rst")
    assert (document.title, document.date) == ("Guide", "2024-03-05")
    assert shapes(document)[2:-1] == [
        ("text", 0, "See os.open, the notes and this."),
        ("section_header", 1, "Setup"),
        ("text", 0, "Note: Be careful."),
        ("code", 0, "run()"),
        ("text", 0, "spam(eggs)"),
        ("text", 0, "Does spam."),
    ]
    assert grid(document.elements[-1]) == [["A", "B"], ["1", "2"]]


@pytest.mark.parametrize("directive", ["include:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"])
def test_no_other_file_is_read(directive, tmp_path):
    (tmp_path / "other").write_text("sentinel")
    document = read(f"Words\n\n.. {directive.format(tmp_path / 'other')}\n", "rst")
    assert texts(document)[0] == "Words"
    assert "sentinel" not in str(document)


def test_a_malformed_table_keeps_its_text():
    assert "the cells" in texts(read("===  ===\nthe cells\n==  ====\n", "rst"))[0]


def test_limits():
    with pytest.raises(DocumentError, match="limit of 10,000"):
        read("a " * 10_000, "rst")
    with pytest.raises(DocumentError, match="nests past the limit"):
        read("".join(f"{' ' * depth}a\n\n" for depth in range(400)), "rst")
