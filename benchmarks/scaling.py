"""What limits ours on many cores: the time that holds the GIL, and a busy training thread."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.entrants import ours
from benchmarks.recipes import FIRST_EPOCH, MEAN, STD, plain
from benchmarks.timing import BATCH_SIZE, OURS, Entrant, Job, batches_per_second, race, settle
from dalliance import fn
from dalliance.kernels.cpu import program

_MANY_THREADS = 16  # they get shorter chunks than few do, and so more Python for each image


def _small_pictures() -> Any:
    pictures = np.random.default_rng(0).integers(0, 256, (50_000, 32, 32, 3), np.uint8)
    data = pictures, np.arange(len(pictures)) % 10
    x, labels = fn.readers.dataset(data, layout="HWC", random_shuffle=True)
    x = fn.paste(x, ratio=1.25, fill_value=0)
    place = {f"crop_pos_{axis}": fn.random.uniform(range=(0, 1)) for axis in "xy"}
    mirror = fn.random.coin_flip()
    x = fn.crop_mirror_normalize(x, crop=(32, 32), mean=MEAN, std=STD, mirror=mirror, **place)
    return x, labels


def gil_seconds(entrant: Entrant, batches: int) -> float:
    """Return a batch's CPU time outside our GIL-free calls: no less than the GIL is held."""
    free = []
    releasing = program._RELEASING_GIL

    def timed(address: int) -> Callable[..., Any]:
        def call(*arguments: int) -> Any:
            start = time.thread_time()
            result = releasing(address)(*arguments)
            free.append(time.thread_time() - start)
            return result

        return call

    def spent(steps: int) -> float:
        for _ in range(steps):
            entrant.step()
        settle()  # so that no call is counted in part
        return time.process_time() - sum(free)

    with mock.patch.object(program, "_RELEASING_GIL", timed):
        totals = [spent(batches) for _ in range(4)]  # the first pass warms up
    return float(np.diff(totals).min()) / batches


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
    for name, graph, size, batches in [
        ("the first recipe", first, BATCH_SIZE, 32),
        ("the first recipe", first, 256, 12),
        ("32x32 pictures from memory (pad, crop, flip, normalise)", _small_pictures, 512, 300),
    ]:
        for threads in 1, _MANY_THREADS:
            each = gil_seconds(ours(graph, threads, size)(), batches) / size
            label = f"GIL time per image: {name}, batch {size}, `num_threads={threads}`"
            figures[label] = f"{each * 1e6:.1f} µs"
    entrant = ours(first, 1)()
    alone, beside = np.max([beside_busy_thread(entrant, 1.5) for _ in range(rounds)], axis=0)
    label = "speed that one worker keeps beside a thread that runs Python without pause"
    return figures | {label: f"{beside / alone:.0%}"}
