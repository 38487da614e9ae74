"""The one flat model of all settings."""

from groundkit_core.settings.embedding import EmbeddingSettings
from groundkit_core.settings.gates import GateSettings
from groundkit_core.settings.orchestration import OrchestrationSettings
from groundkit_core.settings.parsing import ParsingSettings
from groundkit_core.settings.review_tools import ReviewToolSettings
from groundkit_core.settings.serving import ServingSettings
from groundkit_core.settings.sinks import SinkSettings
from groundkit_core.settings.sources import SourceSettings
from groundkit_core.settings.spending import SpendingSettings
from groundkit_core.settings.watching import WatchingSettings


class Settings(
    OrchestrationSettings,
    ServingSettings,
    WatchingSettings,
    SinkSettings,
    SpendingSettings,
    EmbeddingSettings,
    ReviewToolSettings,
    GateSettings,
    ParsingSettings,
    SourceSettings,
):
    """What groundkit reads, how, and with which model. Fields come in the reverse order of these groups."""

    def hold_below_in(self, source: str) -> float:
        own = self.sources[source].hold_below if source in self.sources else None
        return self.hold_below if own is None else own

    def vision_below_in(self, source: str) -> float | None:
        """None where no image may be sent."""
        if not (self.vision_model and source in self.sources and self.sources[source].vision):
            return None
        own = self.sources[source].vision_below
        return self.vision_below if own is None else own
