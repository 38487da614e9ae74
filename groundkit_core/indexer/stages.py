"""The stages after the skip gate."""

import enum


class Stage(enum.Flag):
    PARSE = enum.auto()
    VISION = enum.auto()
    CHUNK = enum.auto()
    EMBED = enum.auto()
    PUBLISH = enum.auto()
    ALL = PARSE | VISION | CHUNK | EMBED | PUBLISH
