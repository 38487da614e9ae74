"""What only Dagster reads."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from groundkit_core.settings.fields import Share, Strict, absolute

POSTGRES_VARIABLE = "DAGSTER_POSTGRES_URL"
_POSTGRES = re.compile(r"\Apostgres(ql)?(\+psycopg2)?://")


def _for_dagster(url: SecretStr) -> SecretStr:
    """SQLAlchemy's default driver is not the one that Dagster is written for."""
    if not _POSTGRES.match(url.get_secret_value()):
        raise ValueError("use a URL such as postgresql://USER:PASSWORD@HOST/DATABASE")
    return SecretStr(_POSTGRES.sub("postgresql+psycopg2://", url.get_secret_value()))


def _of_redis(url: SecretStr) -> SecretStr:
    if not url.get_secret_value().startswith(("redis://", "rediss://")):
        raise ValueError("use a URL such as redis://HOST:6379/0")
    return url


class OrchestrationSettings(Strict):
    max_held_share: Share = Field(1, description="Dagster's confidence check blocks a batch with more pages held.")
    max_quarantine_share: Share = Field(0.05, description="Dagster warns of a batch with more documents quarantined.")
    freshness_hours: float = Field(6, gt=0, description="The longest that a change or a listing may be overdue.")
    eval_questions: Annotated[Path, AfterValidator(absolute)] | None = Field(
        None, description="A file of questions that Dagster's maintenance evaluates."
    )
    min_recall: Share = Field(0.8, description="Dagster's evaluation check fails below this recall at 10.")

    watch_seconds: int = Field(5, ge=1, description="From one listing by Dagster's sensor to the next.")
    reconcile_cron: str = Field("17 * * * *", description="When Dagster reconciles and checks freshness, in UTC.")
    maintenance_cron: str = Field("43 3 * * *", description="When Dagster runs maintenance, in UTC.")
    keep_days: float = Field(30, ge=0, description="How long Dagster's maintenance keeps superseded results.")

    postgres_url: Annotated[SecretStr, AfterValidator(_for_dagster)] | None = Field(
        None, exclude=True, description="Postgres for Dagster's own storage. Never stored."
    )
    broker_url: Annotated[SecretStr, AfterValidator(_of_redis)] | None = Field(
        None, exclude=True, description="Redis, to run Dagster's steps on Celery workers. Never stored."
    )
    file_store: str | None = Field(
        None, exclude=True, description="The folder or `s3://` URL that those workers share. Never stored."
    )
    parcels: int = Field(16, ge=1, description="The most workers that parse one batch at a time.")
    worker_timeout: float = Field(
        60, ge=3, exclude=True, description="Seconds after which a silent worker's step goes to another."
    )

    @property
    def dagster_variables(self) -> dict[str, str]:
        """What `dagster.yaml` reads from the environment."""
        return {POSTGRES_VARIABLE: self.postgres_url.get_secret_value()} if self.postgres_url else {}
