"""The code location. It loads whole even where there is no collection and no settings file."""

from groundkit_dagster.factory import build_location

defs = build_location()
