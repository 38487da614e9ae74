"""Dagster assets, checks, jobs and a sensor. They decide when things run; `groundkit_core` does the work."""
