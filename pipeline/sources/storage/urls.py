"""URLs that can be shown without their credentials, and how paths are joined to them."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote, unquote

SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+._-]+://")  # one letter would be a Windows drive
# The second form has a password with "/" or "?", which should have been escaped.
_USER = re.compile(r"(?<=://)(?:[^/?\s]*@|[^/?\s:\[]*:(?!\d*[/?])\S*@)")
_AS_PATH = re.compile(r"(?:https?|s3a?|gs|gcs):[/\\](?![/\\])")
_CHAINED = re.compile(r"(?:\w+::)+\w+://")
_COMMAND = re.compile(r"pipe:.*://")
_PARAMETERS = re.compile(r"\?[^\s=]*=\S*")  # in an object's key, another "?" is a wildcard or text
_QUERY = re.compile(rf"{_PARAMETERS.pattern}|(?<=\S)\?\S+")
_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")
_MAX_RANGE = 1_000_000


def is_url(path: str) -> bool:
    return SCHEME.match(path) is not None


def redacted(text: str) -> str:
    """Remove the user names, passwords and queries of any URLs in a text."""
    return _QUERY.sub("", _USER.sub("", text))


class Url(str):
    """A remote file or folder. As a string it has no password or query, so messages may show it.

    The methods of `str` give plain strings, which can no longer be opened: use `join` and `parent`.
    """

    full: str
    """The URL as it was given, which only a client may see."""
    protocol: str
    options: Mapping[str, Any]
    """The reader's `storage_options`."""

    def __new__(cls, full: str, options: Mapping[str, Any]) -> Self:
        protocol = full.partition("://")[0].lower()
        shown = _USER.sub("", full, 1)
        is_http = protocol in ("http", "https")
        shown = shown.partition("?")[0] if is_http else _PARAMETERS.sub("", shown)
        self = super().__new__(cls, shown)
        self.full, self.protocol, self.options = full, protocol, options
        return self

    def __getnewargs__(self) -> tuple[str, Mapping[str, Any]]:  # type: ignore[override]
        return self.full, self.options

    @property
    def is_http(self) -> bool:
        return self.protocol in ("http", "https")

    def _parts(self) -> tuple[str, str, str]:
        """Return the part up to the host or bucket, the path as it is written, and the query."""
        rest, mark, query = self.full.partition("?") if self.is_http else (self.full, "", "")
        end = (rest + "/").index("/", len(self.protocol) + len("://"))
        return rest[:end], rest[end:], mark + query

    @property
    def path(self) -> str:
        """All that follows the host or the bucket, spelled as a local copy would be."""
        path = self._parts()[1]
        return unquote(path, errors="surrogateescape") if self.is_http else path

    def with_path(self, path: str) -> Url:
        """Return another file on the same host or bucket, with the same credentials and query."""
        origin, _, query = self._parts()
        written = quote(path, errors="surrogateescape") if self.is_http else path
        return Url(origin + written + query, self.options)


def located(path: str, options: Mapping[str, Any]) -> str:
    """Return a `Url` for a URL, and a local path as it is."""
    return Url(path, options) if is_url(path) and not isinstance(path, Url) else path


def refuse_broken_url(path: str) -> None:
    """Raise for what was meant as a URL, but would be opened and shown as a local path."""
    if _AS_PATH.match(path) and not os.path.exists(path):
        raise ValueError("a URL has lost one of its two slashes; give it as a str, not as a Path")
    if _CHAINED.match(path) and not os.path.exists(path):
        raise ValueError('URLs cannot be chained with "::"; to keep files on disk, give cache_dir')
    if _COMMAND.match(path) and not os.path.exists(path):
        raise ValueError('a "pipe:" command is not run; give the URL alone, and storage_options')


def join(folder: str, name: str, options: Mapping[str, Any] | None = None) -> str:
    """Return a path under a folder. A name that is absolute, or a URL, ignores the folder."""
    if is_url(name):
        return located(name, options or (folder.options if isinstance(folder, Url) else {}))
    if not isinstance(folder, Url) or os.path.isabs(name):
        return os.path.join(folder, name)
    path = f"{folder.path.rstrip('/')}/{name}"
    return folder.with_path(posixpath.normpath(path) if "./" in path else path)


def parent(path: str) -> str:
    if isinstance(path, Url):
        return path.with_path(posixpath.dirname(path.path))
    return os.path.dirname(path)


def spelled_out(pattern: str) -> list[str]:
    """Expand ranges of numbers, as in "train-{0000..0146}.tar"."""
    match = _RANGE.search(pattern)
    if not match:
        return [pattern]
    numbers = range(int(match[1]), int(match[2]) + 1)
    if not 0 < len(numbers) <= _MAX_RANGE:
        raise ValueError(
            f"the range in {located(pattern, {})} must rise, by less than {_MAX_RANGE:,}"
        )
    head, tails = pattern[: match.start()], spelled_out(pattern[match.end() :])
    return [f"{head}{number:0{len(match[1])}}{tail}" for number in numbers for tail in tails]
