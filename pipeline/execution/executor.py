"""Computes batches on the threads: several share the sample stage, and the last does the rest."""

from __future__ import annotations

import itertools
import time
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.memory import Pool
from dalliance.kernels.queue import Device, DeviceQueue
from dalliance.pipeline.epochs.recovery import Recovery
from dalliance.pipeline.execution.plan import Export, Plan
from dalliance.pipeline.execution.table import BatchTable
from dalliance.pipeline.execution.threads import Latch, ThreadPool
from dalliance.pipeline.execution.worker import Worker
from dalliance.pipeline.operators.errors import BadFile, blame, release_frames
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import describe_sample
from dalliance.pipeline.sources.samples import Samples
from dalliance.pipeline.sources.tensors import TensorList

_WORTH_A_THREAD = 0.02
"""CPU seconds. A thread holds the GIL to join a batch, so it should find this much work."""


@dataclass(eq=False)
class Job:
    """One batch on its way. Once `done`, it has outputs or an error, unless all was skipped."""

    samples: Samples
    feeds: Mapping[Step, tuple[Batch, ...]] = field(default_factory=dict)
    outputs: tuple[TensorList, ...] | None = None
    error: BaseException | None = None
    bad: int = 0
    """The number of samples whose files were bad."""
    bad_files: tuple[BadFile, ...] = ()
    done: Latch = field(default_factory=Latch)
    table: BatchTable | None = None
    is_cancelled: bool = False
    seconds: float = 0.0

    def cancel(self) -> None:
        """Let no further sample begin. Any thread may call it."""
        self.is_cancelled = True
        if table := self.table:
            table.stop()

    def raise_error(self) -> None:
        """Raise its error, if it has one, and forget it, since the traceback leads back here."""
        try:
            if self.error is not None:
                raise self.error
        finally:
            self.error = None


def _release_errors(errors: dict[int, BaseException]) -> None:
    while errors:
        release_frames(errors.popitem()[1])


class Executor:
    def __init__(
        self,
        plan: Plan,
        *,
        pool: Pool,
        recovery: Recovery | None = None,
        threads: ThreadPool | None = None,
        device: Device | None = None,
        depth: int = 1,
    ):
        """Without threads, `submit` computes the batch before it returns.

        `depth` batches are in flight at once, and together they must keep all threads busy.
        """
        self.plan, self.graph = plan, plan.graph
        self._pool, self._recovery, self._threads, self._device = pool, recovery, threads, device
        self._host, self._depth = HostQueue(pool), depth
        self._most_tasks = self._tasks = threads.size if threads else 1
        self._least_tasks = -(-self._most_tasks // depth)
        self._times: list[Array] = []
        self._idle: deque[Worker] = deque()

    def submit(self, job: Job, seed: int) -> None:
        samples, stage = job.samples, self.plan.stages[0]
        try:
            table = BatchTable(self.plan, seed, samples, job.feeds, {"cpu": self._host})
            table.start(stage)
        except Exception as error:
            self.fail(job, error)
        if job.error or not table.count:
            job.done.set()
            return
        job.table = table
        tasks = min(self._tasks, table.count) if stage.units else 1
        task = partial(self._work, job, tasks, itertools.count(1))
        for _ in range(tasks):
            if self._threads:
                self._threads.submit(task)
            else:
                task()

    def _work(self, job: Job, tasks: int, finished: Iterator[int]) -> None:
        table = job.table
        assert table is not None
        try:
            if self.plan.stages[0].units and table.unclaimed > 0:
                start = time.thread_time()
                self._run(table)
                job.seconds += time.thread_time() - start
        except BaseException as error:
            table.errors.setdefault(table.count, error)
        if table.errors:  # a closing pool drops its waiting tasks, and so the last may never run
            weakref.finalize(job, _release_errors, table.errors)
        if next(finished) < tasks:
            del job, table  # as below
            return
        try:
            if not job.is_cancelled:
                self._finish(job, table)
        except BaseException as error:
            self.fail(job, error)
        _release_errors(table.errors)
        job.bad_files, done = table.bad_files, job.done
        job.table = None
        # The user alone must hold the batch's memory, and an error's traceback leads here.
        del job, table
        done.set()

    def fail(self, job: Job, error: BaseException) -> None:
        """Give a job the error that the user gets in place of its batch."""
        release_frames(error)
        if isinstance(error, MemoryError):
            error = self.out_of_memory(len(job.samples), error)
        vars(error)["_is_of_batch"] = True  # so a worker's SystemExit is not taken for a signal's
        job.error = error

    def out_of_memory(self, count: int, cause: MemoryError) -> MemoryError:
        """Return the error for a batch of `count` samples, which says what to lower."""
        advice = "Give fewer or smaller samples"
        if self._threads:
            advice = (
                f"Lower batch_size, prefetch_queue_depth ({self._depth}), num_threads "
                f"({self._threads.size}) or the size of the samples"
            )
        detail = f" ({cause})" if str(cause) else ""
        error = MemoryError(f"out of memory for a batch of {count:,} samples{detail}. {advice}")
        error.__cause__ = cause
        return error

    def _run(self, table: BatchTable, gpu: DeviceQueue | None = None) -> None:
        try:
            worker = self._idle.pop()
        except IndexError:
            threads = self._threads
            spread = threads.spread if threads and threads.size > 1 else None
            worker = Worker(self.plan, self._pool, self._recovery, self._device, spread)
            self._times.append(worker.nanoseconds)
        worker.run(table, gpu)
        if not self._threads:
            worker.arenas.release_sample_arena()
        self._idle.append(worker)

    def _finish(self, job: Job, table: BatchTable) -> None:
        """Run the batch stage, and wrap what the user gets."""
        wanted = max(int(job.seconds / _WORTH_A_THREAD), self._least_tasks)
        self._tasks = min(wanted, self._most_tasks)
        if table.failures:
            job.bad = len(table.failures)
            table.drop_bad_samples()
        gpu, (early, late) = None, self.plan.stages
        if late.units and table.count and not table.errors:
            if self._device:
                table.queues["gpu"] = gpu = self._device.queue()
            table.start(late)
            self._run(table, gpu)
            for export in early.exports:
                if not export.is_output:
                    table.expect_again(export)
        if table.errors:
            raise table.errors[min(table.errors)]
        if not table.count or job.is_cancelled:
            return
        batches = {
            export: self._result(table, export) for export in dict.fromkeys(self.plan.outputs)
        }
        if gpu:
            gpu.flush()
        job.outputs = tuple([
            TensorList(
                batches[export],
                table.samples,
                partial(describe_sample, export.node.step),
                gpu.publish(batches[export]) if gpu and export.device == "gpu" else None,
            )
            for export in self.plan.outputs
        ])  # fmt: skip

    def _result(self, table: BatchTable, export: Export) -> Batch:
        try:
            return table.result(export)
        except ValueError as error:
            blame(error, self.graph.culprit(export.node.step))
            raise

    def release_memory(self) -> None:
        """Give up the idle workers' arenas."""
        self._idle.clear()

    def seconds(self) -> list[tuple[Step, float]]:
        """Return the time that each step has taken. A fused kernel counts under its last step."""
        totals = sum(self._times, np.zeros(len(self.plan.entries))) * 1e-9
        found = [(step, 0.0) for step in self.graph.steps]
        return found + [
            (self.plan.last_step(unit), totals[unit.number]) for unit in self.plan.units
        ]
