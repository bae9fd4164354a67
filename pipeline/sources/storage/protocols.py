"""Finds the client for a URL. Only from here are fsspec and its file systems imported."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from typing import Any

from dalliance.pipeline.sources.storage.client import Client
from dalliance.pipeline.sources.storage.event_loop import event_loop
from dalliance.pipeline.sources.storage.urls import Url

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_GLOBAL_NAMES = ("http", "https", "file", *_EXTRAS)  # the others' URLs may name a host and a user
_USUAL = frozenset([*_GLOBAL_NAMES, "az", "abfs", "hf"])


def options_for(url: Url) -> Mapping[str, Any]:
    """Return a URL's options, which may be nested under the names of several protocols."""
    if url.protocol in url.options or not _USUAL.isdisjoint(url.options):
        nested: Mapping[str, Any] = url.options.get(url.protocol, {})
        return nested
    return url.options


def server_of(url: Url) -> Any:
    """Return the option that chooses the server, since two may have buckets of one name."""
    options = options_for(url)
    endpoint = options.get("endpoint_url") or options.get("client_kwargs", {}).get("endpoint_url")
    default = None if url.is_http else os.environ.get("AWS_ENDPOINT_URL")
    return endpoint or options.get("account_name") or default


def client_for(url: Url) -> Client:
    """Call this on the event loop. Readers with equal options share a client's connections."""
    options, clients = options_for(url), event_loop().clients
    host = "" if url.protocol in _GLOBAL_NAMES else url.full.split("/")[2]
    key = hashlib.sha256(repr((url.protocol, host, options)).encode()).hexdigest()
    if key not in clients:
        clients[key] = _new_client(url, dict(options))
    client: Client = clients[key]
    return client


def _new_client(url: Url, options: dict[str, Any]) -> Client:
    try:
        if url.is_http:
            from dalliance.pipeline.sources.storage.http_client import HttpClient

            return HttpClient(options)
        from dalliance.pipeline.sources.storage.fsspec_client import FsspecClient

        return FsspecClient(url, options)
    except ImportError as error:
        extra = _EXTRAS.get(url.protocol, "storage")
        raise ImportError(
            f"reading {url} needs an extra: pip install 'dalliance[{extra}]' ({error})"
        ) from None
