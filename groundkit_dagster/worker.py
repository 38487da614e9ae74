"""The Celery application: `celery -A groundkit_dagster.worker worker -Q groundkit-parse`."""

import contextlib
import os
import threading
import time
from typing import Any

from celery import Task  # type: ignore[import-untyped]
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from redis import RedisError

from groundkit_dagster.collection import shared_settings
from groundkit_dagster.spreading import celery_arguments

_RENEWALS_A_TIMEOUT = 4


class _Leased(Task):  # type: ignore[misc]
    """Redis gives a step to another worker a fixed time after it was taken, however long the step needs.

    Moving that moment forward while the step runs lets the time be short, so a dead worker is soon replaced.
    """

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        done = threading.Event()
        threading.Thread(target=_renew, args=(self.request.properties["delivery_tag"], done), daemon=True).start()
        try:
            return self.run(*arguments, **named)
        finally:
            done.set()


def _renew(delivery: str, done: threading.Event) -> None:
    options = app.conf.broker_transport_options
    while not done.wait(options["visibility_timeout"] / _RENEWALS_A_TIMEOUT):
        with contextlib.suppress(RedisError):
            app.backend.client.zadd(options["unacked_index_key"], {delivery: time.time()}, xx=True)


os.environ.update(shared_settings().dagster_variables)
app = make_app(celery_arguments())  # type: ignore[no-untyped-call]
execute_plan = create_task(app, base=_Leased)  # type: ignore[no-untyped-call]
