"""Sets up each library to deliver batches, in its best ordinary way."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

import dalliance
from benchmarks.timing import BATCH_SIZE, Entrant

Start = Callable[[], Entrant]


def ours(
    graph: Callable[[], Any],
    threads: int,
    batch_size: int = BATCH_SIZE,
    depth: int | None = None,
    **settings: Any,
) -> Start:
    def start() -> Entrant:
        define = dalliance.pipeline_def(graph, batch_size=batch_size, last_batch="drop", **settings)
        pipe = define(num_threads=threads, seed=1, prefetch_queue_depth=depth)
        return Entrant(lambda: pipe.run()[0], ahead=max(2, min(threads, 16)), arrange=np.array)

    return start


def nvidia(graph: Callable[[], Any], threads: int, *, prefetch: bool, **settings: Any) -> Start:
    """A single operator gains nothing from prefetching, since it has all the threads."""
    from nvidia import dali  # FFCV's environment uses this module without DALI.

    if not prefetch:
        settings |= {"exec_async": False, "exec_pipelined": False, "prefetch_queue_depth": 1}
    settings.setdefault("batch_size", BATCH_SIZE)

    def start() -> Entrant:
        define = dali.pipeline_def(device_id=None, seed=1, **settings)
        pipe = define(graph)(num_threads=threads)
        return Entrant(lambda: pipe.run()[0], 2 * prefetch, lambda batch: batch.as_array())

    return start


def per_sample(function: Callable[..., Any], threads: int, *columns: Any) -> Start:
    """Call a function that releases the GIL on each sample."""

    def start() -> Entrant:
        mapper: Any = map if threads == 1 else ThreadPoolExecutor(threads).map
        return Entrant(lambda: list(mapper(function, *columns)))

    return start


class _Mapped:
    def __init__(self, load: Callable[[Any], Any], items: Sequence[Any]):
        self._load, self._items = load, items

    def __len__(self) -> int:
        return 1000 * len(self._items)  # an epoch's end would stall the workers

    def __getitem__(self, index: int) -> Any:
        return self._load(self._items[index % len(self._items)]), index % 10


def data_loader(
    load: Callable[[Any], Any],
    items: Sequence[Any],
    threads: int,
    collate: Callable[[Any], Any] | None = None,
) -> Start:
    """PyTorch's loader: in this process for one thread, else with a process for each."""
    workers = 0 if threads == 1 else threads

    def start() -> Entrant:
        batches: Iterator[Any] = iter(
            torch.utils.data.DataLoader(
                _Mapped(load, items), BATCH_SIZE, num_workers=workers, collate_fn=collate
            )
        )
        return Entrant(lambda: next(batches)[0], ahead=2 * workers)

    return start
