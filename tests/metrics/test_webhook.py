import json
import logging
import re
from dataclasses import replace

import pytest

from groundkit_core import Indexer, Metrics
from groundkit_core.errors import SettingsError
from groundkit_core.metrics import webhook
from groundkit_core.settings import validate
from tests.metrics.receiving import broken
from tests.writing import PATIENCE_S, eventually, write

SECRET = "T000-hush-hush"


def test_an_alarm_is_delivered_once_however_many_runs_it_takes(clean, receiver, workdir, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    indexer = Indexer(alarm_webhook=f"{receiver.url}/{SECRET}")
    write(clean, broken(4, "<!channel> @all ```[x](y)"))
    for receiver.status in (500, 302, 307, None):
        monkeypatch.setattr(webhook, "TIMEOUT_S", PATIENCE_S if receiver.status else 2)
        assert indexer.sync().faults == ()
        eventually(lambda: receiver.posts)
        assert [path for path, *_ in receiver.take()] == [f"/{SECRET}"]
    assert all(cause in caplog.text for cause in ("HTTP 500", "HTTP 302"))
    assert re.search("no answer within 2 s|TimeoutError", caplog.text)

    monkeypatch.setattr(webhook, "TIMEOUT_S", PATIENCE_S)
    receiver.status = 200
    indexer.sync()
    indexer.sync()
    ((_, headers, body),) = receiver.take()
    posted, (alarm,) = json.loads(body), Metrics().alarms()
    assert (headers["Content-Type"], posted["alarms"][0]["message"]) == ("application/json", alarm.message)
    assert "&lt;!channel&gt;" in posted["text"]
    assert not any(markup in posted["text"].strip("`") for markup in ("<", "`", "@all"))
    assert len(webhook.payload("docs", [replace(alarm, message="& " * 100)] * 500)["text"]) < 4000

    assert SECRET not in caplog.text
    assert not any(SECRET.encode() in file.read_bytes() for file in workdir.glob(".groundkit/**/*") if file.is_file())


@pytest.mark.parametrize("url", ["ftp://{}", "{}", "http://localhost:{}", "http://me:{}@localhost", "http://[{}"])
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(SettingsError, match=r"alarm_webhook.*http or https") as refusal:
        validate({"alarm_webhook": url.format(SECRET)})
    assert SECRET not in str(refusal.value)
