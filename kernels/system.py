"""What differs between Linux, macOS and Windows. `cpu/system_calls.py` has native loops' part."""

import ctypes
import errno
import mmap
import os
import signal
import sys
import threading

if sys.platform == "win32":
    READ_FLAGS = os.O_RDONLY | os.O_BINARY | os.O_NOINHERIT
else:
    READ_FLAGS = os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC  # a FIFO would block the call to open

PILLOW_HAS_ZSTANDARD = sys.platform == "linux"
"""Whether the libtiff in Pillow's wheels has this codec, from Pillow 12 on."""

_C_FILE_NAMES = "_open_osfhandle", "_lseeki64", "_read", "_close"
_C_MATH_NAMES = "cos", "sin", "fmod", "fma", "fmaf"


def c_symbols() -> dict[str, int]:
    """Return the addresses of the C functions that LLVM must not look up by itself.

    A process on Windows has several C libraries. Each has its own file descriptors and rounds in
    its own way, so native loops take these functions from the one that Python uses.
    """
    if sys.platform == "win32":
        runtime = ctypes.CDLL("ucrtbase")
        return {
            name: ctypes.cast(runtime[name], ctypes.c_void_p).value or 0
            for name in _C_FILE_NAMES + _C_MATH_NAMES
        }
    return {}


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    """Read up to `size` bytes of a file. On Windows this moves the file's position."""
    if sys.platform == "win32":
        if offset >= os.fstat(descriptor).st_size:  # a seek far beyond the end is an error
            return b""
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)
    return os.pread(descriptor, size, offset)


def with_slashes(path: str) -> str:
    """Spell a path with the same separator on every system."""
    return path.replace(os.sep, "/")


def decode_path(path: bytes) -> str:
    """Decode any bytes. On Windows `os.fsdecode` refuses those that are not UTF-8."""
    try:
        return os.fsdecode(path)
    except UnicodeDecodeError:
        return path.decode(errors="surrogateescape")


def private_pages(nbytes: int) -> mmap.mmap:
    """Map memory that a forked child does not share, or raise a `MemoryError`."""
    try:
        if sys.platform == "win32":
            return mmap.mmap(-1, nbytes)
        return mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE)
    except (OSError, OverflowError) as error:
        # Windows has several codes for a lack of memory, and Python gives most of them as EINVAL.
        if sys.platform != "win32" and isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
        raise MemoryError from None


def others_can_write(status: os.stat_result) -> bool:
    """Go by a file's owner and mode. Windows has access lists instead, which are not read."""
    return sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022 != 0)


def interrupt_main_thread() -> None:
    """Send Ctrl-C from another thread, so that it also ends the main thread's sleep."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
