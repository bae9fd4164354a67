"""Keeps Ctrl-C out of a user's generator, which it would end for good."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from types import FrameType, GeneratorType
from typing import Any

from dalliance.kernels.system import interrupt_main_thread

_PATIENCE = 2.0  # seconds; a generator that takes longer to yield counts as stuck


class Shield:
    """While it is entered, a first Ctrl-C waits until the generator has yielded."""

    def __init__(self) -> None:
        self.generator: GeneratorType[Any, Any, Any] | None = None
        self.timer: threading.Timer | None = None
        """It repeats the signal, if one is waiting."""
        self._previous: Callable[[int, FrameType | None], Any] | None = None

    def __enter__(self) -> None:
        handler = signal.getsignal(signal.SIGINT)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and callable(handler) and handler != self._handle:
            self._previous = handler
            signal.signal(signal.SIGINT, self._handle)

    def __exit__(self, *error: object) -> None:
        if self._previous and signal.getsignal(signal.SIGINT) == self._handle:
            signal.signal(signal.SIGINT, self._previous)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.timer or not (self.generator and self.generator.gi_running):
            self.interrupt(frame)
            return
        self.timer = threading.Timer(_PATIENCE, interrupt_main_thread)
        self.timer.start()

    def interrupt(self, frame: FrameType | None = None) -> None:
        """Let the signal take its course."""
        timer, self.timer = self.timer, None
        if timer:
            timer.cancel()
        assert self._previous is not None
        self._previous(signal.SIGINT, frame)
