"""What may be embedded: the verdict on each page, and what vision and reviewers have changed.

Everything here is a function of its arguments, so child processes can run it.
"""
