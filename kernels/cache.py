"""The kernel cache on disk, which several processes may fill at once."""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
import threading
import warnings
from collections.abc import Callable
from pathlib import Path

from dalliance.kernels.system import others_can_write

COMPILE_LOCK = threading.RLock()
"""Held while compiling. A fork waits for it, so no child inherits a compiler in mid-step."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=COMPILE_LOCK.acquire,
        after_in_parent=COMPILE_LOCK.release,
        after_in_child=COMPILE_LOCK.release,
    )


def _make_private(directory: Path) -> None:
    """Make a directory if it is missing, and raise if another user could put code in it."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if others_can_write(directory.stat()):
        raise PermissionError(f"other users can write to {directory}")


def _new_file(directory: Path) -> Path:
    """Make an empty file. Where Windows denies that, `tempfile` would try other names for hours."""
    path = directory / f"tmp{os.urandom(16).hex()}"
    path.touch(0o600, exist_ok=False)
    return path


@functools.cache
def cache_directory() -> Path:
    """Return a directory that only this user can write to, since its contents are executed."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = Path(os.environ.get("DALLIANCE_CACHE_DIR") or Path(base, "dalliance")) / "kernels"
    try:
        directory = directory.absolute()
        _make_private(directory)
        _new_file(directory).unlink()
    except OSError as error:
        warnings.warn(
            f"{directory} cannot hold the kernel cache ({error}), so every run compiles anew; "
            "set DALLIANCE_CACHE_DIR to a private, writable directory",
            stacklevel=1,
        )
        directory = Path(tempfile.mkdtemp(prefix="dalliance-"))
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def write_atomically(path: Path, content: bytes) -> None:
    """Write a whole file or, if anything fails or interrupts, none."""
    _make_private(path.parent)
    temporary = _new_file(path.parent)
    try:
        with open(temporary, "r+b") as file:
            file.write(content)
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def _stored(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        _make_private(path.parent)  # it may have been deleted, and made again by somebody else
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """Return the file `name`, building it if it is missing, unreadable or fails its checksum."""
    path = cache_directory() / name
    if (content := _stored(path)) is not None:
        return content
    content = build()
    stored = hashlib.sha256(content).digest() + content
    try:
        try:
            write_atomically(path, stored)
        except FileNotFoundError:  # the directory was deleted during the write
            write_atomically(path, stored)
    except OSError as error:
        if _stored(path) is not None:  # Windows replaces no file that another rank is reading
            return content
        # Without the temporary file's name the text repeats, so Python shows it once.
        reason = error.strerror or error
        warnings.warn(f"a kernel could not be cached in {path.parent}: {reason}", stacklevel=1)
    return content
