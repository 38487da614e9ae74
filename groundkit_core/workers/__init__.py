"""Child processes that can be killed, so that a parser which hangs, crashes or leaks costs one document."""
