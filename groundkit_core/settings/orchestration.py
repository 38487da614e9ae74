"""What only Dagster reads."""

from pydantic import Field

from groundkit_core.settings.fields import Share, Strict


class OrchestrationSettings(Strict):
    max_held_share: Share = Field(1, description="Dagster's confidence check blocks a batch with more pages held.")
