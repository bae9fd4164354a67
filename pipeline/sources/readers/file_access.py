"""Compact lists of paths, and reading them with no Python per file and without the GIL."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.cpu import system_calls
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64, U8
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.kernels.system import decode_path, with_slashes
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.storage.urls import (
    SCHEME,
    Url,
    is_url,
    join,
    refuse_broken_url,
    spelled_out,
)

_EXPECTED_SIZE = 1 << 19  # bytes; a larger file is opened a second time, once there is room for it
_URL = re.compile(b"\0" + SCHEME.pattern.encode())
_FAILED = -1  # in place of a size


class Paths:
    """Paths under a root, held as one block of bytes so that millions take little memory."""

    is_remote = False
    """Whether any of them is a URL."""

    def __init__(
        self, names: Iterable[Any], root: str = "", options: Mapping[str, Any] | None = None
    ):
        """The names are strings or path objects. An absolute one ignores the root.

        With `options`, which are those of the storage, the root and the names may be URLs.
        """
        block = bytearray(os.fsencode(os.path.join(os.getcwd(), root, "")) + b"\0")
        count = 0
        for name in names:
            block += os.fsencode(name.full if type(name) is Url else name)
            block.append(0)
            count += 1
        self.root, self._options = root, options
        if options is not None:
            self.is_remote = isinstance(root, Url) or (b"://" in block and bool(_URL.search(block)))
        self._block = block
        self._ends = np.flatnonzero(np.frombuffer(block, np.uint8) == 0)
        if len(self._ends) != count + 1:
            raise ValueError("a path must not contain the character NUL")
        self._address = address_of(np.frombuffer(block, np.uint8))

    @classmethod
    def given(cls, argument: str, value: Any, root: str, options: Mapping[str, Any]) -> "Paths":
        """Check an argument that is a path or a list of them, and spell out its ranges."""
        if isinstance(value, set | frozenset):
            raise TypeError(f"{argument} must be in a fixed order, unlike a set; use sorted()")
        try:
            names = [value] if isinstance(value, str | bytes | os.PathLike) else value
            paths = cls(map(_as_key, names) if isinstance(root, Url) else names, root, options)
        except TypeError as error:
            raise TypeError(f"{argument} must be a list of paths: {error}") from None
        if len(paths):
            refuse_broken_url(decode_path(paths._name(0)))
        return cls(paths._spelled_out(), root, options) if b"{" in paths._block else paths

    def _spelled_out(self) -> Iterator[str]:
        for index in range(len(self)):
            name = decode_path(self._name(index))
            is_literal = "{" not in name or os.path.exists(decode_path(self.absolute(index)))
            yield from [name] if is_literal else spelled_out(name)

    def subset(self, indices: Iterable[int]) -> "Paths":
        if self.is_remote:
            return Paths(map(self._name, indices), self.root, self._options)
        return Paths(map(self.absolute, indices))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def _name(self, index: int) -> bytes:
        return bytes(self._block[self._ends[index] + 1 : self._ends[index + 1]])

    def __getitem__(self, index: int) -> str:
        name = decode_path(self._name(index))
        if self.is_remote:
            return join(self.root, name, self._options)
        return os.path.join(self.root, name)

    def url(self, index: int) -> Url:
        """Return one of some remote paths, among which there may be local ones."""
        path = self[index]
        if isinstance(path, Url):
            return path
        return Url(f"file://{decode_path(self.absolute(index))}", {})

    def absolute(self, index: int) -> bytes:
        """Return the path as it is opened, whatever the working directory has become."""
        return os.path.join(bytes(self._block[: self._ends[0]]), self._name(index))

    def locate(self, ctx: Context, index: Number) -> tuple[int, Number]:
        """Return the addresses of the root and of a name, both C strings."""
        return self._address, ctx.load(ctx.constant(self._ends), index) + (self._address + 1)

    def fingerprint(self) -> str:
        """Digest the names, leaving out the folders that all of them share."""
        if self.is_remote and _URL.search(self._block):  # as a local copy's, without the queries
            names_given = (decode_path(self._name(index)) for index in range(len(self)))
            local = (Url(name, {}).path if is_url(name) else name for name in names_given)
            return Paths(local).fingerprint()
        separator = os.fsencode(os.sep)  # a checkpoint may move to another system
        names = self._block[self._ends[0] :].replace(separator, b"/")
        shared = self._name(0).replace(separator, b"/") if len(self) else b""
        while shared:
            shared = shared[: shared.rfind(b"/", 0, -1) + 1]
            if names.count(b"\0" + shared) >= len(self):
                break
        return hashlib.sha256(names.replace(b"\0" + shared, b"\0")).hexdigest()


def _as_key(name: Any) -> Any:
    """Spell a name under a URL. On Windows a path object would give it backslashes."""
    return with_slashes(os.fsdecode(name)) if isinstance(name, os.PathLike) else name


@Translated
def _read_file(row: View) -> None:
    """Give the size of a range of a file, and read the range if there is room for it."""
    offset, size, result = row[2], row[3], view(row[4], 1, np.int64)
    target, room = row[8], row[9]
    result[0] = _FAILED
    file = system_calls.open_file(view(row[6], row[7], np.uint8), row[0], row[1])
    if file < 0:
        return
    available = system_calls.size_of_file(file) - offset
    size = available if size < 0 else size
    if offset >= 0 and 0 <= size <= available and size <= MAX_SAMPLE_SIZE:
        done = 0 if size <= room else size
        while done < size:
            got = system_calls.read_some(file, target + done, size - done, offset + done)
            if got <= 0:
                break
            done += got
        result[0] = size if done == size else _FAILED
    system_calls.close_file(file)


def read_file(
    ctx: Context, paths: Paths, index: Number, offset: Number = 0, length: Number = -1
) -> Sample:
    """Return some bytes of `paths[index]`, at a multiple of 64. A length of -1 reads to the end."""
    result, path = ctx.empty((), I64), ctx.empty((system_calls.PATH_SCRATCH,), U8)
    room = n.where(length < 0, _EXPECTED_SIZE, n.minimum(length, MAX_SAMPLE_SIZE))
    for _ in range(2):
        target = ctx.empty((room,), U8)
        ctx.call(_read_file, *paths.locate(ctx, index), offset, length, result, path, target)
        size = ctx.load(result)
        if (size >= 0) & (size <= room):
            return target.view(0, (size,))
        if size < 0:
            break
        room = size
    raise BadSample(
        _why(paths.absolute(n.current(index)), n.current(offset + n.maximum(length, 0)))
    )


def _why(path: bytes, end: int) -> str:
    """Say why a file could not be read, at least as far as byte `end`."""
    if len(path) >= system_calls.PATH_MAX:
        return f"its path is too long: the limit is {system_calls.PATH_MAX - 1:,} bytes"
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return "it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file"
        with open(path, "rb") as file:
            file.read(1)
    except OSError as error:
        return os.strerror(error.errno) if error.errno else str(error)
    except UnicodeError:
        return "its path is not UTF-8, which Windows requires"
    if status.st_size < end:
        return f"it is truncated: it has {status.st_size:,} bytes, and {end:,} are needed"
    if status.st_size > MAX_SAMPLE_SIZE:
        return f"it has {status.st_size:,} bytes, and a sample's limit is {MAX_SAMPLE_SIZE:,}"
    return "reading it failed part of the way"
