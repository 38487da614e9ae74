"""What may be spent."""

from pydantic import Field

from groundkit_core.settings.fields import Dollars, Strict


class SpendingSettings(Strict):
    run_budget: Dollars | None = Field(None, description="Dollars after which a run pays for nothing more.")
    day_budget: Dollars | None = Field(None, description="The same for all runs on the collection in one UTC day.")
    vision_input_price: Dollars | None = Field(None, description="Dollars for a million tokens sent to vision.")
    vision_output_price: Dollars | None = Field(None, description="Dollars for a million tokens that it writes.")
