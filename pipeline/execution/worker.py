"""Takes a batch's samples through a plan, and does what the interpreter stops for."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.cpu import queue as host
from dalliance.kernels.memory import Pool, address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan.interpreter import interpret
from dalliance.kernels.plan.recorder import MAX_SLOTS
from dalliance.kernels.queue import Device, DeviceQueue
from dalliance.pipeline.epochs.recovery import Recovery
from dalliance.pipeline.execution.actions import BatchAction, SampleAction, run_across
from dalliance.pipeline.execution.arenas import Arenas
from dalliance.pipeline.execution.gpu_launches import GpuLaunches
from dalliance.pipeline.execution.plan import EPOCH_SLOT, INDICES, POSITIONS, Plan
from dalliance.pipeline.execution.table import BatchTable
from dalliance.pipeline.execution.tracing import trace
from dalliance.pipeline.operators.errors import BadFile, BadFileError, BadSample, blame
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import describe_sample

_CLAIM = np.array([i.CLAIM, 0, 0, 0, 0, 0], np.int64)
_CLAIM_ADDRESS = address_of(_CLAIM)
_STOP = [i.STOP, 0, 0, 0, 0, 0]
_BRIEF = 30_000  # nanoseconds; for less work than this, the GIL is kept


class Worker:
    """One thread uses it at a time. It keeps its frame and its sample arena between batches."""

    def __init__(
        self,
        plan: Plan,
        pool: Pool,
        recovery: Recovery | None,
        device: Device | None,
        spread: host.Spread | None,
    ):
        self._plan, self._recovery, self._device, self._spread = plan, recovery, device, spread
        self._slots = np.empty(plan.first_free_slot + MAX_SLOTS, np.int64)
        self._slots[: i.RESERVED] = 0
        self.frame = memoryview(self._slots)  # type: ignore[arg-type]
        self.nanoseconds = np.zeros(len(plan.entries), np.int64)
        """The time that each unit has taken."""
        self.arenas = Arenas(plan.arena_count, pool)
        row = np.zeros(3 + i.STATE_FIELDS, np.int64)
        row[:3] = 0, 1, i.STATE_FIELDS
        self._row, self._words = address_of(row), row[3:]
        self._state = state = memoryview(self._words)  # type: ignore[arg-type]
        state[i.FRAME], state[i.ENTRIES] = address_of(self._slots), address_of(plan.entries)
        state[i.ARENAS], state[i.TIMES] = self.arenas.address, address_of(self.nanoseconds)
        state[i.MAY_SPLIT] = spread is not None
        self._launches = GpuLaunches(plan, state) if device else None
        self._releasing = host.RELEASING_GIL(interpret.address)
        self._holding = host.HOLDING_GIL(interpret.address)
        self._table: BatchTable
        self._keys: Array | None = None
        self._gpu: DeviceQueue | None = None
        self._saved: Array | None = None
        """The frames of the samples that have paused in this batch."""
        self._paused = self._resumed = _CLAIM
        self._sample = -1
        """The sample for which the arenas hold things."""

    def run(self, table: BatchTable, gpu: DeviceQueue | None = None) -> None:
        """Claim and compute samples until none is left. Errors are left in the table."""
        self._table, self._gpu, state = table, gpu, self._state
        state[i.FIRST_UNIT], state[i.SHARED], state[i.TABLE], state[i.COUNT] = table.location
        if table.keys is not self._keys:
            self._slots[EPOCH_SLOT : EPOCH_SLOT + table.keys.size] = self._keys = table.keys
        state[i.AT] = _CLAIM_ADDRESS
        try:
            while True:
                try:
                    self._advance()
                except Exception as error:
                    self._recover(error)
                    continue
                if table.errors or not state[i.PAUSED_COUNT]:
                    break
                self._resume()
            if gpu and not table.errors:
                self._queue_launches()
        except BaseException as error:
            table.errors.setdefault(table.count, error)
            table.stop()
        finally:
            self._end_batch()

    def _end_batch(self) -> None:
        if self._saved is not None:  # the arena may have held the whole batch
            self.arenas.release_sample_arena()
            self._words[i.SAVED : i.RESUMED_COUNT + 1], self._saved = 0, None
        if self._launches and self._state[i.USED_COUNT]:
            self._launches.take()
        self.arenas.end_batch()
        self._gpu, self._sample = None, -1
        del self._table

    def execute(self, words: Sequence[int]) -> None:
        """Run some instructions on the present sample, for a recording."""
        code = np.array([*words, *_STOP], np.int64)
        self._state[i.AT] = address_of(code)
        self._advance()

    def _advance(self) -> None:
        """Run until the code ends or no sample is left."""
        state, action = self._state, None
        while True:
            (self._holding if action and action.is_brief else self._releasing)(self._row, 0, 0)
            if action:
                action.is_brief, action = state[i.ELAPSED] < _BRIEF, None
            reason = state[i.REASON]
            if reason == i.CLAIM or reason == i.STOP:
                return
            if state[i.SAMPLE] != self._sample and self._saved is None:
                self._sample, self.arenas.held = state[i.SAMPLE], []
            if reason == i.PYTHON:
                action = self._plan.actions[state[i.A]]
                self._act(action)
            elif reason == i.ENTER or reason == i.GUARD:
                guard = (state[i.TARGET], state[i.AT]) if reason == i.GUARD else None
                self._timed(self._trace, guard)
            elif reason == i.ALLOCATE:
                self._allocate(state[i.B], state[i.A], is_dense=bool(state[i.TARGET]))
            elif reason == i.PAUSE:
                self._widen_saved_frames(state[i.TARGET])
            else:
                self._timed(self._launch_by_blocks, reason)

    def _timed(self, work: Callable[[Any], None], argument: Any) -> None:
        """Count work in Python for the present unit, without what the interpreter counts."""
        unit = self.frame[i.UNIT]
        start = time.perf_counter_ns() - self.nanoseconds[unit]
        work(argument)
        self.nanoseconds[unit] = time.perf_counter_ns() - start

    def _trace(self, guard: tuple[int, int] | None) -> None:
        unit = self._plan.units[self.frame[i.UNIT]]
        self._state[i.AT] = trace(self._plan, unit, self, guard, self._table.unshared)

    def _launch_by_blocks(self, reason: int) -> None:
        state = self._state
        name = self._plan.kernel_names[state[i.A]]
        if reason == i.OUT_OF_BOUNDS or self._spread is None:
            raise host.out_of_bounds(name)
        row = state[i.FRAME] + 8 * state[i.TARGET]
        host.run_blocks(name, state[i.A], row, state[i.B], self._spread)

    def _act(self, action: SampleAction) -> None:
        start = time.perf_counter_ns()
        try:
            self.arenas.held += action.run(self.frame, self._plan.signatures)
        except Exception as error:
            self._blame(error, action.step)
            raise
        self.nanoseconds[self.frame[i.UNIT]] += time.perf_counter_ns() - start

    def _blame(self, error: BaseException, step: Step) -> None:
        blame(error, self._plan.graph.culprit(step), from_user=step.operator.calls_user)

    def _allocate(self, arena: int, nbytes: int, *, is_dense: bool) -> None:
        if arena == i.SAMPLE_ARENA:
            self.arenas.grow_sample_arena(nbytes)
        elif arena == i.STAGING_ARENA:
            self.arenas.grow_staging(nbytes, self._device_queue(), self._table)
        elif arena == i.DEVICE_ARENA:
            self.arenas.grow(arena, nbytes, "gpu", self._table)
        else:
            export = list(self._plan.exports.values())[arena - i.FIRST_RESULT_ARENA]
            if is_dense:
                self._table.allocate_dense(export, nbytes)
            else:
                self.arenas.grow(arena, nbytes, export.device, self._table)

    # The GPU

    def _device_queue(self) -> DeviceQueue:
        if self._device is None:
            raise ValueError('data is on the GPU; give its source, or the pipeline, device="gpu"')
        self._gpu = self._gpu or self._device.queue()
        return self._gpu

    def _queue_launches(self) -> None:
        queue = self._device_queue()
        assert self._launches is not None
        self.arenas.close_staging(queue)
        self._launches.queue(queue)
        for batch in self._table.fed:
            if batch.device == "gpu":
                queue.use(batch)

    def _download(self, batch: Batch) -> Batch:
        self._queue_launches()
        return self._device_queue().download(batch)

    # Samples that wait for each other

    def _widen_saved_frames(self, width: int) -> None:
        state, count = self._state, self._table.count
        saved = np.empty((count, width), np.int64)
        if self._saved is None:
            self._paused = np.empty(count, np.int64)
            state[i.PAUSED] = address_of(self._paused)
        else:
            saved[:, : self._saved.shape[1]] = self._saved
        self._saved, state[i.SAVED], state[i.SAVED_WIDTH] = saved, address_of(saved), width

    def _resume(self) -> None:
        """Run the first action that samples wait for, and let those samples go on."""
        assert self._saved is not None
        state, plan = self._state, self._plan
        paused = self._paused[: state[i.PAUSED_COUNT]]
        awaited = self._saved[paused, i.AWAITED]
        actions: list[BatchAction] = [plan.actions[each] for each in set(awaited.tolist())]
        first = min(actions, key=lambda action: action.order)
        groups = [(a, paused[awaited == id(a)]) for a in actions if a.order == first.order]
        start = time.perf_counter_ns()
        try:
            if self._gpu and first.function:
                self._queue_launches()  # so that the action's results follow every sample's work
            results = run_across(
                first.function or self._download, groups, self._saved, plan.signatures
            )
        except Exception as error:
            self._blame(error, first.step)
            raise
        self.nanoseconds[self._saved[groups[0][1][0], i.UNIT]] += time.perf_counter_ns() - start
        self._table.fed += results  # which keeps them, and makes the GPU wait for them
        going = np.logical_or.reduce([awaited == id(action) for action, _ in groups])
        self._resumed, waiting = np.sort(paused[going])[::-1].copy(), paused[~going]
        self._paused[: len(waiting)], state[i.PAUSED_COUNT] = waiting, len(waiting)
        state[i.RESUMED], state[i.RESUMED_COUNT] = address_of(self._resumed), len(self._resumed)
        state[i.AT] = _CLAIM_ADDRESS

    # Errors

    def _recover(self, error: Exception) -> None:
        """Deal with the present sample's error, and set where the interpreter goes on."""
        table, state = self._table, self._state
        sample, unit = state[i.SAMPLE], self._plan.units[self.frame[i.UNIT]]
        step = self._plan.last_step(unit)
        position, index = table.cells[[POSITIONS, INDICES], sample].tolist()
        source = describe_sample(step, position, index)
        state[i.AT] = _CLAIM_ADDRESS
        try:
            if not isinstance(error, BadSample):
                self._blame(error, step)
                error.add_note(f"while working on {source}")
                raise error
            bad = self._bad_file(
                error, step, BadFile(source, str(error), table.samples.epoch, position)
            )
            if self._recovery is None or unit.is_late:
                raise bad.user_error or bad
            with table.lock:
                table.failures = failures = table.failures or Counter()
                failures[position] += 1
                table.bad_files += bad.files
            replacement = self._recovery.mend(bad, failures[position])
        except Exception as final:
            table.errors[sample], state[i.RESUMED_COUNT] = final, 0
            table.stop()
            return
        if replacement is None:
            table.skipped.append(sample)
        else:
            table.cells[INDICES, sample], state[i.AT] = replacement, state[i.FIRST_UNIT]

    def _bad_file(self, error: BadSample, step: Step, file: BadFile) -> BadFileError:
        bad = BadFileError(
            f"{self._plan.graph.culprit(step)}: {file.path}: {file.reason}. "
            'Mend or remove it, or give the pipeline on_error="skip" or "replace"',
            (file,),
        )
        if error.user_error is not None:
            self._blame(error.user_error, step)
            bad.user_error = error.user_error
        return bad
