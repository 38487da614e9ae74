"""The chat endpoint of the fake OpenAI: it takes one image and a strict JSON schema, as the real one checks them."""

import base64
import io
import json
from dataclasses import dataclass

from PIL import Image


@dataclass
class Seen:
    kind: str
    image: Image.Image
    prompt: str


def message(content=None, refusal=None, finish_reason="stop"):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
    }
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}}


def read_request(request):
    """What the model is shown. Raises `ValueError` for a request that OpenAI would refuse."""
    wanted = request["response_format"]["json_schema"]
    if not wanted["strict"] or wanted["schema"].get("type") != "object":
        raise ValueError("the schema must be a strict object")
    for schema in (wanted["schema"], *wanted["schema"].get("$defs", {}).values()):
        if schema.get("additionalProperties") is not False or set(schema["required"]) != set(schema["properties"]):
            raise ValueError("every property must be required, and no other allowed")
    system, user = request["messages"]
    (part,) = user["content"]
    media_type, _, encoded = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    image = Image.open(io.BytesIO(data := base64.b64decode(encoded)))
    if len(data) > 20 << 20 or media_type != Image.MIME[image.format] or image.format not in ("PNG", "JPEG"):
        raise ValueError("invalid image")
    return Seen(wanted["name"], image, system["content"])
