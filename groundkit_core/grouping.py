"""Cutting a run of things into groups of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def bounded(items: Iterable[T], size_of: Callable[[T], int], most_size: int, most_items: int = 0) -> Iterator[list[T]]:
    """In order. An item that is too large by itself makes a group of one."""
    group: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if group and (len(group) == most_items or total + size > most_size):
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group
