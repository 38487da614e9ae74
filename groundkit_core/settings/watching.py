"""Alarms, traces and logs."""

from groundkit_core.settings.fields import Strict


class WatchingSettings(Strict):
    pass
