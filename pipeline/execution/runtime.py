"""A built pipeline's moving parts: threads, memory, device and schedule."""

from __future__ import annotations

import os
import weakref

from dalliance.kernels.memory import Pool
from dalliance.kernels.queue import Device
from dalliance.pipeline.epochs.order import Cursor, Order
from dalliance.pipeline.epochs.recovery import OnError, Recovery
from dalliance.pipeline.execution.executor import Executor
from dalliance.pipeline.execution.plan import Plan
from dalliance.pipeline.execution.schedule import Schedule
from dalliance.pipeline.execution.threads import ThreadPool
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.sources.feeding import Feeding

_SAMPLES_PER_THREAD = 12  # in flight by default, so that few threads need to share each batch
_MAX_DEFAULT_DEPTH = 16


def open_device(device_id: int) -> Device:
    from dalliance.kernels.cuda import device

    return device.open_device(device_id)


def _pipeline_device(device_id: int) -> Device:
    try:
        return open_device(device_id)
    except RuntimeError as error:
        raise RuntimeError(
            f"{error}. To run the same graph on the CPU, set DALLIANCE_CPU_ONLY=1, or give the "
            "pipeline cpu_only=True"
        ) from error


class Runtime:
    def __init__(
        self,
        graph: Graph,
        order: Order,
        seed: int,
        *,
        num_threads: int,
        depth: int | None,
        device_id: int,
        on_error: OnError,
        feeding: Feeding,
    ):
        if on_error == "skip" and order.num_shards > 1:
            raise ValueError('on_error="skip" would put the ranks out of step; use "replace"')
        if on_error == "replace" and order.size is None:
            raise ValueError('on_error="replace" needs a reader to draw from; use "skip"')
        if depth is None:
            wanted = -(-num_threads * _SAMPLES_PER_THREAD // order.batch_size)
            depth = min(max(2, wanted), max(2, min(num_threads, _MAX_DEFAULT_DEPTH)))
        self.pid = os.getpid()
        self.device = _pipeline_device(device_id) if graph.uses_gpu else None
        feeds = feeding.open(graph, order.batch_size, seed)
        in_flight = depth if all(feed.prefetches for feed in feeds.values()) else 1
        self.recovery = Recovery(on_error, order)
        self._pool = Pool(keep=2 * num_threads + depth + 4)
        plan = Plan(graph)
        self._threads = ThreadPool(num_threads, self.device.attach if self.device else lambda: None)
        # Ctrl-C may keep the runtime from reaching its owner, who would close it.
        weakref.finalize(self, self._threads.close)
        if order.seed is not None:
            # This compiles the order's kernel. Ctrl-C in the compiler could leave its locks held.
            self._threads.attempt(lambda: order.samples(Cursor()))
        self.executor = Executor(
            plan,
            pool=self._pool,
            recovery=self.recovery,
            threads=self._threads,
            device=self.device,
            depth=in_flight,
        )
        self.schedule = Schedule(order, seed, feeds, self.executor, self.recovery, depth)

    def close(self, wait: bool = False) -> None:
        """With `wait`, return only when the samples that have begun are done."""
        if self.pid != os.getpid():
            return
        self.schedule.close()
        self._threads.close()
        if wait:
            self._threads.join()
        for feed in self.schedule.feeds.values():
            feed.close(wait)
        self.executor.release_memory()
        self._pool.clear()
        if self.device:
            self.device.close()
