"""The vision model, called through the OpenAI client with structured output."""

import base64
import io
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from groundkit_core.fingerprint import fingerprint
from groundkit_core.gates.amendments import Kind
from groundkit_core.hosted import OPENAI_URL, HostedApi, InputRejectedError, TryAgainError
from groundkit_core.settings import Settings
from groundkit_core.vision.prompts import PROMPTS

if TYPE_CHECKING:
    import openai

MOST_OUTPUT_TOKENS = 8192
_UNFINISHED = {
    "length": "the vision model's reply was cut off",
    "content_filter": "the vision model's reply was filtered",
}


@dataclass(frozen=True, slots=True)
class Reply:
    """As it was paid for, before any check."""

    content: str | None
    problem: str | None
    input_tokens: int = 0
    output_tokens: int = 0


class VisionModel:
    """Safe to call from several threads."""

    def __init__(self, settings: Settings) -> None:
        self.name, url = str(settings.vision_model), settings.vision_base_url or settings.base_url or OPENAI_URL
        # The embedder's key is never sent to another server than the embedder's.
        is_shared = url == (settings.base_url or OPENAI_URL)
        variable = "OPENAI_API_KEY" if is_shared else "VISION_API_KEY"
        self._api = HostedApi(url, self.name, settings.embed_retries, settings.vision_timeout, variable)

    def key(self, kind: Kind, image_digest: str) -> str:
        prompt, answer = PROMPTS[kind]
        return fingerprint(image_digest, prompt, list(answer.model_fields), self.name)

    def ask(self, kind: Kind, image: bytes, media_type: str) -> Reply:
        request, harmless = partial(self._request, kind, image, media_type), partial(self._request, kind, *_blank())
        try:
            return self._api.call_checking(request, harmless, "that `vision_model` takes images and JSON schemas")
        except InputRejectedError as error:
            return Reply(None, f"the image could not be read by the vision model: {error}")

    def stop(self) -> None:
        self._api.stop()

    def _request(self, kind: Kind, image: bytes, media_type: str, client: "openai.OpenAI") -> Reply:
        prompt, answer = PROMPTS[kind]
        url = f"data:{media_type};base64,{base64.b64encode(image).decode()}"
        completion = client.chat.completions.create(
            model=self.name,
            messages=[
                {"role": "system", "content": prompt},
                {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url, "detail": "high"}}]},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": kind.value, "strict": True, "schema": answer.model_json_schema()},
            },
            max_completion_tokens=MOST_OUTPUT_TOKENS,
            store=False,
        )
        if not getattr(completion, "choices", None):
            raise TryAgainError("sent a reply that holds no answer")
        choice, usage = completion.choices[0], completion.usage
        problem = "the vision model refused" if choice.message.refusal else _UNFINISHED.get(choice.finish_reason)
        content = (choice.message.content or "").encode(errors="replace").decode()
        return Reply(content, problem, *((usage.prompt_tokens, usage.completion_tokens) if usage else ()))


def _blank() -> tuple[bytes, str]:
    from PIL import Image

    Image.new("RGB", (64, 64), "white").save(file := io.BytesIO(), "PNG")
    return file.getvalue(), "image/png"
