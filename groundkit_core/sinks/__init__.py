"""Sinks: projections of the manifest that can be searched, and rebuilt without paying for anything."""
