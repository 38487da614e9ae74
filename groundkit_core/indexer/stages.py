"""The stages after the skip gate."""

import enum


class Stage(enum.Flag):
    PARSE = enum.auto()
    CHUNK = enum.auto()
    EMBED = enum.auto()
    PUBLISH = enum.auto()
    ALL = PARSE | CHUNK | EMBED | PUBLISH
