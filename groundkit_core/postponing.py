"""Postponing the parts of two libraries that they import at once and groundkit seldom or never uses.

LanceDB builds a client for remote catalogues, and OpenAI's client the types of every endpoint. That is most of the time
of a small change or a search. Only a process that is groundkit's own calls `install`; adr/0009 has the measurements.
"""

import importlib
import sys
import threading
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_POSTPONED = {"lancedb": "lance_namespace_urllib3_client", "openai": "openai.types"}
_UNWANTED = "pandas"
"""Arrow imports it, if it can, to see whether a constant is one of its types. It tries again when it is needed."""
_CHECKER = "overrides"
"""Before Python 3.12, LanceDB has it check the signature of each of its methods. From then on it uses no checks."""


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _StandIn(type):
    """A class that is imported when it is first called or tested against. Until then it serves in annotations."""

    def _real(cls) -> Any:
        return getattr(importlib.import_module(cls.__module__), cls.__name__)

    def __call__(cls, *arguments: object, **keywords: object) -> Any:
        return cls._real()(*arguments, **keywords)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls._real())

    def __getitem__(cls, parameters: object) -> type:
        return cls


class _Placeholder(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return _StandIn(name, (), {"__module__": self.__name__})


class _PlaceholderLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Placeholder(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == _CHECKER:
            vars(module).update(override=lambda method: method, EnforceOverrides=type("EnforceOverrides", (), {}))


class _Importing(threading.local):
    postponed: str | None = None


_importing = _Importing()


class _LibraryLoader(SourceFileLoader):
    """The placeholders exist only while the library is being imported."""

    def exec_module(self, module: ModuleType) -> None:
        outer, _importing.postponed = _importing.postponed, _POSTPONED[self.name]
        try:
            super().exec_module(module)
        finally:
            for name, loaded in sys.modules.copy().items():
                if _is_postponed(name) and isinstance(loaded, _Placeholder):
                    del sys.modules[name]
            _importing.postponed = outer


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in _POSTPONED and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _LibraryLoader(name, spec.origin)
            return spec
        if _importing.postponed and name == _UNWANTED:
            raise ModuleNotFoundError(name=name)
        return ModuleSpec(name, _PlaceholderLoader(), is_package=True) if _is_postponed(name) else None


def _is_postponed(module: str) -> bool:
    package = _importing.postponed
    return package is not None and (module == _CHECKER or f"{module}.".startswith(f"{package}."))
