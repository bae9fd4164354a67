"""Compact lists of paths, and reading them with no Python per file and without the GIL."""

import ctypes
import hashlib
import os
import stat
from collections.abc import Iterable
from typing import Any

import numpy as np

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Array, Batch, as_extent
from dalliance.kernels.cpu.pointers import View, libc, memccpy, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import U8
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context

_open, _lseek, _pread, _close = libc("open", 32), libc("lseek"), libc("pread"), libc("close", 32)
_FLAGS = os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC  # a FIFO would block the call to open
_SEEK_END = os.SEEK_END
_PATH_MAX = 4096
_SLASH = ord("/")
_EXPECTED_SIZE = 1 << 18  # bytes; pages that no file reaches are never touched
_FAILED, _NO_ROOM = 0, 1  # in place of an address


class Paths:
    """Paths under a root, held as one block of bytes so that millions take little memory."""

    def __init__(self, names: Iterable[Any], root: str = ""):
        """The names are strings or path objects. An absolute one ignores the root."""
        block = bytearray(os.fsencode(os.path.join(os.getcwd(), root, "")) + b"\0")
        count = 0
        for name in names:
            block += os.fsencode(name)
            block.append(0)
            count += 1
        self.root = root
        self._block = block
        self._ends = np.flatnonzero(np.frombuffer(block, np.uint8) == 0)
        if len(self._ends) != count + 1:
            raise ValueError("a path must not contain the character NUL")
        self._address = address_of(np.frombuffer(block, np.uint8))

    @classmethod
    def given(cls, argument: str, value: Any, root: str = "") -> "Paths":
        """Check an argument that is a path or a list of them."""
        if isinstance(value, set | frozenset):
            raise TypeError(f"{argument} must be in a fixed order, unlike a set; use sorted()")
        try:
            return cls([value] if isinstance(value, str | bytes | os.PathLike) else value, root)
        except TypeError as error:
            raise TypeError(f"{argument} must be a list of paths: {error}") from None

    def __len__(self) -> int:
        return len(self._ends) - 1

    def _name(self, index: int) -> bytes:
        return bytes(self._block[self._ends[index] + 1 : self._ends[index + 1]])

    def __getitem__(self, index: int) -> str:
        return os.path.join(self.root, os.fsdecode(self._name(index)))

    def absolute(self, index: int) -> bytes:
        """Return the path as it is opened, whatever the working directory has become."""
        return os.path.join(bytes(self._block[: self._ends[0]]), self._name(index))

    def locate(self, which: Array) -> tuple[int, Array]:
        """Return the addresses of the root and of some names, all C strings."""
        return self._address, self._ends[which] + (self._address + 1)

    def fingerprint(self) -> str:
        """Digest the names, leaving out the folders that all of them share."""
        names = self._block[self._ends[0] :]
        shared = self._name(0) if len(self) else b""
        while shared:
            shared = shared[: shared.rfind(b"/", 0, -1) + 1]
            if names.count(b"\0" + shared) >= len(self):
                break
        return hashlib.sha256(names.replace(b"\0" + shared, b"\0")).hexdigest()


@Translated
def _read_file(row: View) -> None:
    """Read a range of a file to the arena's next free place, and give its address and size."""
    root, name = view(row[0], _PATH_MAX, np.uint8), view(row[1], _PATH_MAX, np.uint8)
    offset, size, result = row[2], row[3], view(row[4], 2, np.int64)
    arena, used = view(row[6], row[7], np.uint8), view(row[8], 1, np.int64)
    if result[0] != _NO_ROOM:
        return
    result[0] = _FAILED
    length = 0
    while name[0] != _SLASH and length < _PATH_MAX and root[length]:
        arena[length] = root[length]
        length += 1
    left = _PATH_MAX - length
    if not memccpy(span(arena, length, left), span(name, 0, left), 0, left):
        return
    file = _open(row[6], _FLAGS)
    if file < 0:
        return
    available = _lseek(file, 0, _SEEK_END) - offset
    size = available if size < 0 else size
    if offset >= 0 and 0 <= size <= available and size <= MAX_SAMPLE_SIZE:
        result[1] = size
        if used[0] + size > row[7]:
            result[0] = _NO_ROOM
        else:
            address, done = span(arena, used[0], size), 0
            while done < size:
                got = _pread(file, address + done, size - done, offset + done)
                if got <= 0:
                    break
                done += got
            if done == size:
                result[0] = address
                used[0] += size + 63 & ~63
    _close(file)


def read_files(
    ctx: Context,
    paths: Paths,
    which: Array,
    offsets: Array | int = 0,
    lengths: Array | int = -1,
) -> Batch:
    """Return the bytes of `paths[which[i]]` for each sample, ready to be looked at.

    A length of -1 reads to the end. Each sample's address is a multiple of 64.
    """
    count = ctx.count
    found = np.full((count, 2), _NO_ROOM, np.int64)
    request = (*paths.locate(which), offsets, lengths)
    results = Batch.from_array(found)
    # Guessing the room saves a pass for the sizes, and with it one release of the GIL.
    room = min(max(count, 8), 256) * _EXPECTED_SIZE
    owners: tuple[object, ...] = ()
    while True:
        arena = ctx.host.allocate(_PATH_MAX + room)  # paths are joined at its start
        owners += (arena,)
        used = ctypes.c_int64(_PATH_MAX)
        space = (arena.address, _PATH_MAX + room, ctypes.addressof(used))
        ctx.call(_read_file, *request, results, *space)
        ctx.host.flush()
        addresses, sizes = found.T
        if addresses.min() > _NO_ROOM:
            return Batch(addresses, (as_extent(sizes),), U8, owners)
        if (addresses == _FAILED).any():
            ends = np.broadcast_to(offsets + np.maximum(lengths, 0), count)
            raise ctx.bad_files(
                {
                    int(i): _why(paths.absolute(which[i]), ends[i])
                    for i in np.flatnonzero(addresses == _FAILED)
                }
            )
        room = int((sizes[addresses == _NO_ROOM] + 64).sum())


def _why(path: bytes, end: int) -> str:
    """Say why a file could not be read, at least as far as byte `end`."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return "it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file"
        with open(path, "rb") as file:
            file.read(1)
    except OSError as error:
        return error.strerror or str(error)
    if status.st_size < end:
        return f"it is truncated: it has {status.st_size:,} bytes, and {end:,} are needed"
    if status.st_size > MAX_SAMPLE_SIZE:
        return f"it has {status.st_size:,} bytes, and a sample's limit is {MAX_SAMPLE_SIZE:,}"
    return "reading it failed part of the way"
