"""The measurements of benchmarks/overhead.py. A process takes one, and prints it as JSON.

They also run on release 31cda84, so they use little but the public API.
"""

import ctypes
import inspect
import itertools
import json
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks import graphs
from benchmarks.feeding_probes import jpegs, megabytes
from benchmarks.timing import settle
from dalliance import Pipeline, fn, pipeline_def

_HAS_INDEX = "index_size" in inspect.signature(fn.decoders.image).parameters
_UNINDEXED = graphs.FIRST_EPOCH if _HAS_INDEX else {}
_GRAPHS: dict[str, Callable[[list[Path]], Any]] = {
    "plain": lambda files: graphs.plain(fn, files * 20, **_UNINDEXED),
    "noisy": lambda files: graphs.noisy(fn, files * 20, lambda x: fn.dropout(x, 0.1), **_UNINDEXED),
    "decoded": lambda files: graphs.plain(fn, files, cache_size=2048),
    "heavy": lambda files: graphs.heavy(files * 20, **_UNINDEXED),
    "small": lambda files: graphs.small_pictures(),
}


def _pipeline(folder: str, graph: str, batch_size: int, threads: int) -> Pipeline:
    define = pipeline_def(lambda: _GRAPHS[graph](jpegs(folder)), last_batch="drop")
    return define(batch_size=batch_size, num_threads=threads, seed=1)


def _least_per_image(pipe: Pipeline, batches: int, meter: Callable[[float], float]) -> float:
    """Return how far a meter advances for each image, in the best of three passes.

    The meter is given the CPU time that this function has spent on waiting.
    """
    readings, waiting = [], 0.0
    for _ in range(4):  # the first pass warms up
        for _ in range(batches):
            pipe.run()
        start = time.thread_time()
        settle()  # so that the batches in flight are counted whole
        waiting += time.thread_time() - start
        readings.append(meter(waiting))
    pipe.close()
    return float(np.diff(readings).min()) / batches / pipe.batch_size


def cpu_microseconds(folder: str, graph: str, batch_size: int, batches: int) -> float:
    pipe = _pipeline(folder, graph, batch_size, 1)
    return 1e6 * _least_per_image(pipe, batches, lambda own: time.process_time() - own)


def calls(folder: str, graph: str, batch_size: int, threads: int, batches: int) -> float:
    """Count the calls of Python and C functions on all threads."""
    count = 0

    def profile(frame: Any, event: str, argument: Any) -> None:
        nonlocal count
        count += event in ("call", "c_call")

    def run() -> None:
        sys.setprofile(profile)
        plain_run()
        sys.setprofile(None)

    threading.setprofile(profile)
    pipe = _pipeline(folder, graph, batch_size, threads)
    plain_run = pipe.run
    with mock.patch.object(pipe, "run", run):
        return _least_per_image(pipe, batches, lambda own: count)


def gil_microseconds(folder: str, graph: str, batch_size: int, threads: int, batches: int) -> float:
    """Return the CPU time outside our GIL-free calls, which is no less than the GIL is held."""
    free: list[float] = []
    releasing = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)

    def timed(address: int) -> Callable[..., Any]:
        function = releasing(address)

        def call(*arguments: int) -> Any:
            start = time.thread_time()
            result = function(*arguments)
            free.append(time.thread_time() - start)
            return result

        return call

    pipe = _pipeline(folder, graph, batch_size, threads)
    modules = [each for name, each in sys.modules.items() if name.startswith("dalliance.kernels")]
    for module, name in itertools.product(modules, ["RELEASING_GIL", "_RELEASING_GIL"]):
        if hasattr(module, name):
            setattr(module, name, timed)
    return 1e6 * _least_per_image(pipe, batches, lambda own: time.process_time() - own - sum(free))


def peak_megabytes(folder: str, threads: int) -> float:
    pipe = _pipeline(folder, "plain", 64, threads)
    for _ in range(40):
        _held = pipe.run()  # as a training loop holds its batch
    settle()
    return megabytes("VmHWM")


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
