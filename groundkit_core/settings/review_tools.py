"""The servers that reviewers work in."""

from groundkit_core.settings.fields import Strict


class ReviewToolSettings(Strict):
    pass
