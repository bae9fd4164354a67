"""One batch while workers compute it: a table of descriptors, and the memory of its results."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.queue import Queue
from dalliance.pipeline.execution.plan import INDICES, POSITIONS, Export, Plan, Stage, Variant
from dalliance.pipeline.operators.errors import BadFile
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.operators.sample import LASTING
from dalliance.pipeline.sources.samples import Samples

_DENSE_LIMIT = 1 << 32  # bytes; one huge sample must not reserve that much for all the others
_ENDED = 1 << 62


class BatchTable:
    """The table has a column for each sample. Workers claim the samples one at a time."""

    def __init__(
        self,
        plan: Plan,
        seed: int,
        samples: Samples,
        feeds: Mapping[Step, tuple[Batch, ...]],
        queues: dict[str, Queue],
    ):
        self.plan, self.samples, self.queues = plan, samples, queues
        self.keys = plan.keys(seed, samples.epoch)
        self.count = len(samples.positions)
        self.cells = np.empty((plan.row_count, self.count), np.int64)
        self.cells[POSITIONS], self.cells[INDICES] = samples.positions, samples.indices
        self.fed: list[Batch] = []
        for step, batches in feeds.items():
            for index, batch in enumerate(batches):
                if (row := plan.rows.get((step.serial, index))) is not None:
                    plan.signatures.describe(batch, LASTING, self.cells[row:])
                    self.fed.append(batch)
        self.owners: dict[int, list[object]] = defaultdict(list)
        """By arena, what holds the memory that samples were given."""
        self.unshared: list[Variant] = []
        """The code that was traced for single samples, because their units were full."""
        self.errors: dict[int, BaseException] = {}
        self.skipped: list[int] = []
        self.failures: Counter[int] | None = None
        """How many bad files each position has had, once there is one."""
        self.bad_files: tuple[BadFile, ...] = ()
        self.lock = threading.Lock()
        self.shared = np.empty(i.DENSE + 2 * plan.arena_count, np.int64)
        self._is_stopped = False

    def start(self, stage: Stage) -> None:
        """Make the samples ready to be claimed for a stage."""
        for export in stage.exports:
            self.shared[i.DENSE + 2 * export.arena + 1] = min(export.expected, i.UNDECIDED)
            if export.expected >= 0:
                self.allocate_dense(export, export.expected)
        self.shared[i.NEXT_SAMPLE] = 0
        if self._is_stopped:
            self.stop()
        self.location = stage.start, address_of(self.shared), address_of(self.cells), self.count
        """The interpreter's state from `FIRST_UNIT` to `COUNT`."""

    def stop(self) -> None:
        """Let no further sample begin."""
        self._is_stopped = True
        self.shared[i.NEXT_SAMPLE] = _ENDED

    @property
    def unclaimed(self) -> int:
        """The number of samples that have yet to begin. It may be negative."""
        return self.count - int(self.shared[i.NEXT_SAMPLE])

    def allocate_dense(self, export: Export, nbytes: int) -> None:
        """Give a result one buffer for all samples that have this size, unless that is decided."""
        cell = i.DENSE + 2 * export.arena
        with self.lock:
            if self.shared[cell + 1] != i.UNDECIDED:
                return
            if nbytes * self.count > _DENSE_LIMIT:
                self.shared[cell + 1] = i.RAGGED
                return
            memory = self.queues[export.device].allocate(nbytes * self.count)
            self.owners[export.arena].append(memory)
            self.shared[cell] = memory.address
        self.shared[cell + 1] = nbytes

    def drop_bad_samples(self) -> None:
        """After the sample stage, leave out the skipped samples and note the replacements."""
        kept = np.setdiff1d(np.arange(self.count), self.skipped)
        self.cells, self.count = np.ascontiguousarray(self.cells[:, kept]), len(kept)
        self.samples = replace(self.samples.take(kept), indices=self.cells[INDICES].copy())

    def result(self, export: Export) -> Batch:
        """Return a finished output. If its samples have one shape, they form one array."""
        owners = tuple(self.owners[export.arena])
        batch = self.plan.signatures.batch(self.cells[export.row :], owners)
        nbytes = batch.sizes * batch.dtype.itemsize if batch.is_uniform else i.RAGGED
        # A size is expected only once it has repeated, since a wrong guess costs a copy.
        export.expected = nbytes if nbytes in (export.last, i.RAGGED) else i.UNDECIDED
        export.last = nbytes
        in_place = nbytes == self.shared[i.DENSE + 2 * export.arena + 1] and not self.skipped
        if nbytes == i.RAGGED or in_place or batch.is_dense:
            return batch
        return self.queues[batch.device].packed(batch)

    def expect_again(self, export: Export) -> None:
        """Note the sizes of a result that only the batch stage took."""
        nbytes = int(self.shared[i.DENSE + 2 * export.arena + 1])
        export.expected = nbytes if len(self.owners[export.arena]) <= 1 else i.RAGGED
