"""What readers ask of a local path or a `Url` while the graph is built. These calls block."""

from __future__ import annotations

import fnmatch
import io
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, TypeAlias, TypeVar

from dalliance.kernels.system import read_at
from dalliance.pipeline.sources.storage.event_loop import overlapped, wait_for
from dalliance.pipeline.sources.storage.protocols import client_for
from dalliance.pipeline.sources.storage.urls import Url, join

T = TypeVar("T")

ReadAt: TypeAlias = Callable[[int, int], bytes]
"""Takes a length and an offset, as `os.pread` does. Only the file's end cuts the result short."""

_SMALLEST_BLOCK, _LARGEST_BLOCK = 1 << 14, 1 << 23  # bytes
_NEAR = 1 << 20  # bytes; to read this many costs about as much as another request
_WILDCARD = re.compile(r"[*?[]")


def _ask(method: str, url: Url, *arguments: int) -> Any:
    async def ask() -> Any:
        return await getattr(client_for(url), method)(url, *arguments)

    return wait_for(ask())


def file_size(path: str) -> int:
    if isinstance(path, Url):
        return int(_ask("size", path))
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is not a regular file")
    return status.st_size


def exists(path: str) -> bool:
    """Whether there is a file, or locally anything, of this name."""
    if not isinstance(path, Url):
        return os.path.lexists(path)
    try:
        file_size(path)
    except (FileNotFoundError, PermissionError):  # which S3 answers to those who may not list
        return False
    return True


def require_folder(argument: str, path: str | None) -> None:
    """Check a local folder. An object store has none, and a server need not list its own."""
    if path and not isinstance(path, Url) and not os.path.isdir(path):
        kind = NotADirectoryError if os.path.exists(path) else FileNotFoundError
        raise kind(f"{argument} must be a folder, and there is none at {path}")


def read_bytes(path: str, offset: int = 0, length: int = -1) -> bytes:
    """Return a whole file, or `length` bytes from `offset` on, with one request."""
    if isinstance(path, Url):
        data: bytes = _ask("read", path, offset, length) if length else b""
        return data
    with open(path, "rb") as file:
        if offset:
            file.seek(offset)
        return file.read(length)


def names_under(folder: Url, depth: int = 0) -> list[str]:
    """List files relative to a folder, as `Client.names_under` does, and sort them."""
    return sorted(_ask("names_under", folder, depth))


def _fits(names: list[str], patterns: list[str]) -> bool:
    """Match the parts of a path as `glob` does, whose wildcards pass over hidden names."""
    if not names or not patterns:
        return not names and not patterns
    is_shown = patterns[0].startswith(".") or not names[0].startswith(".")
    if patterns[0] == "**":
        rest = patterns[1:] or ["*"]
        return _fits(names, rest) or (is_shown and _fits(names[1:], patterns))
    is_match = is_shown and fnmatch.fnmatchcase(names[0], patterns[0])
    return is_match and _fits(names[1:], patterns[1:])


def matches(pattern: Url) -> list[str]:
    """Return the files that fit a glob pattern, sorted."""
    if not (wildcard := _WILDCARD.search(pattern.path)):
        return [pattern]
    cut = pattern.path.rfind("/", 0, wildcard.start()) + 1
    folder, wanted = pattern.with_path(pattern.path[:cut]), pattern.path[cut:].split("/")
    found = names_under(folder, 0 if "**" in wanted else len(wanted))
    names = [name for name in found if not name.endswith("/")]
    return [join(folder, name) for name in names if _fits(name.split("/"), wanted)]


class _RemoteFile(io.RawIOBase):
    """Each read is one request."""

    def __init__(self, url: Url):
        self._url, self._size, self._place = url, file_size(url), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._size - self._place, 0)
        length = left if size is None or size < 0 else min(size, left)
        data = read_bytes(self._url, self._place, length)
        self._place += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, target: Any) -> int:
        data = self.read(len(target))
        target[: len(data)] = data
        return len(data)


def open_file(path: str) -> BinaryIO:
    """Open a seekable file, for one thread at a time."""
    if isinstance(path, Url):
        return io.BufferedReader(_RemoteFile(path), _SMALLEST_BLOCK)
    return open(path, "rb")


def open_whole(path: str) -> BinaryIO:
    """Open a file that will be read to its end, which takes one request."""
    return io.BytesIO(read_bytes(path)) if isinstance(path, Url) else open(path, "rb")


class _Blocks:
    """Reads a remote file in blocks, which grow while the reads go forward in small steps."""

    def __init__(self, url: Url):
        self._url, self._start, self._block, self._length = url, 0, b"", 0
        self._is_last = False

    def __call__(self, length: int, offset: int) -> bytes:
        offset, end = int(offset), self._start + len(self._block)
        if offset < self._start or (offset + length > end and not self._is_last):
            grown = min(2 * self._length, _LARGEST_BLOCK) * (self._start <= offset <= end + _NEAR)
            self._length = max(grown, _SMALLEST_BLOCK, length)
            self._start, self._block = offset, read_bytes(self._url, offset, self._length)
            self._is_last = len(self._block) < self._length
        return self._block[offset - self._start : offset - self._start + length]


@contextmanager
def random_access(path: str) -> Iterator[ReadAt]:
    """Open a file for many small reads, such as those of its records' headers."""
    if isinstance(path, Url):
        yield _Blocks(path)
    else:
        with open(path, "rb", buffering=0) as file:
            yield partial(read_at, file.fileno())


def for_each(
    function: Callable[..., T], paths: Sequence[str], *others: Iterable[Any], at_once: int = 16
) -> Iterator[T]:
    """Like `map`, but several remote files are worked on at once."""
    if not any(isinstance(path, Url) for path in paths):
        return map(function, paths, *others)
    return overlapped(lambda row: function(*row), zip(paths, *others, strict=True), at_once)
