from io import BytesIO

import docx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from groundkit_core.errors import DocumentError
from tests.parsing.office.files import content, opendocument, read, saved, sealed, unzipped

PASSWORD = "sésame"


def locked_word():
    document, locked = docx.Document(), BytesIO()
    document.add_paragraph("Private")
    OOXMLFile(BytesIO(saved(document))).encrypt(PASSWORD, locked)
    return locked.getvalue(), "docx"


def locked_text():
    return sealed(unzipped(opendocument("text", "<text:p>Private</text:p>")), PASSWORD), "odt"


@pytest.mark.parametrize("make", [locked_word, locked_text])
def test_a_locked_file_needs_one_of_the_passwords(make):
    data, format = make()
    assert content(read(data, format, passwords=("wrong", PASSWORD))) == ["Private"]
    with pytest.raises(DocumentError, match="needs a password") as raised:
        read(data, format, passwords=("guess",))
    assert raised.value.lacks == "password"
    assert "guess" not in str(raised.value)
