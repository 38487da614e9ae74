import subprocess
import sys
from types import SimpleNamespace

import pytest

from groundkit_core import Indexer
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.settings import Source, validate
from groundkit_core.sources import remote
from groundkit_core.sources.naming import names_for
from groundkit_core.sources.stores import connect
from tests.writing import notes, write


@pytest.mark.parametrize(
    "source",
    [
        {"path": "s3://key:sesame@bucket/docs"},
        {"path": "s3://key:ses/sesame@bucket/docs"},
        {"path": "sftp://user:sesame@127.0.0.1/docs"},
        {"path": "az://container/docs?sig=sesame"},
        {"path": "ftp://user:sesame@127.0.0.1/docs"},
        {"path": "s3://bucket", "options": {"secret": "sesame"}},
        {"path": "s3://bucket", "options": {"anon": "sesame"}},
        {"path": "s3://bucket", "options": {"endpoint_url": "http://user:sesame@127.0.0.1"}},
        {"path": "docs", "options": {"region": "sesame"}},
    ],
)
def test_a_secret_in_a_source_is_refused_and_not_echoed(source):
    with pytest.raises(SettingsError) as refusal:
        validate({"sources": {"docs": source}})
    assert "sesame" not in str(refusal.value)


def test_a_url_is_named_like_a_folder():
    urls = ["s3://one/docs", "gs://two/docs", "s3://one", "sftp://me@files:2222", "s3://one/docs"]
    assert names_for(urls, {}) == ["docs", "two-docs", "one", "files", "docs"]


@pytest.mark.parametrize(
    ("scheme", "module", "extra"), [("s3", "s3fs", "s3"), ("gs", "gcsfs.core", "gcs"), ("az", "adlfs", "azure")]
)
def test_a_missing_extra_says_what_to_install(monkeypatch, scheme, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SetupError, match=f"uv sync --extra {extra}"):
        connect(f"{scheme}://bucket", {})


def test_keys_that_could_reach_another_object_are_reported_and_never_requested(monkeypatch):
    """SeaweedFS cannot hold such keys, though S3 can."""
    odd = ["../../up.md", "a/../b.md", "./c.md", "/rooted.md", "a//d.md"]
    objects = {f"bucket/docs/{key}": {"type": "file", "size": 1} for key in [*odd, "a/e.md", "a/"]}
    objects |= {"bucket/docs/a": {"type": "file", "size": 0}, "bucket/docs-old/f.md": {"type": "file", "size": 1}}
    monkeypatch.setattr(remote, "connect", lambda *_: SimpleNamespace(find=lambda *_, **__: objects))
    with remote.Remote(Source(path="s3://bucket/docs/")) as store:
        listing = store.listing()
    assert ([file.path for file in listing.files], list(listing.passed_over)) == (["a/e.md"], odd)


def test_a_local_source_never_loads_fsspec(api, docs):
    Indexer().sync(write(docs, notes(1)))
    script = "import sys, groundkit_core; groundkit_core.Indexer().sync(); sys.exit('fsspec' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
