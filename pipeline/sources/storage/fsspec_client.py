"""Reads from any of fsspec's file systems, such as s3fs and gcsfs, which try again themselves."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping
from typing import Any

import fsspec

from dalliance.pipeline.sources.storage.client import (
    MAX_REQUESTS,
    Client,
    Transient,
    check_busy,
    forbidden,
    not_found,
    retried,
)
from dalliance.pipeline.sources.storage.event_loop import in_thread
from dalliance.pipeline.sources.storage.urls import Url, redacted

_SHORTEST_SECRET = 4  # characters
_S3 = ("s3", "s3a")
# s3fs does not try again after a body that is cut short, and gives up a server within seconds.
_PASSING = ("ClientPayloadError", "IncompleteReadError", "EndpointConnectionError")


class FsspecClient(Client):
    def __init__(self, url: Url, options: dict[str, Any]):
        self._kind = fsspec.get_filesystem_class(url.protocol)
        self._secrets = sorted(_strings(options), key=len, reverse=True)
        options = self._kind._get_kwargs_from_urls(url.full) | options
        options |= {"skip_instance_cache": True, "use_listings_cache": False}
        if url.protocol in _S3:
            options.setdefault("max_concurrency", 1)  # or each GET would follow a HEAD
            pool = {"max_pool_connections": MAX_REQUESTS}
            options["config_kwargs"] = pool | (options.get("config_kwargs") or {})
        if self._kind.async_impl:
            options |= {"asynchronous": True, "loop": asyncio.get_running_loop()}
        # Making one may ask a server for credentials.
        self._system = asyncio.wrap_future(in_thread(lambda: self._kind(**options)))
        self._first_call = asyncio.Lock()
        self._has_session = False
        self._sizes: dict[str, int] = {}
        """Of the files that ranges were read from, to tell a range from a whole file as long."""

    async def close(self) -> None:
        system = await self._system
        if session := getattr(system, "_s3", None) or getattr(system, "_session", None):
            await session.close()

    async def _call(self, method: str, url: Url, **arguments: Any) -> Any:
        try:
            system = await asyncio.shield(self._system)
            path = system._strip_protocol(url.full)
            if not system.async_impl:
                call = in_thread(lambda: getattr(system, method)(path, **arguments))
                return await asyncio.wrap_future(call)
            if not self._has_session:
                async with self._first_call:  # s3fs would make a session for each early request
                    if hasattr(system, "set_session") and not self._has_session:
                        session = await system.set_session()
                        if url.protocol in _S3:
                            session.meta.events.register("after-call.s3", _check_answer)
                    self._has_session = True
            return await getattr(system, f"_{method}")(path, **arguments)
        except Exception as error:
            failure = self._translated(url, error)
        raise failure

    def _translated(self, url: Url, error: Exception) -> Exception:
        if isinstance(error, Transient):
            return Transient(str(error))
        if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
            return not_found(url)
        if _is_refusal(error):
            return forbidden(url)
        text = redacted(str(error))
        for secret in self._secrets:
            text = text.replace(secret, "...")
        reason = f"{type(error).__name__}: {text}"
        if isinstance(error, TypeError):
            return TypeError(f"storage_options do not fit {url}: {text}")
        if type(error).__name__ in _PASSING:
            return Transient(reason)
        return ConnectionError(f"{url} could not be read: {reason}")

    async def read(self, url: Url, offset: int = 0, length: int = -1) -> bytes:
        async def attempt() -> bytes:
            if length < 0:
                return bytes(await self._call("cat_file", url))
            try:
                data = bytes(await self._call("cat_file", url, start=offset, end=offset + length))
            except ConnectionError as error:
                is_refused = "range" in str(error).rpartition("read:")[2].lower()
                if is_refused and await self.size(url) <= offset:
                    return b""
                raise
            if offset and url.full not in self._sizes:
                self._sizes[url.full] = await self.size(url)
            if len(data) == length and not (offset and self._sizes[url.full] == length):
                return data
            size = await self.size(url)
            if len(data) == size:  # the server has ignored the range
                return data[offset : offset + length]
            if len(data) != min(max(size - offset, 0), length):
                raise Transient("the body ended early")
            return data

        return await retried(url, attempt)

    async def size(self, url: Url) -> int:
        info = await retried(url, lambda: self._call("info", url))
        if info["type"] == "directory":
            raise not_found(url)
        return int(info["size"])

    async def names_under(self, folder: Url, depth: int) -> list[str]:
        # The file systems ask for page after page themselves.
        arguments = {"maxdepth": depth or None, "withdirs": True, "detail": True}
        found = await retried(folder, lambda: self._call("find", folder, **arguments))
        prefix = self._kind._strip_protocol(folder.full).rstrip("/") + "/"
        names = {
            name.rstrip("/") + "/" if info["type"] == "directory" else name
            for name, info in found.items()
        }
        return [name.removeprefix(prefix) for name in names - {prefix} if name.startswith(prefix)]


def _is_refusal(error: Exception) -> bool:
    """gcsfs gives 401 as a code, and 403 only in the text of a plain OSError."""
    if type(error) is OSError and str(error).startswith("Forbidden"):
        return True
    return isinstance(error, PermissionError) or getattr(error, "code", None) in (401, 403)


def _check_answer(http_response: Any, model: Any, **_: Any) -> None:
    """Refuse a body that botocore would take as whole, and go on where its few tries end."""
    status, headers = http_response.status_code, http_response.headers
    check_busy(status, headers.get("retry-after", ""))
    is_chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    is_delimited = is_chunked or "content-length" in headers
    if model.name == "GetObject" and status == 200 and not is_delimited:
        http_response.raw.close()
        raise Transient("the server does not tell the size, so a cut body would pass for whole")


def _strings(value: Any) -> Iterator[str]:
    """Give the strings among some options, any of which may be a credential."""
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(each)
    elif isinstance(value, str) and len(value) >= _SHORTEST_SECRET:
        yield value
