"""Measures the second thread's gain, and a busy training thread."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.entrants import ours
from benchmarks.graphs import FIRST_EPOCH, plain
from benchmarks.timing import OURS, Entrant, Job, batches_per_second, race
from dalliance import fn


def beside_busy_thread(entrant: Entrant, seconds: float) -> tuple[float, float]:
    """Return a pipeline's rate alone, and while another thread runs Python."""
    stop = threading.Event()

    def spin() -> None:
        while not stop.is_set():
            sum(range(100))

    alone = batches_per_second(entrant, seconds)
    threading.Thread(target=spin).start()
    for _ in range(2 * entrant.ahead):
        entrant.step()
    try:
        return alone, batches_per_second(Entrant(entrant.step), seconds)
    finally:
        stop.set()


def scaling_figures(files: Sequence[Path], cores: int, rounds: int) -> dict[str, str]:
    def first() -> Any:
        return plain(fn, list(files) * 20, **FIRST_EPOCH)

    starts = {OURS: ours(first, 1), "all": ours(first, cores)}
    rates = race(Job("scaling", starts, batches_checked=4), 2 * rounds, 1.0)
    figures = {f"the first recipe: {cores} threads over 1": f"{rates['all'] / rates[OURS]:.2f}x"}
    entrant = ours(first, 1)()
    alone, beside = np.max([beside_busy_thread(entrant, 1.5) for _ in range(rounds)], axis=0)
    label = "speed that one worker keeps beside a thread that runs Python without pause"
    return figures | {label: f"{beside / alone:.0%}"}
