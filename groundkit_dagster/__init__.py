"""Dagster assets, checks, jobs, sensors and schedules. They decide when things run; `groundkit_core` does the work."""

from groundkit_dagster.factory import build_definitions

__all__ = ["build_definitions"]
