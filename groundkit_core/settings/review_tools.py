"""The servers that reviewers work in."""

from pydantic import Field

from groundkit_core.settings.fields import Strict, Url


class ReviewToolSettings(Strict):
    label_studio_url: Url = Field(
        None, description="The Label Studio that `review push` sends pages to. Its key is `LABEL_STUDIO_API_KEY`."
    )
    argilla_url: Url = Field(
        None, description="The Argilla that `review push` sends text and questions to. Its key is `ARGILLA_API_KEY`."
    )
    argilla_workspace: str | None = Field(None, description="Where its datasets are made. By default, the key's first.")
