"""A bounded folder that keeps what was read. Several processes may share it without a lock.

Before it writes, a process reserves room with an empty file whose name says how much, and then
removes the oldest entries until all entries and reservations fit.
"""

from __future__ import annotations

import contextlib
import hashlib
import logging
import os
import re
import threading
import uuid
import zlib

from dalliance.pipeline.sources.storage.protocols import server_of
from dalliance.pipeline.sources.storage.urls import Url

_OURS = re.compile(r"dalliance-[0-9a-f]{32}(?:\.part|\.(\d+)\.reserved)?")
_RESERVATIONS = 32  # that would fill the folder
_CHECKSUM = 4  # bytes at an entry's end, since a crash can leave a renamed file without its data


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM, "little")


class DiskCache:
    def __init__(self, folder: str, limit: int):
        self._folder, self._limit = os.path.abspath(folder), limit
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        self._reservation, self._room = "", 0
        self._lock = threading.Lock()
        self._has_warned = False

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"dalliance-{name}")

    def _entry(self, url: Url, offset: int, length: int) -> str:
        key = repr((server_of(url), url.full, offset, length))
        return self._path(hashlib.sha256(key.encode()).hexdigest()[:32])

    def get(self, url: Url, offset: int, length: int) -> memoryview | None:
        try:
            with open(self._entry(url, offset, length), "rb") as file:
                content = memoryview(file.read())
        except OSError:
            return None
        data = content[:-_CHECKSUM]
        return data if content[-_CHECKSUM:] == _checksum(data) else None

    def put(self, url: Url, offset: int, length: int, data: memoryview) -> None:
        """Keep some bytes if there is room. A disk that fails costs only speed, and a warning."""
        partial, size = self._path(f"{uuid.uuid4().hex}.part"), len(data) + _CHECKSUM
        with self._lock:
            try:
                if size <= self._limit and self._reserve(size):
                    with open(partial, "wb") as file:
                        file.writelines([data, _checksum(data)])
                    os.replace(partial, self._entry(url, offset, length))
            except OSError as error:
                _remove(partial)
                # Another process may have evicted the partial file.
                is_evicted = isinstance(error, FileNotFoundError) and os.path.isdir(self._folder)
                if not is_evicted and not self._has_warned:
                    self._has_warned = True
                    logging.getLogger("dalliance").warning("cache_dir cannot be written: %s", error)

    def _reserve(self, size: int) -> bool:
        try:
            os.utime(self._reservation)  # so that it is the last to be evicted
        except FileNotFoundError:
            self._room = 0
        if size > self._room:
            self.release()
            room = max(size, self._limit // _RESERVATIONS)
            self._reservation = self._path(f"{uuid.uuid4().hex}.{room}.reserved")
            open(self._reservation, "wb").close()
            if not self._evict():
                self.release()
                return False
            self._room = room
        self._room -= size
        return True

    def release(self) -> None:
        """Give up the room that is reserved."""
        _remove(self._reservation)
        self._room = 0

    def _evict(self) -> bool:
        """Remove the oldest files until the rest fit. Return False if they cannot."""
        found = []
        with os.scandir(self._folder) as entries:
            for entry in entries:
                if match := _OURS.fullmatch(entry.name):
                    with contextlib.suppress(FileNotFoundError):
                        status = entry.stat()
                        size = int(match[1] or status.st_size)
                        found.append((status.st_mtime_ns, entry.path, size))
        excess = sum(size for _, _, size in found) - self._limit
        for _, path, size in sorted(found):
            if excess > 0 and path != self._reservation and _remove(path):
                excess -= size
        return excess <= 0


def _remove(path: str) -> bool:
    with contextlib.suppress(OSError):  # Windows keeps a file that is open
        os.remove(path)
    return not os.path.exists(path)
