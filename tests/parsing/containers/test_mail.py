import struct
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path

import pytest
from compressed_rtf import compress
from oxmsg.storage import Storage, Stream
from PIL import Image

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.containers import mail as mail_reader
from groundkit_core.parsing.containers import outlook, unpack
from groundkit_core.parsing.options import ParseOptions
from tests.parsing.markup.reading import read, texts

OUTLOOK_SAMPLE = Path(__file__).parents[4] / "shared/corpora/formats/docs/email/msg_with_attachment.msg"


def mail(subject="Café budget", body="Plain body."):
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = subject, "Zoë <z@example.org>", "b@example.org"
    message["Date"] = "Fri, 15 Mar 2024 23:30:00 -0800"
    message.set_content(body)
    return message


def members(data, format="eml"):
    return {member.path: member for member in unpack(data, format, ParseOptions())}


def picture(width, height):
    buffer = BytesIO()
    Image.new("1", (width, height)).save(buffer, "PNG")
    return buffer.getvalue()


def test_headers_and_one_body():
    message = mail()
    message.add_alternative('<div style="display:none">Teaser</div><p>Rich <b>body</b>.</p>', subtype="html")
    message.add_attachment(b"a,b", "text", "csv", filename="d/übersicht.csv")
    document = read(message.as_bytes(), "eml")
    assert (document.title, document.date) == ("Café budget", "2024-03-15")
    assert texts(document)[1:] == [
        "From: Zoë <z@example.org>\nTo: b@example.org\nDate: Fri, 15 Mar 2024 23:30:00 -0800",
        "Rich body.",
        "Attachments: d-übersicht.csv",
    ]


def test_an_attached_mail_is_a_member_and_not_part_of_the_body():
    inner = mail("Earlier", "Inner body.")
    inner.add_attachment("Notes.", filename="notes.txt")
    outer = mail()
    outer.add_attachment(inner)
    found = members(outer.as_bytes())
    assert list(found) == ["Earlier.eml", "Earlier.eml!/notes.txt"]
    assert "Inner body." in texts(read(found["Earlier.eml"].data, "eml"))
    assert "Inner body." not in texts(read(outer.as_bytes(), "eml"))


def test_logos_are_left_out_but_screenshots_and_attached_pictures_are_not():
    message = mail()
    message.set_content('<p>See <img src="cid:logo"><img src="cid:shot"></p>', subtype="html")
    message.add_related(picture(200, 60), "image", "png", cid="<logo>", filename="logo.png")
    message.add_related(picture(1200, 800), "image", "png", cid="<shot>", filename="shot.png")
    message.add_attachment(picture(200, 60), "image", "png", filename="small.png")
    assert list(members(message.as_bytes())) == ["shot.png", "small.png"]
    assert "1 inline logos" in read(message.as_bytes(), "eml").notes[0]


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "no-such-charset"])
def test_a_wrong_character_set_is_survived(charset):
    text = "Le café est fermé – à bientôt"
    raw = f"Subject: {text}\nContent-Type: text/plain; charset={charset}\n\n{text}".encode("cp1252")
    assert texts(read(raw, "eml")) == [text, text]


def test_flowed_text_is_unwrapped():
    raw = "Subject: a\nContent-Type: text/plain; format=flowed\n\nOne \ntwo.\n-- \nAnn"
    assert texts(read(raw, "eml"))[1] == "One two.\n--\nAnn"


@pytest.mark.parametrize(
    ("raw", "format", "reason"),
    [
        ("just words", "eml", "no headers"),
        ("Content-Type: application/pkcs7-mime\n\nAAAA", "eml", "encrypted"),
        ("".join(f"Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n" for n in range(99)), "eml", "limit of"),
        ("junk" * 500, "msg", "damaged"),
    ],
    ids=["headless", "encrypted", "deep", "junk"],
)
def test_unreadable_mail(raw, format, reason):
    with pytest.raises(DocumentError, match=reason):
        read(raw, format)


@pytest.mark.skipif(not OUTLOOK_SAMPLE.exists(), reason="needs the shared corpora")
def test_an_outlook_file():
    data = OUTLOOK_SAMPLE.read_bytes()
    document = read(data, "msg")
    assert (document.title, document.date) == ("Email with Attachment", "2026-05-20")
    assert list(members(data, "msg")) == ["test.txt", "report.pdf"]


def storage(path, header_size, properties, *storages):
    """A folder of an Outlook file, as its library loads it. No library at hand writes the file itself."""
    table, streams = bytes(header_size), []
    for identifier, value in properties.items():
        kind, data = (0x001F, value.encode("utf-16-le")) if isinstance(value, str) else (0x0102, value)
        table += struct.pack("<HH12x", kind, identifier)
        streams.append(Stream(f"{path}/__substg1.0_{identifier:04X}{kind:04X}", data))
    return Storage(path, (Stream(f"{path}/__properties_version1.0", table), *streams), storages)


def test_a_mail_attached_in_outlook_becomes_the_same_member_each_time():
    folder = "__attach_version1.0_#00000000"
    attached = storage(f"{folder}/__substg1.0_3701000D/{folder}", 8, {0x3707: "a.txt", 0x3701: b"words"})
    properties = {0x0037: "Inner", 0x1009: compress(rb"{\rtf1 Only rich text.}")}
    inner = storage(f"{folder}/__substg1.0_3701000D", 24, properties, attached)
    root = storage("", 32, {0x0037: "Outer", 0x1000: "Body."}, storage(folder, 8, {}, inner))
    first, second = (members(outlook._mail(root, 32, mail_reader._POLICY).as_bytes()) for _ in range(2))
    assert first == second
    assert first["Inner.eml!/a.txt"].data == b"words"
    assert "Only rich text." in texts(read(first["Inner.eml"].data, "eml"))
