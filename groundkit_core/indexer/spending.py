"""Prices, and the budgets that every paid call is claimed against."""

import math
from collections.abc import Sequence
from typing import Literal

from groundkit_core.collection import claims
from groundkit_core.collection.claims import Claim, Cost
from groundkit_core.collection.manifest import Transaction, utc_now
from groundkit_core.embedding.model import Model
from groundkit_core.errors import SettingsError
from groundkit_core.indexer.run import Run
from groundkit_core.settings import Settings

_MILLION = 1_000_000
_EMBEDDING_PRICES = {"text-embedding-3-small": 0.02, "text-embedding-3-large": 0.13, "text-embedding-ada-002": 0.10}
_VISION_PRICES = {"gpt-4o": (2.5, 10.0), "gpt-4o-mini": (0.15, 0.6), "gpt-4.1": (2.0, 8.0), "gpt-4.1-mini": (0.4, 1.6)}
BATCH_SHARE = 0.5
"""Of the price, at the Batch API."""


def token_price(settings: Settings) -> float | None:
    """Dollars for embedding one token, or None if that is not known."""
    model = Model.of(settings)
    price = 0 if model.provider == "local" else _EMBEDDING_PRICES.get(model.name)
    price = price if settings.embed_price is None else settings.embed_price
    return None if price is None else price / _MILLION * (BATCH_SHARE if settings.batch_api else 1)


def vision_price(settings: Settings, input_tokens: int, output_tokens: int) -> float | None:
    listed = _VISION_PRICES.get(str(settings.vision_model), (None, None))
    reading = listed[0] if settings.vision_input_price is None else settings.vision_input_price
    writing = listed[1] if settings.vision_output_price is None else settings.vision_output_price
    return None if reading is None or writing is None else (input_tokens * reading + output_tokens * writing) / _MILLION


def require_prices(settings: Settings) -> None:
    """A budget that cannot be counted against would look like a guard and be none."""
    if settings.batch_api and Model.of(settings).provider != "openai":
        raise SettingsError("The Batch API is OpenAI's; it needs `--embedder openai:MODEL`.")
    if settings.run_budget is None and settings.day_budget is None:
        return
    if token_price(settings) is None:
        raise SettingsError(f"A budget needs the price of {settings.embedder}; set `embed_price`.")
    if settings.vision_model and vision_price(settings, 0, 0) is None:
        raise SettingsError(
            f"A budget needs the price of {settings.vision_model}; set `vision_input_price` and `vision_output_price`."
        )


def claim_within_budget(
    run: Run, manifest: Transaction, kind: Literal["embed", "vision"], costs: Sequence[Cost]
) -> Claim:
    """If anything cannot be afforded, the run is told which budget stopped it."""
    settings = run.settings
    left = dict.fromkeys(("run_budget", "day_budget"), math.inf)
    if settings.run_budget is not None or settings.day_budget is not None:
        for name, used in zip(list(left), claims.committed(manifest, run.id), strict=True):
            left[name] = math.inf if getattr(settings, name) is None else getattr(settings, name) - used
    name = min(left, key=lambda budget: left[budget])
    claim = claims.claim(manifest, run.id, kind, costs, left[name])
    # Vision calls cost less than they claim, so those granted may leave room for the rest.
    if claim.unaffordable and not (kind == "vision" and claim.granted):
        run.reach(f"`{name}` of ${getattr(settings, name):g} allows no more")
        if name == "day_budget" and not is_spent_for_today(manifest, settings):
            manifest.rows("INSERT INTO budget_stops VALUES (?, ?)", utc_now().date(), settings.day_budget)
    return claim


def count_paid(run: Run, cost: Cost) -> None:
    """Count one chunk as embedded by this run."""
    for name, amount in (("chunks_embedded", 1), ("tokens_embedded", cost.tokens), ("embed_dollars", cost.dollars)):
        run.count(cost, name, amount)


def is_spent_for_today(manifest: Transaction, settings: Settings) -> bool:
    """Whether the day's budget has stopped a run, and has not been changed since."""
    return settings.day_budget is not None and bool(
        manifest.rows("FROM budget_stops WHERE day = ? AND budget = ?", utc_now().date(), settings.day_budget)
    )
