"""Runs the sources of `external_source(parallel=True)` in worker processes, ahead of need."""

from __future__ import annotations

import inspect
import multiprocessing
import os
import pickle
import random
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, Self, TypeAlias

import cloudpickle
import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.sources.external_feeds import (
    BatchInfo,
    Called,
    Declared,
    Iterated,
    SampleInfo,
)
from dalliance.pipeline.sources.samples import Samples

_AHEAD = 2  # batches that are asked for before they are needed

_Outcomes: TypeAlias = "Future[list[bytes]]"
"""A task's pickled items. They stop short at an exception, which is then the last of them."""

# These two belong to a worker process.
_source: Any = None
_items: Iterator[Any] = iter(())


class _ByValue:
    """Unpickles as its source, which may be a lambda. A forked worker inherits it as it is."""

    def __init__(self, source: Any):
        self.source = source

    def __reduce__(self) -> Any:
        return _unpickled, (cloudpickle.dumps(self.source),)


def _unpickled(data: bytes) -> _ByValue:
    return _ByValue(pickle.loads(data))


def _begin(given: _ByValue) -> None:
    global _source
    _source = given.source
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _outcomes(give: Callable[[Any], Any], requests: Sequence[Any]) -> list[bytes]:
    """Pickling each item at once lets a source fill the same array again for the next."""
    outcomes = []
    try:
        for request in requests:
            outcomes.append(pickle.dumps(give(request), pickle.HIGHEST_PROTOCOL))
    except Exception as error:
        text = f"in a worker process:\n{traceback.format_exc()}"
        try:
            sent = pickle.loads(cloudpickle.dumps(error))
        except Exception:  # its class needs other arguments than those that it keeps
            sent = RuntimeError(f"{type(error).__name__}: {error}")
        sent.add_note(text)
        outcomes.append(cloudpickle.dumps(sent))
    return outcomes


def _call(request: tuple[Any, int]) -> Any:
    # Forked workers would otherwise repeat each other's draws from the global generators.
    info, key = request
    random.seed(key)
    np.random.seed(divmod(key, 2**32))
    return _source(info)


def _advance(restart: bool) -> Any:
    global _items
    try:
        if restart:
            _items = iter(())
            _items = iter(_source() if inspect.isgeneratorfunction(_source) else _source)
        return next(_items)
    except StopIteration:
        _items = iter(())  # some iterators start over by themselves, and asking ahead must not
        raise


def _item(outcome: bytes) -> Any:
    item = pickle.loads(outcome)
    if isinstance(item, Exception):
        raise item
    return item


def _started(source: Any, count: int, method: str) -> ProcessPoolExecutor:
    context = multiprocessing.get_context(method)
    pool = ProcessPoolExecutor(count, context, _begin, (_ByValue(source),))
    pool.submit(int)  # this forks, before the pipeline has threads of its own
    return pool


class CalledInProcesses(Called):
    """Divides a batch's calls among the workers, and guesses the calls of the next batches."""

    def __init__(self, operator: Declared, name: str, seed: int, count: int, method: str):
        super().__init__(operator)
        self._name, self._seed, self._count = name, seed, count
        self._pool = _started(operator.source, count, method)
        self._tasks: dict[tuple[int, ...], tuple[_Outcomes, int]] = {}
        """By a call's position, slot, iteration and epoch, its task and its place in that."""
        self._last = -2, 0
        """The iteration and the first position of the last batch."""

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        if not self._ended:
            self._ask(samples, iteration)
        return super().pull(samples, iteration)

    def _ask(self, samples: Samples, iteration: int) -> None:
        whole = self._operator.gives_batches
        positions = [0] if whole else samples.positions.tolist()
        follows = iteration == self._last[0] + 1
        stride, self._last = positions[0] - self._last[1], (iteration, positions[0])
        tasks: dict[tuple[int, ...], tuple[_Outcomes, int]] = {}
        for ahead in range(_AHEAD + self._count if whole else 1 + _AHEAD * follows):
            calls = [
                (position + ahead * stride, slot, iteration + ahead, samples.epoch)
                for slot, position in enumerate(positions)
            ]
            tasks |= {call: self._tasks[call] for call in calls if call in self._tasks}
            new = [call for call in calls if call not in tasks]
            size = max(1, -(-len(new) // self._count))
            for start in range(0, len(new), size):
                part = new[start : start + size]
                task = self._pool.submit(_outcomes, _call, [self._request(*each) for each in part])
                tasks |= {call: (task, place) for place, call in enumerate(part)}
        dropped = {task for task, _ in self._tasks.values()} - {task for task, _ in tasks.values()}
        self._tasks = tasks
        for task in dropped:
            task.cancel()

    def _request(self, position: int, slot: int, iteration: int, epoch: int) -> tuple[Any, int]:
        info: Any = SampleInfo(position, slot, iteration, epoch)
        if self._operator.gives_batches:
            info = BatchInfo(iteration, epoch) if self._operator.batch_info else iteration
            position = iteration
        return info, derive_key(self._seed, epoch, f"{self._name}/{position}")

    def _next(self, position: int, slot: int, iteration: int, epoch: int) -> Any:
        task, place = self._tasks[position, slot, iteration, epoch]
        return _item(task.result()[place])

    def close(self, wait: bool) -> None:
        self._pool.shutdown(wait, cancel_futures=True)


class _RemoteItems:
    """One pass over a source that a worker holds, `size` items to a task."""

    def __init__(self, pool: ProcessPoolExecutor, size: int):
        self._pool, self._size = pool, size
        self._tasks = deque([pool.submit(_outcomes, _advance, [True] + [False] * (size - 1))])
        self._place = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        while len(self._tasks) <= _AHEAD:
            self._tasks.append(self._pool.submit(_outcomes, _advance, [False] * self._size))
        outcomes = self._tasks[0].result()
        outcome, self._place = outcomes[self._place], (self._place + 1) % len(outcomes)
        if not self._place:
            self._tasks.popleft()
        return _item(outcome)


class IteratedInProcess(Iterated):
    """An iterator's items come in order, so one worker takes them all."""

    def __init__(self, operator: Declared, batch_size: int, method: str):
        super().__init__(operator, batch_size)
        self._pool = pool = _started(operator.source, 1, method)
        self._source = _Remote(pool, 1 if operator.gives_batches else batch_size)

    def close(self, wait: bool) -> None:
        self._pool.shutdown(wait, cancel_futures=True)


class _Remote:
    def __init__(self, pool: ProcessPoolExecutor, size: int):
        self._pool, self._size = pool, size

    def __iter__(self) -> _RemoteItems:
        return _RemoteItems(self._pool, self._size)
