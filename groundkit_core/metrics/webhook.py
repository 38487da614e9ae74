"""Posting alarms to a webhook, at least once each. It uses `urllib` because other clients log their URLs."""

import contextlib
import html
import urllib.request
from collections.abc import Sequence
from datetime import timedelta

import msgspec
from filelock import Timeout
from pydantic import SecretStr

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.metrics import events
from groundkit_core.metrics.alarms import OPEN, Alarm, select_alarms
from groundkit_core.metrics.errands import attempt

TIMEOUT_S = 3.0
_WORTH_SENDING = timedelta(days=7)
_MOST_CHARACTERS = 3500
"""Of the messages in `text`. Slack splits a post at 4,000."""
_UNSENT = f"delivered IS NULL AND {OPEN} AND raised BETWEEN ? AND ?"


def deliver(url: SecretStr, folder: Folder, manifest: Manifest) -> None:
    """Post all that no run has delivered yet, as one message. Runs take turns at it."""
    with contextlib.suppress(Timeout), folder.lock("webhook").acquire(timeout=TIMEOUT_S):
        with manifest.transaction() as transaction:
            period = (now := utc_now()) - _WORTH_SENDING, now
            alarms = select_alarms(transaction, _UNSENT, *period)
        if not alarms:
            return
        body = msgspec.json.encode(payload(folder.path.name, alarms))
        if problem := attempt([lambda: _post(url, body)], TIMEOUT_S):
            events.warn(
                "webhook_failed", f"`alarm_webhook` did not take the alarms ({problem}). The next run tries again."
            )
            return
        with manifest.transaction() as transaction:
            transaction.rows(f"UPDATE raised_alarms SET delivered = ? WHERE {_UNSENT}", utc_now(), *period)


def payload(collection: str, alarms: Sequence[Alarm]) -> dict[str, object]:
    """`text` is for chat services. It is a code block, in which no name can become a link, a mention or markup."""
    lines = [f"groundkit: {len(alarms):,} alarm{'s' * (len(alarms) > 1)} in the collection {collection}"]
    lines += [alarm.message for alarm in alarms]
    plain = "\n\n".join(" ".join(line.split()) for line in lines).replace("`", "'").replace("@", "@\u200b")
    text = html.escape(plain, quote=False)
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS].rpartition(" ")[0] + " ...\n\ngroundkit alarms lists them all."
    return {"text": f"```\n{text}\n```", "unfurl_links": False, "collection": collection, "alarms": alarms}


def _post(url: SecretStr, body: bytes) -> str | None:
    opener = urllib.request.OpenerDirector()  # It has no handler for redirects, or for any other scheme.
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    headers = {"Content-Type": "application/json", "User-Agent": "groundkit"}
    with opener.open(urllib.request.Request(url.get_secret_value(), body, headers), timeout=TIMEOUT_S) as reply:
        return None if 200 <= reply.status < 300 else f"HTTP {reply.status}"
