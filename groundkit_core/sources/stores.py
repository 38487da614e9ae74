"""Opening the fsspec file system of a URL. Each library finds its credentials where it usually does."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import SplitResult, urlsplit

from groundkit_core.errors import extra

FileSystem = Any
"""fsspec has no types."""

_UNCACHED = {"skip_instance_cache": True, "use_listings_cache": False}


def connect(url: str, options: Mapping[str, Any]) -> FileSystem:
    address = urlsplit(url)
    return _CONNECTORS[address.scheme](address, dict(options) | _UNCACHED)


def _s3(address: SplitResult, options: dict[str, Any]) -> FileSystem:
    with extra("s3"):
        from s3fs import S3FileSystem

    region = {"region_name": options.pop("region")} if "region" in options else {}
    # With more, a large object's parts are held in memory.
    return S3FileSystem(client_kwargs=region, max_concurrency=1, **options)


def _gcs(address: SplitResult, options: dict[str, Any]) -> FileSystem:
    with extra("gcs"):
        from gcsfs.core import GCSFileSystem

    token = "anon" if options.pop("anon", False) else "google_default"
    return GCSFileSystem(token=token, access="read_only", **options)


def _azure(address: SplitResult, options: dict[str, Any]) -> FileSystem:
    with extra("azure"):
        from adlfs import AzureBlobFileSystem

    return AzureBlobFileSystem(max_concurrency=1, **options)


def _sftp(address: SplitResult, options: dict[str, Any]) -> FileSystem:
    with extra("sftp"):
        from groundkit_core.sources.sftp import CheckedSFTP

    return CheckedSFTP(address.hostname, port=address.port or 22, username=address.username, **options)


_CONNECTORS: dict[str, Callable[[SplitResult, dict[str, Any]], FileSystem]] = {
    "s3": _s3,
    "gs": _gcs,
    "az": _azure,
    "sftp": _sftp,
}
