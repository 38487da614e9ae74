import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.office import libreoffice
from tests.parsing.office.files import content, read, workbook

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
    command.write_text(f"#!/bin/sh\nsleep 60 &\necho $! > {tmp_path / 'pid'}\nwait\n")
    command.chmod(0o700)
    monkeypatch.setattr(libreoffice, "find_libreoffice", lambda: str(command))
    monkeypatch.setattr(libreoffice, "TIME_LIMIT", 1)
    with pytest.raises(DocumentError, match="limit of 1 seconds"):
        read(RTF, "rtf")
    pid = int((tmp_path / "pid").read_text())
    children = [process for process in psutil.process_iter() if process.pid == pid]
    _, alive = psutil.wait_procs(children, timeout=1)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@needs_libreoffice
def test_rtf_is_read_without_hidden_text_and_without_following_links(tmp_path):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    (tmp_path / "other.txt").write_text("other file")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        picture = f'INCLUDEPICTURE "http://127.0.0.1:{server.server_port}/a.png" \\\\d'
        fields = (picture, f'INCLUDETEXT "{(tmp_path / "other.txt").as_uri()}"')
        links = "".join(f"{{\\field{{\\*\\fldinst {field}}}{{\\fldrslt }}}}" for field in fields)
        document = read(RTF[:-1] + links.encode() + b"}", "rtf")
        server.shutdown()
    assert ([text for text in content(document) if text], requests) == (["Café open"], [])
    assert (document.format, document.date, document.notes) == ("rtf", None, ("1 hidden passage left out",))


@needs_libreoffice
def test_an_old_workbook_keeps_its_formats_and_its_hidden_sheet():
    def fill(book):
        book.add_worksheet("Rates").write(0, 0, 0.5, book.add_format({"num_format": "0.0%"}))
        hidden = book.add_worksheet("Keys")
        hidden.write(0, 0, "secret")
        hidden.hide()

    document = read(libreoffice.convert(workbook(fill), "xlsx", "xls"), "xls")
    assert (content(document), document.notes) == (["Rates", "50.0%"], ("1 hidden sheet left out",))
