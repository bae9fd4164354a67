"""What every protocol's client offers, and which of its failures are tried again."""

from __future__ import annotations

import asyncio
import errno
import logging
import random
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import TypeVar

from dalliance.pipeline.sources.storage.urls import Url

T = TypeVar("T")

MAX_REQUESTS = 128
"""The most that one reader has in flight."""
_PAUSES = (0.02, 0.1, 0.4, 1.0, 2.0, 4.0, 8.0, 16.0)  # seconds, at most, before each further try
_LONGEST_PAUSE = 60.0  # seconds that a server may ask for
_jitter = random.SystemRandom()  # so that neither forked ranks agree, nor the user's seed is used


class Transient(Exception):
    """A failure that may pass. Its message has no credential."""

    def __init__(self, reason: str, pause: float = 0.0):
        super().__init__(reason)
        self.pause = pause
        """The seconds that the server asked for."""


def check_busy(status: int, retry_after: str) -> None:
    """Raise for an HTTP status that asks for another try."""
    if status in (408, 429) or status >= 500:
        pause = float(retry_after) if retry_after.isdecimal() else 0
        raise Transient(f"the server answered {status}", pause)


def not_found(url: Url) -> OSError:
    return FileNotFoundError(errno.ENOENT, "No such file or directory", str(url))


def forbidden(url: Url) -> OSError:
    return PermissionError(errno.EACCES, "Permission denied", str(url))


async def retried(url: Url, attempt: Callable[[], Awaitable[T]]) -> T:
    for pause in (*_PAUSES, None):
        try:
            return await attempt()
        except Transient as failure:
            reason, asked = str(failure), min(failure.pause, _LONGEST_PAUSE)
        if pause is not None:
            logging.getLogger("dalliance").debug("trying %s again: %s", str(url), reason)
            await asyncio.sleep(max(asked, pause * _jitter.uniform(0.5, 1)))
    raise ConnectionError(f"{url} could not be read in {len(_PAUSES) + 1} tries: {reason}")


class Client(ABC):
    """Its methods run on the event loop.

    They raise `FileNotFoundError` or `PermissionError` if the file is at fault, and
    `ConnectionError` if the server or the network is. No error leads to one of the library's own,
    which may hold a credential.
    """

    @abstractmethod
    async def read(self, url: Url, offset: int = 0, length: int = -1) -> bytes:
        """Return a whole file, or a range that is not empty. Only the file's end cuts it short."""

    @abstractmethod
    async def size(self, url: Url) -> int: ...

    @abstractmethod
    async def names_under(self, folder: Url, depth: int) -> list[str]:
        """List files relative to a folder, `depth` levels down, or with 0 at any depth.

        Folders may be listed too, with a "/".
        """

    @abstractmethod
    async def close(self) -> None: ...
