"""Reads over HTTP with the session of fsspec's file system.

That file system's own reads neither try again, nor look at the range that a server answers with.
"""

from __future__ import annotations

import asyncio
import html
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import unquote, urljoin, urlsplit

import aiohttp
import yarl
from fsspec.implementations.http import HTTPFileSystem

from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.sources.storage.client import (
    MAX_REQUESTS,
    Client,
    Transient,
    check_busy,
    forbidden,
    not_found,
    retried,
)
from dalliance.pipeline.sources.storage.urls import Url, redacted

T = TypeVar("T")

_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=20)  # seconds of silence
_CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-(\d+)|\*)/(\d+|\*)")
_LINK = re.compile(r"""<a\s[^>]*?href=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_ESCAPED = re.compile(r"[!-~]*")
_MAX_DEPTH = 40  # folders; a link back up the tree would never end
_PARTIAL, _PAST_END = 206, 416


class HttpClient(Client):
    def __init__(self, options: dict[str, Any]):
        session = {"timeout": _TIMEOUT, **options.pop("client_kwargs", {})}
        if "connector" not in session and "get_client" not in options:
            session["connector"] = aiohttp.TCPConnector(limit=0)  # the readers set the limit
        self._system = HTTPFileSystem(
            asynchronous=True, skip_instance_cache=True, client_kwargs=session, **options
        )
        self._has_warned = False

    async def close(self) -> None:
        await (await self._system.set_session()).close()

    async def _get(
        self, url: Url, span: str | None, take: Callable[[aiohttp.ClientResponse], Awaitable[T]]
    ) -> T:
        arguments = {**self._system.kwargs, "raise_for_status": False}
        arguments["headers"] = {"Accept-Encoding": "identity", **arguments.get("headers", {})}
        if span:
            arguments["headers"]["Range"] = f"bytes={span}"
        # A signature covers the URL as it is written, so that must not be normalised.
        is_signed = "?" in url.full and _ESCAPED.fullmatch(url.full) is not None

        async def attempt() -> T:
            try:
                address = yarl.URL(url.full, encoded=is_signed or self._system.encoded)
                session = await self._system.set_session()
                async with session.get(address, **arguments) as response:
                    _check_status(url, response, is_range=bool(span))
                    return await take(response)
            except (aiohttp.ClientError, TimeoutError, ValueError, TypeError) as error:
                failure = _translated(url, error)
            raise failure

        return await retried(url, attempt)

    async def read(self, url: Url, offset: int = 0, length: int = -1) -> bytes:
        if length < 0:
            return await self._get(url, None, lambda response: self._whole(url, response))
        data, total = b"", offset + length
        while len(data) < length and offset + len(data) < total:  # a server may limit its ranges
            part, total = await self._range(url, offset + len(data), offset + length)
            data += part
        return data

    async def _whole(self, url: Url, response: aiohttp.ClientResponse) -> bytes:
        if response.status != 200:
            raise Transient(f"the server answered {response.status} to a request for a whole file")
        data = await response.read()
        if not _is_delimited(response) and len(data) != await self.size(url):
            raise Transient("the body ended early")
        return data

    async def _range(self, url: Url, start: int, stop: int) -> tuple[bytes, int]:
        """Return a range or its first part, and a place at or before which the file may end."""

        async def take(response: aiohttp.ClientResponse) -> tuple[bytes, int]:
            if response.status == _PAST_END:
                return b"", start
            if response.status != _PARTIAL:
                data = await self._cut(url, response, start, stop)
                return data, start + len(data)
            match = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            if not match or not match[1] or not int(match[1]) <= start <= int(match[2]):
                raise Transient("the server answered with another range")
            first, data = int(match[1]), await response.read()
            if len(data) != int(match[2]) + 1 - first:
                raise Transient("the body ended early")
            return data[start - first : stop - first], stop if match[3] == "*" else int(match[3])

        return await self._get(url, f"{start}-{stop - 1}", take)

    async def _cut(
        self, url: Url, response: aiohttp.ClientResponse, start: int, stop: int
    ) -> bytes:
        """Take a range from an answer that holds the whole file."""
        if start and not self._has_warned:
            self._has_warned = True
            warn_user(f"the server of {url} ignores ranges, so each is read from the file's start")
        parts, place = [], 0
        while place < stop and (chunk := await response.content.readany()):
            parts.append(chunk[max(start - place, 0) : stop - place])
            place += len(chunk)
        if place < stop and not _is_delimited(response):
            raise Transient("the body ended early")
        return b"".join(parts)

    async def size(self, url: Url) -> int:
        async def take(response: aiohttp.ClientResponse) -> int:
            match = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            if response.status == _PAST_END:
                return 0
            if match and match[3] != "*":
                await response.read()  # so that the connection can be used again
                return int(match[3])
            if response.status != _PARTIAL and response.content_length is not None:
                return response.content_length
            if response.status != _PARTIAL and _is_delimited(response):
                return sum([len(chunk) async for chunk in response.content.iter_any()])
            raise ConnectionError(
                f"the server of {url} does not tell its size, so a cut body would pass for whole"
            )

        return await self._get(url, "0-0", take)  # a URL that is signed for GET refuses HEAD

    async def names_under(self, folder: Url, depth: int) -> list[str]:
        """Follow the links of a server's index pages."""
        slots, root = asyncio.Semaphore(MAX_REQUESTS), folder.path.rstrip("/") + "/"

        async def names(prefix: str) -> list[str]:
            page = folder.with_path(root + prefix)
            if prefix.count("/") > _MAX_DEPTH:
                raise ValueError(f"{folder} has folders more than {_MAX_DEPTH} deep")
            async with slots:
                found = [prefix + name for name in _linked(page, await self.read(page))]
            if prefix.count("/") + 1 == depth:
                return found
            below = await asyncio.gather(*(names(each) for each in found if each.endswith("/")))
            return found + [name for each in below for name in each]

        return await names("")


def _linked(page: Url, content: bytes) -> set[str]:
    """Return the files and folders of a folder's page."""
    names = set()
    for link in _LINK.findall(content.decode(errors="surrogateescape")):
        target = urlsplit(urljoin(page, html.unescape("".join(link))))
        path = unquote(target.path, errors="surrogateescape")
        if target.netloc == urlsplit(page).netloc and path.startswith(page.path):
            names.add(path.removeprefix(page.path))
    return {name for name in names if name and "/" not in name[:-1]}


def _is_delimited(response: aiohttp.ClientResponse) -> bool:
    """Whether a body's end is marked, so that aiohttp tells it from a lost connection."""
    chunked = "chunked" in response.headers.get("Transfer-Encoding", "").lower()
    return chunked or response.content_length is not None


def _check_status(url: Url, response: aiohttp.ClientResponse, *, is_range: bool) -> None:
    status = response.status
    if status in (404, 410):
        raise not_found(url)
    if status in (401, 403):
        raise forbidden(url)
    check_busy(status, response.headers.get("Retry-After", ""))
    if status >= 300 and not (is_range and status == _PAST_END):
        raise ConnectionError(f"{url} could not be read: the server answered {status}")


def _translated(url: Url, error: Exception) -> Exception:
    """Word one of aiohttp's errors, whose own text may hold the URL and the headers."""
    if isinstance(error, aiohttp.ClientSSLError):
        return ConnectionError(f"{url} could not be read: {redacted(str(error))}")
    if isinstance(error, TypeError):
        return TypeError(f"storage_options do not fit {url}: {redacted(str(error))}")
    if isinstance(error, ValueError):
        return ValueError(f"{url} is not a valid URL, or storage_options hold an invalid value")
    if isinstance(error, TimeoutError):
        return Transient("the request timed out")
    if isinstance(error, aiohttp.ClientPayloadError):
        return Transient("the body ended early")
    return Transient(f"the connection failed ({type(error).__name__})")
