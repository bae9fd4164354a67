"""Takes one sample at a time through a plan, on the calling thread, with little Python."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType, array_at
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.memory import Pool, address_of
from dalliance.kernels.plan import instructions as i
from dalliance.pipeline.execution.descriptors import Signature
from dalliance.pipeline.execution.plan import INDICES, POSITIONS, Export, Plan
from dalliance.pipeline.execution.table import BatchTable
from dalliance.pipeline.execution.worker import Worker
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.samples import Samples


@dataclass(slots=True)
class _Output:
    export: Export
    cell: int
    """The place of its buffer's address in what workers share. Its bytes come next."""
    descriptor: list[int] = field(default_factory=list)
    """The last result's signature and extents."""
    repeated: tuple[tuple[int, ...], DType] | None = None
    """Its shape and dtype, if the result before it had them too."""


class SampleRunner:
    """One thread uses it at a time. Its table, a batch of one, serves every call."""

    def __init__(self, plan: Plan, inputs: Sequence[tuple[Step, Signature]], pool: Pool):
        """The plan has no batch stage and no output twice. Inputs keep their signatures."""
        samples = Samples(0, *np.zeros((3, 1), np.int64))
        self._plan, self._keyed = plan, (0, 0)
        self._table = table = BatchTable(plan, 0, samples, {}, {"cpu": HostQueue(pool)})
        table.start(plan.stages[0])
        self._worker = Worker(plan, pool, None, None, None)
        self._cells = memoryview(table.cells.reshape(-1))  # type: ignore[arg-type]
        self._shared = memoryview(table.shared)  # type: ignore[arg-type]
        self._rows = [plan.rows.get((step.serial, 0)) for step, _ in inputs]
        for row, (_, signature) in zip(self._rows, inputs, strict=True):
            if row is not None:
                self._cells[row + 1] = plan.signatures.number(signature)
        self._outputs = [_Output(export, i.DENSE + 2 * export.arena) for export in plan.outputs]

    def run(self, arrays: Sequence[Array], seed: int, epoch: int, position: int) -> list[Array]:
        """Return a new array for each output. After an error the runner must not be used again."""
        table, cells, shared = self._table, self._cells, self._shared
        cells[POSITIONS] = cells[INDICES] = position
        for row, array in zip(self._rows, arrays, strict=True):
            if row is not None:
                cells[row] = address_of(array)
                for place, extent in enumerate(array.shape, row + 2):
                    cells[place] = extent
        if self._keyed != (seed, epoch):
            self._keyed, table.keys = (seed, epoch), self._plan.keys(seed, epoch)
        results: list[Any] = []
        for output in self._outputs:
            result, shared[output.cell + 1] = None, i.UNDECIDED
            if output.repeated:
                result = np.empty(*output.repeated)
                shared[output.cell], shared[output.cell + 1] = address_of(result), result.nbytes
            results.append(result)
        shared[i.NEXT_SAMPLE] = 0
        self._worker.run(table)
        if table.errors:
            raise table.errors.pop(min(table.errors))
        for place, output in enumerate(self._outputs):
            first = output.export.row + 1
            is_same = cells[first : first + len(output.descriptor)].tolist() == output.descriptor
            if not (output.repeated and is_same):
                results[place] = self._found(output, results[place])
        table.owners.clear()
        table.unshared.clear()
        return results

    def forms(self) -> list[tuple[str, Any]]:
        """Return the layout and role of each of the last results."""
        signatures = (self._plan.signatures[output.descriptor[0]] for output in self._outputs)
        return [(each.layout, each.role) for each in signatures]

    def _found(self, output: _Output, expected: Array | None) -> Array:
        """Return a result wherever it lies, and expect its shape if that has repeated."""
        cells, export = self._cells, output.export
        signature = self._plan.signatures[cells[export.row + 1]]
        descriptor = cells[export.row + 1 : export.row + 2 + len(signature.shape)].tolist()
        kind = tuple(descriptor[1:]), signature.dtype
        output.repeated = kind if descriptor == output.descriptor else None
        output.descriptor = descriptor
        return array_at(cells[export.row], *kind, (self._table.owners.get(export.arena), expected))
