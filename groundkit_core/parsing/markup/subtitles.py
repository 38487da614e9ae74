"""WebVTT and SubRip subtitles, as a transcript."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.markup.wrapping import join_lines
from groundkit_core.parsing.metadata import storable
from groundkit_core.parsing.options import ParseOptions

_PAUSE_SECONDS = 3
_PARAGRAPH_CHARACTERS = 600
"""A speaker's turn is parted at a pause, or at the first end of a sentence past this length."""

_TIME = r"((?:\d+:)?\d\d?:\d\d(?:[.,]\d+)?)"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*$", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_TAG = re.compile(r"<rt>[^<]*|</?(?:[biucv]|lang|ruby|rt|font)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)


class _Line(NamedTuple):
    speaker: str
    text: str
    start: float
    end: float


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """A paragraph for each turn, which starts with the speaker's name if there is one. Times are left out."""
    header, *cues = _TIMING.split(storable(decode(data)))
    if not cues and not header.lstrip().startswith("WEBVTT"):
        raise DocumentError("has no subtitle cues; if it is plain text, rename it to .txt")
    title = re.match(r"WEBVTT[ \t]+-[ \t]*(.+)", header)
    elements = tuple(map(_paragraph, _turns(_lines(cues))))
    return ParsedDocument(format, elements, title=title and title[1])


def _lines(cues: list[str]) -> Iterator[_Line]:
    shown: list[tuple[str, str]] = []
    for start, end, rest in zip(cues[::3], cues[1::3], cues[2::3], strict=True):
        payload = re.split(r"\n\n|\n[ \t]+\n(?=\S+\n\Z)", rest)[0]  # Notes and the next cue's name follow.
        _, *voices = ["", "", *_VOICE.split(payload)]
        lines = [
            (speaker.strip(), text)
            for speaker, speech in zip(voices[::2], voices[1::2], strict=True)
            for line in speech.split("\n")
            if (text := " ".join(html.unescape(_TAG.sub("", line)).split()))
        ]
        # Rolling captions start each cue with the last line of the one before.
        rolled = lines[:1] == shown[-1:] and (len(lines) > 1 or len(shown) > 1 or _seconds(end) - _seconds(start) < 0.1)
        yield from (_Line(speaker, text, _seconds(start), _seconds(end)) for speaker, text in lines[rolled:])
        shown = lines


def _seconds(time: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.replace(",", ".").split(":"))))


def _turns(lines: Iterator[_Line]) -> Iterator[list[_Line]]:
    turn: list[_Line] = []
    length = 0
    for line in lines:
        if turn:
            last = turn[-1]
            long = length > _PARAGRAPH_CHARACTERS and last.text.endswith(tuple(".?!。？！"))
            named = re.match(r"[A-Z][\w .'-]{0,40}: ", line.text)  # Meeting programs write the speaker this way.
            if long or named or line.speaker != last.speaker or line.start - last.end > _PAUSE_SECONDS:
                yield turn
                turn, length = [], 0
        turn.append(line)
        length += len(line.text)
    if turn:
        yield turn


def _paragraph(turn: list[_Line]) -> Element:
    text = join_lines(line.text for line in turn)
    return Element(Label.TEXT, f"{turn[0].speaker}: {text}" if turn[0].speaker else text)
