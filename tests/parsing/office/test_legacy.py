import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from PIL import Image

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.office import libreoffice
from tests.parsing.office.files import content, read, saved, workbook
from tests.writing import eventually, is_gone

RTF = rb"{\rtf1\ansi Caf\'e9{\v  secret} open\par}"
needs_libreoffice = pytest.mark.skipif(not libreoffice.find_libreoffice(), reason="LibreOffice is not installed")


def test_without_libreoffice_the_reason_says_what_to_install(monkeypatch):
    monkeypatch.setattr(libreoffice, "find_libreoffice", lambda: None)
    with pytest.raises(DocumentError, match="apt install libreoffice") as raised:
        read(RTF, "rtf")
    assert raised.value.lacks == "libreoffice"


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_conversion_that_hangs_is_killed_with_its_children(monkeypatch, tmp_path):
    command = tmp_path / "soffice"
    command.write_text(f"#!/bin/sh\nsleep 600 &\necho $! > {tmp_path / 'pid'}\nwait\n")
    command.chmod(0o700)
    monkeypatch.setattr(libreoffice, "find_libreoffice", lambda: str(command))
    monkeypatch.setattr(libreoffice, "TIME_LIMIT", 3)
    with pytest.raises(DocumentError, match="limit of 3 seconds"):
        read(RTF, "rtf")
    eventually(lambda: is_gone(int((tmp_path / "pid").read_text())))


@needs_libreoffice
def test_rtf_is_read_without_hidden_text_or_included_files(tmp_path):
    (tmp_path / "other.txt").write_text("other file")
    field = f'{{\\field{{\\*\\fldinst INCLUDETEXT "{(tmp_path / "other.txt").as_uri()}"}}{{\\fldrslt }}}}'
    document = read(RTF[:-1] + field.encode() + b"}", "rtf")
    assert content(document) == ["Café open"]
    assert (document.format, document.date, document.notes) == ("rtf", None, ("1 hidden passage left out",))


@needs_libreoffice
def test_the_server_of_a_linked_picture_is_never_contacted():
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.png"
        source, image = docx.Document(), BytesIO()
        Image.new("RGB", (9, 9)).save(image, "PNG")
        source.add_paragraph("Text")
        (picture,) = source.add_picture(image)._inline.xpath(".//a:blip")
        picture.embed, picture.link = None, source.part.relate_to(address, RELATIONSHIP_TYPE.IMAGE, is_external=True)
        old = libreoffice.convert(saved(source), "docx", "doc")
        document = read(old, "doc")
        server.shutdown()
    assert address.encode() in old or address.encode("utf-16-le") in old
    assert (content(document)[0], requests) == ("Text", [])


@needs_libreoffice
def test_an_old_workbook_keeps_its_formats_and_its_hidden_sheet():
    def fill(book):
        book.add_worksheet("Rates").write(0, 0, 0.5, book.add_format({"num_format": "0.0%"}))
        hidden = book.add_worksheet("Keys")
        hidden.write(0, 0, "secret")
        hidden.hide()

    document = read(libreoffice.convert(workbook(fill), "xlsx", "xls"), "xls")
    assert (content(document), document.notes) == (["Rates", "50.0%"], ("1 hidden sheet left out",))
