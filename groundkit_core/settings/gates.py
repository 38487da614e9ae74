"""What is held, what goes to the vision model, and what people are asked to review."""

from pydantic import Field

from groundkit_core.settings.fields import Share, Strict, Url


class GateSettings(Strict):
    hold_below: Share = Field(0.5, description="A page that scores less is held. 0.5 is where POOR ends.")

    vision_model: str | None = Field(None, description="A model that reads images, such as `gpt-4.1-mini`. Unset: off.")
    vision_base_url: Url = Field(None, description="The vision model's API, if it is not at `base_url`.")
    vision_below: Share = Field(0.8, description="A page with a lower OCR score goes to the vision model.")
    vision_calls: int = Field(200, ge=0, description="The most vision calls in one run.")
    vision_concurrency: int = Field(4, ge=1, description="Vision calls in flight.")
    vision_timeout: float = Field(180, gt=0, description="Seconds to wait for the vision model's reply.")

    review_limit: int = Field(500, ge=1, description="The most items in the review queue.")
    review_sample: int = Field(10, ge=0, description="Chunks that passed, drawn at random for review.")
