import pytest

from groundkit_core.errors import DocumentError
from tests.parsing.markup.reading import read, texts


def test_cues_are_joined_into_turns():
    source = """WEBVTT

NOTE not spoken

first
00:01.000 --> 00:02.000 align:left
<v Ann>We should <i>start</i>

second
00:02.000 --> 00:03.000
<v Ann>with R&amp;D.</v>

00:03.000 --> 00:04.000
<v.loud Bob>Yes.
"""
    assert texts(read(source, "vtt")) == ["Ann: We should start with R&D.", "Bob: Yes."]


def test_subrip_is_parted_at_pauses():
    source = "1\n00:00:01,000 --> 00:00:02,000\nNo.\n\n2\n00:00:09,000 --> 00:00:10,000\nNo.\n"
    assert texts(read(source, "vtt")) == ["No.", "No."]


def test_rolling_captions_are_read_once():
    cues = ["one", "one\ntwo", "two\nthree"]
    source = "WEBVTT\n" + "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    assert texts(read(source, "vtt")) == ["one two three"]


def test_text_without_cues_is_refused():
    with pytest.raises(DocumentError, match="no subtitle cues"):
        read("Some words", "vtt")
