"""Makes a fork wait for the threads that hold a lock of an imaging library.

A child inherits every lock, but only the thread that forked. Pillow and imagecodecs import a
plug-in when they first meet its format, under that module's lock, and tifffile has locks of its
own. A child that needed one of them would wait for ever.
"""

import concurrent.futures.thread  # noqa: F401 - tifffile would add its handlers in mid-fork
import importlib
import os
import sys
import threading

from PIL import Image

_PATIENCE = 60  # seconds, which is more than the largest picture takes


class ForkGuard:
    """A context that many threads may be inside at once, and that a fork waits for all to leave."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._entrance = threading.Lock()
        self._inside: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        held = threading.Lock()
        held.acquire()
        with self._entrance:
            self._inside[threading.get_ident()] = held

    def __exit__(self, *error: object) -> None:
        if held := self._inside.pop(threading.get_ident(), None):
            held.release()

    def close(self) -> None:
        """Let no more threads in, and wait for the others that are inside."""
        self._entrance.acquire()
        for thread, held in self._inside.copy().items():
            # Ctrl-C may have kept a thread from leaving, so the wait has an end.
            if thread != threading.get_ident() and not held.acquire(timeout=_PATIENCE):
                self._inside.pop(thread, None)

    def open(self) -> None:
        self._entrance.release()


FORK_GUARD = ForkGuard()


def _before_fork() -> None:
    FORK_GUARD.close()
    if threading.active_count() > 1:
        # A user's data set opens pictures outside the guard. Importing a module waits for any
        # thread that is importing it, and once all plug-ins are in, no thread imports one again.
        Image.init()
        for name in [name for name in sys.modules.copy() if name.startswith("dalliance.")]:
            importlib.import_module(name)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=FORK_GUARD.open, after_in_child=FORK_GUARD.reset
    )
