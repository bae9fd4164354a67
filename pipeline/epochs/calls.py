"""Gives each call of a `Transform` a seed and a position, so that no two calls draw alike."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dalliance.pipeline.operators.keys import derive_key, fresh_seed


@dataclass(eq=False)
class _Process:
    lineage: str = ""
    """For each fork that led to this process, a slash and the number of forks before it."""
    forks: int = 0
    copies: Iterator[int] = field(default_factory=itertools.count)
    """Numbers the counters in the order of their first calls here."""
    lock: threading.Lock = field(default_factory=threading.Lock)


_process = _Process()


def _count_fork() -> None:
    _process.forks += 1


def _enter_child() -> None:
    global _process
    _process = _Process(f"{_process.lineage}/{_process.forks}")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=_count_fork, after_in_child=_enter_child)


def _name_of_this_copy() -> str:
    """Tell the copies in child processes apart. In the main process the name is empty."""
    loading = sys.modules.get("torch.utils.data")
    worker = loading and loading.get_worker_info()
    if worker:  # its seed is new in each epoch, and follows `torch.manual_seed`
        return f"worker {worker.seed}"
    if _process.lineage or multiprocessing.parent_process():
        # A pool of processes sends a new copy with each task.
        name = multiprocessing.current_process().name
        return f"{name}{_process.lineage} copy {next(_process.copies)}"
    return ""


class CallCounter:
    """Counts calls. Without a seed, positions come from PyTorch's generator if that is loaded."""

    def __init__(self, seed: int | None, calls: int = 0):
        self._given = seed
        self._process: _Process | None = None
        self._calls, self._seed = calls, 0
        self._torch: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return CallCounter, (self._given, self._calls)

    def take(self) -> tuple[int, int]:
        """Return the seed and the position of a new call."""
        with _process.lock:
            if self._process is not _process:
                self._begin()
            if self._torch:
                return self._seed, self._torch.randint(1 << 62, (), device="cpu").item()
            self._calls += 1
            return self._seed, self._calls - 1

    def _begin(self) -> None:
        seed, name = self._given, _name_of_this_copy()
        if seed is None:
            self._torch = sys.modules.get("torch")
            seed = 0 if self._torch else fresh_seed(per_process=True)
        if name:
            seed, self._calls = derive_key(seed, 0, name), 0
        self._seed, self._process = seed, _process
