"""Tells which arguments may hold a credential, so that they are never stored."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from dalliance.pipeline.sources.storage.urls import Url, is_url

_PUBLIC = frozenset(
    ["account_name", "addressing_style", "endpoint_url", "profile", "project", "region_name"]
)
"""The options whose text is known to be no secret."""


def has_signed_url(value: Any) -> bool:
    """Whether a path, or any in a list, is a URL with a user or a query."""
    value = np.asarray(value).tolist() if hasattr(value, "__array__") else value
    if isinstance(value, list | tuple):
        return any(map(has_signed_url, value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return isinstance(text, str) and is_url(text) and Url(text, {}) != text


def has_secret_option(value: Any, key: Any = None) -> bool:
    """Whether `storage_options` hold anything but numbers, flags and text known to be public."""
    if isinstance(value, Mapping):
        return any(has_secret_option(each, name) for name, each in value.items())
    if isinstance(value, str) and (key in _PUBLIC or (key, value) == ("token", "anon")):
        return has_signed_url(value)
    return not isinstance(value, int | float | None)
