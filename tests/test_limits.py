"""Files that are too much, or that point outside themselves. docs/limits.md states the limits."""

import re
import stat
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import msgspec
import psutil
import pytest

from benchmarks import limits
from groundkit_core import Indexer
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.office.libreoffice import find_libreoffice
from groundkit_core.sources.origin import blaming_the_document
from tests.indexer.served import exported
from tests.parsing.containers.packing import tarred, zipped
from tests.parsing.office.files import read, unzipped
from tests.parsing.test_fuzz import XML_BASED
from tests.writing import eventually, is_gone, write

COSTLY = {"count.tar.gz", "size.bz2", "size.xz", "part.xlsx"}
"""Left to the benchmark. Each has a twin here."""


def test_just_past_each_default_limit_comes_a_refusal_that_names_it_under_a_cap_on_memory(docs):
    names = limits.FILES.keys() - COSTLY
    for name in names:
        limits.make(docs / name)
    write(docs, {"sound.tar.gz": tarred({"a.md": b"Text."})})
    said, _ = limits.capped([*limits.parsing(docs, "out"), "--set=workers=1"])
    reasons = dict(re.findall(r"(?m)^failed: ([^:!]+)\S* (.*)", said))
    assert reasons.keys() == names, said
    assert {name: reasons[name] for name in names if limits.FILES[name][0] not in reasons[name]} == {}
    assert [file.read_text() for file in Path("out").rglob("a.md.md")] == ["Text.\n"]


def test_the_page_of_limits_has_every_number_that_is_tried():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text().replace(",", "")
    numbers = {re.search(r"\d+", words.replace(",", ""))[0] for words, _ in (limits.FILES | limits.STAND_INS).values()}
    assert numbers - set(re.findall(r"\d+", page)) == set()


def test_a_file_that_exhausts_a_cap_on_memory_is_not_called_damaged():
    with pytest.raises(DocumentError, match="ran out of memory"), blaming_the_document("csv"):
        bytes(1 << 60)


def declaring(xml, declaration, encoding):
    """With an entity in place of the word `Marker`."""
    text = re.sub(r"<\?xml.*?\?>", "", xml.decode()).replace("Marker", "&e;")
    prologue = f'<?xml version="1.0" encoding="{encoding}"?>'
    return (prologue + declaration + text).encode(encoding) if "&e;" in text else xml


@pytest.mark.parametrize("format", XML_BASED)
def test_no_entity_is_expanded(format, tmp_path):
    write(tmp_path, {"other.txt": "Wombat", "other.dtd": '<!ENTITY e "Wombat">'})
    laughs = "".join(f'<!ENTITY l{n + 1} "{f"&l{n};" * 10}">' for n in range(9))
    doctypes = [
        '<!DOCTYPE d [<!ENTITY w "Wom"><!ENTITY e "&w;bat">]>',
        f'<!DOCTYPE d [<!ENTITY e SYSTEM "{tmp_path.as_uri()}/other.txt">]>',
        f'<!DOCTYPE d SYSTEM "{tmp_path.as_uri()}/other.dtd">',
        f'<!DOCTYPE d [<!ENTITY % p SYSTEM "{tmp_path.as_uri()}/other.dtd">%p;]>',
        f'<!DOCTYPE d [<!ENTITY w "Wom"><!ENTITY l0 "&w;bat">{laughs}<!ENTITY e "&l9;">]>',
    ]
    sound = XML_BASED[format]()
    assert b"Marker" in msgspec.json.encode(read(sound, format))
    for doctype in doctypes:
        for disguise in ((doctype, "utf-8"), (f"<!--{' ' * 5000}-->{doctype}", "utf-8"), (doctype, "utf-16")):
            if sound.startswith(b"PK"):
                parts = unzipped(sound).items()
                data = zipped({name: declaring(xml, *disguise) if b"Marker" in xml else xml for name, xml in parts})
            else:
                data = declaring(sound, *disguise)
            try:
                outcome = msgspec.json.encode(read(data, format)).decode()
            except DocumentError as refusal:
                outcome = str(refusal)
            assert "Wombat" not in outcome, (doctype, disguise[1])


def test_no_member_of_an_archive_reaches_outside_it(api, workdir, groundkit):
    secret = write(workdir, {"secret.md": "A wombat."}) / "secret.md"
    names = [
        "../up.md",
        "../../../far.md",
        f"{workdir}/rooted.md",
        "a/../../b.md",
        "..\\..\\c.md",
        "link/d.md",
        "e!/../..",
    ]
    members = {name: f"Text number {number}.".encode() for number, name in enumerate(names)}
    link = zipfile.ZipInfo("soft.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    links = {"link": str(workdir), "soft.md": str(secret)}
    docs = write(
        workdir / "in/docs", {"a.zip": zipped(members | {link: bytes(secret)}), "b.tgz": tarred(members, links)}
    )
    with tarfile.open(docs / "c.tar", "w") as archive:
        entry = tarfile.TarInfo("hard.md")
        entry.type, entry.linkname = tarfile.LNKTYPE, str(secret)
        archive.addfile(entry)
    before = set(workdir.rglob("*"))
    Indexer("in/kept").sync(docs)
    groundkit("parse", docs, "--out", "in/out")
    assert {path.relative_to(workdir).parts[:2] for path in set(workdir.rglob("*")) - before} == {
        ("in", "kept"),
        ("in", "out"),
    }
    chunks = exported("in/kept")
    assert sorted(chunk.text.encode() for chunk in chunks) == sorted([*members.values()] * 2)
    assert [chunk.source for chunk in chunks if not re.fullmatch(r"\w\.\w+!(/\w[\w. -]*)+", chunk.source)] == []
    assert not any("wombat" in file.read_text() for file in workdir.glob("in/out/**/*.md") if file.is_file())


@pytest.mark.skipif(not find_libreoffice(), reason="LibreOffice is not installed")
def test_libreoffice_does_not_outlive_a_killed_parser(tmp_path, monkeypatch):
    """Left alone, it would take minutes over this file."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (file := tmp_path / "long.rtf").write_bytes(rb"{\rtf1 %s}" % (rb"\trowd\cellx900 a\cell\row " * 10**6))
    script = """import sys; from groundkit_core.parsing.office.libreoffice import convert
convert(open(sys.argv[1], "rb").read(), "rtf", "docx")"""
    with subprocess.Popen([sys.executable, "-P", "-c", script, file]) as parser:
        try:
            family = eventually(lambda: converting(psutil.Process(parser.pid)))
        finally:
            parser.kill()
    try:
        eventually(lambda: all(is_gone(process.pid) for process in family), 60)
    finally:
        for process in family:
            if not is_gone(process.pid):
                process.kill()


def converting(parser):
    """Its descendants, once one of them is at work."""
    try:
        family = parser.children(recursive=True)
        return any(process.cpu_times().user > 1.5 for process in family) and family
    except psutil.NoSuchProcess:
        return None
