"""The inspector: the pages of `groundkit serve` for people, and the overview as a file."""
