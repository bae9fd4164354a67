"""Files and the clock for translated loops, with one form for POSIX and one for Windows.

Flags and clock numbers come from Python, since Linux and macOS give them different values.
"""

import os
import sys
import time
from typing import Any

import numpy as np

from dalliance.kernels.cpu.pointers import View, libc, quotient, span, view
from dalliance.kernels.cpu.translate import source_of
from dalliance.kernels.system import READ_FLAGS

source_of(__file__)

_WINDOWS = sys.platform == "win32"
PATH_MAX = 4096
PATH_SCRATCH = 3 * PATH_MAX if _WINDOWS else PATH_MAX
"""The bytes that `open_file` needs for a path, which Windows takes as UTF-16."""

_SLASH, _BACKSLASH, _COLON = b"/\\:"
_UTF8, _REFUSE_INVALID = 65001, 8  # CP_UTF8 and MB_ERR_INVALID_CHARS
_GENERIC_READ, _SHARE_ALL, _OPEN_EXISTING = 1 << 31, 7, 3
_LONGEST_READ = 1 << 30  # macOS and Windows refuse 2 GiB
_SECOND = 1_000_000_000

# `open` is variadic, and Apple silicon passes such arguments on the stack, so it is given no mode.
_open, _pread, _clock_gettime = libc("open", 32), libc("pread"), libc("clock_gettime", 32)
_create_file, _descriptor_of = libc("CreateFileW"), libc("_open_osfhandle", 32)
_read, _to_utf16 = libc("_read", 32), libc("MultiByteToWideChar", 32)
_counter, _frequency = libc("QueryPerformanceCounter", 32), libc("QueryPerformanceFrequency", 32)
_lseek = libc("_lseeki64" if _WINDOWS else "lseek")
close_file = libc("_close" if _WINDOWS else "close", 32)


def _join(path: View, root: View, kept: int, name: View) -> bool:
    """Write at most `kept` bytes of the root and then the name. Say whether they fit."""
    length = 0
    while length < kept and root[length]:
        path[length] = root[length]
        length += 1
    for at in range(PATH_MAX - length):
        path[length + at] = name[at]
        if not name[at]:
            return True
    return False


def _open_posix(scratch: View, root: View, name: View) -> Any:
    if not _join(scratch, root, 0 if name[0] == _SLASH else PATH_MAX, name):
        return -1
    return _open(span(scratch, 0, PATH_MAX), READ_FLAGS)


def _is_separator(byte: int) -> bool:
    return (byte == _SLASH) | (byte == _BACKSLASH)


def _open_windows(scratch: View, root: View, name: View) -> Any:
    kept = 0 if name[0] and name[1] == _COLON else PATH_MAX
    if _is_separator(name[0]):  # two start a server's name, and one stays on the root's drive
        kept = 2 if root[0] and root[1] == _COLON and not _is_separator(name[1]) else 0
    path, wide = span(scratch, 0, PATH_MAX), span(scratch, PATH_MAX, 2 * PATH_MAX)
    if not _join(scratch, root, kept, name):
        return -1
    if not _to_utf16(_UTF8, _REFUSE_INVALID, path, -1, wide, PATH_MAX):
        return -1
    # Unlike the C library's `open`, this lets others rename or delete a file that is being read.
    handle = _create_file(wide, _GENERIC_READ, _SHARE_ALL, 0, _OPEN_EXISTING, 0, 0)
    return -1 if handle == -1 else _descriptor_of(handle, READ_FLAGS)


def _read_posix(file: int, address: int, size: int, offset: int) -> Any:
    return _pread(file, address, min(size, _LONGEST_READ), offset)


def _read_windows(file: int, address: int, size: int, offset: int) -> Any:
    if _lseek(file, offset, os.SEEK_SET) < 0:
        return -1
    return _read(file, address, min(size, _LONGEST_READ))


def _now_posix(words: View) -> Any:
    _clock_gettime(time.CLOCK_MONOTONIC, span(words, 0, 2))
    return words[0] * _SECOND + words[1]


def _now_windows(words: View) -> Any:
    _counter(span(words, 0, 1))
    _frequency(span(words, 1, 1))
    seconds = quotient(words[0], words[1])
    return seconds * _SECOND + quotient((words[0] - seconds * words[1]) * _SECOND, words[1])


_open_joined = _open_windows if _WINDOWS else _open_posix
_now = _now_windows if _WINDOWS else _now_posix
read_some = _read_windows if _WINDOWS else _read_posix
"""Reads from an offset to an address, and gives the number of bytes, or -1."""


def open_file(scratch: View, root: int, name: int) -> Any:
    """Give a descriptor for reading, or -1. `root` and `name` are the addresses of C strings.

    The root ends in a separator, and an absolute name ignores it.
    """
    return _open_joined(scratch, view(root, PATH_MAX, np.uint8), view(name, PATH_MAX, np.uint8))


def size_of_file(file: int) -> Any:
    return _lseek(file, 0, os.SEEK_END)


def nanoseconds(scratch: int) -> Any:
    """Read a monotonic clock. `scratch` is the address of two words."""
    return _now(view(scratch, 2, np.int64))
