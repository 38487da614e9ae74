import hashlib
import zlib
from base64 import b64encode
from io import BytesIO

import docx
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from msoffcrypto.format.ooxml import OOXMLFile

from groundkit_core.errors import DocumentError
from tests.parsing.office.files import content, opendocument, read, saved, unzipped, zipped

PASSWORD = "sésame"


def locked_word():
    document, locked = docx.Document(), BytesIO()
    document.add_paragraph("Private")
    OOXMLFile(BytesIO(saved(document))).encrypt(PASSWORD, locked)
    return locked.getvalue(), "docx"


def locked_text():
    salt = bytes(range(16))
    key = hashlib.pbkdf2_hmac("sha1", hashlib.sha256(PASSWORD.encode()).digest(), salt, 1000, 32)
    packed = zlib.compress(unzipped(opendocument("text", "<text:p>Private</text:p>"))["content.xml"], wbits=-15)
    sealed = Cipher(algorithms.AES(key), modes.CBC(salt)).encryptor().update(packed + bytes(16))
    manifest = f"""<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">
        <m:file-entry m:full-path="content.xml"><m:encryption-data>
        <m:algorithm m:algorithm-name="xmlenc#aes256-cbc" m:initialisation-vector="{b64encode(salt).decode()}"/>
        <m:key-derivation m:iteration-count="1000" m:salt="{b64encode(salt).decode()}"/>
        </m:encryption-data></m:file-entry></m:manifest>"""
    return zipped({"content.xml": sealed, "META-INF/manifest.xml": manifest}), "odt"


@pytest.mark.parametrize("make", [locked_word, locked_text])
def test_a_locked_file_needs_one_of_the_passwords(make):
    data, format = make()
    assert content(read(data, format, passwords=("wrong", PASSWORD))) == ["Private"]
    with pytest.raises(DocumentError, match="needs a password") as raised:
        read(data, format, passwords=("guess",))
    assert raised.value.lacks == "password"
    assert "guess" not in str(raised.value)
