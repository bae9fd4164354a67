"""Turns what operators ask for, in terms of samples, into the instructions of one variant."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, DType, checked_size
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.jit import kernel_address
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.cpu.pointers import View, memmove
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.kernel import HEADER, Kernel
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan.numbers import Number, current, fixed, is_float, size_of, varies
from dalliance.kernels.plan.recorder import Recorder
from dalliance.kernels.plan.scalar import Kind, Operand, Scalar, as_float, as_int
from dalliance.pipeline.execution.actions import BatchAction, SampleAction, located
from dalliance.pipeline.execution.descriptors import DESCRIPTOR, Signature
from dalliance.pipeline.execution.plan import Export, Plan, Site, Unit
from dalliance.pipeline.operators.node import DataNode, NodeKey, Step
from dalliance.pipeline.operators.sample import CONSTANT, LASTING, TEMPORARY, Sample


@Translated
def _copy_bytes(row: View) -> None:
    memmove(row[0], row[1], row[2])


def _operand(value: Number) -> Operand:
    return as_float(value) if is_float(value) else as_int(value)


class Emitter:
    def __init__(self, plan: Plan, unit: Unit, recorder: Recorder):
        self.plan, self.unit, self.recorder = plan, unit, recorder
        self.step: Step
        """The step that is being traced."""
        self.work: list[tuple[Step, Any]] = []
        self.kept_alive: list[object] = []
        self._values: dict[NodeKey, Any] = {}
        self._rows: dict[int, Scalar] = {}
        self._moved: dict[Sample, Sample] = {}
        self._sites = self._barriers = 0

    # Nodes

    def read_rows(self, row: int, count: int = 1) -> int:
        """Copy some of the sample's cells of the batch's table, and return their first slot."""
        slot = self.recorder.reserve(count)
        self.recorder.emit(i.READ, slot, (i.ZERO, row), (i.ZERO, count))
        return slot

    def cell(self, row: int) -> Scalar:
        if row not in self._rows:
            self._rows[row] = Scalar(self.recorder, self.read_rows(row))
        return self._rows[row]

    def _described(self, slot: int, row: int | None = None) -> Sample:
        """Return the sample of a descriptor, whose extents may still be in the table."""
        recorder = self.recorder
        shape, *others = self.plan.signatures[fixed(Scalar(recorder, slot + 1))]
        first = (
            slot + 2 if row is None or None not in shape else self.read_rows(row + 2, len(shape))
        )
        extents = [Scalar(recorder, at) if e is None else e for at, e in enumerate(shape, first)]
        return Sample(Scalar(recorder, slot), tuple(extents), *others)  # type: ignore[arg-type]

    def _descriptor(self, x: Sample) -> list[Operand]:
        shape = tuple(self.recorder.known(e) if varies(e) else int(e) for e in x.shape)
        signature = Signature(shape, x.dtype, x.layout, x.device, x.home, x.role)
        return list(map(as_int, (x.address, self.plan.signatures.number(signature), *x.shape)))

    def fetch(self, node: DataNode) -> Any:
        """Return a node's sample, or the result that is pending for it."""
        if node.key not in self._values:
            if self.plan.is_in_table(node, self.unit):
                row = self.plan.rows[node.key]
                self._values[node.key] = self._described(self.read_rows(row, 2), row)
            else:
                self._values[node.key] = self._described(self.plan.slots[node.key])
        return self._values[node.key]

    def keep(self, key: NodeKey, value: Any) -> None:
        """Leave a node's value for the steps and the units that follow."""
        self._values[key] = value
        if key in self.plan.slots:
            self.recorder.gather(self._descriptor(value.stored()), self.plan.slots[key])

    def export(self, export: Export) -> None:
        """Give a sample memory that outlasts the stage, and note it in the batch's table."""
        x = self.fetch(export.node)
        if export.is_output:
            x = self.place(x, export.device)
        if x.home != export.arena if export.is_output else x.home == TEMPORARY:
            source, x = x, self.allocate(x.shape, x.dtype, x.layout, x.device, export.arena)
            x.role = source.role
            if x.device == "gpu":
                self.launch(copy_kernel(x.dtype), 1, x.size, {"source": source, "target": x}, "gpu")
            else:
                self.call(_copy_bytes, [x.address, source.address, x.size * x.dtype.itemsize])
        descriptor = self._descriptor(x)
        slot = self.recorder.gather(descriptor)
        self.recorder.emit(i.WRITE, slot, (i.ZERO, export.row), (i.ZERO, len(descriptor)))

    # Memory

    def allocate(
        self,
        shape: Sequence[Number],
        dtype: DType,
        layout: str,
        device: str,
        arena: int | None = None,
    ) -> Sample:
        size = size_of(shape)
        if size > MAX_SAMPLE_SIZE or (any(e is size for e in shape) and size < 0):
            checked_size([current(extent) for extent in shape])  # which words the error
        home = TEMPORARY if arena is None else arena
        arena = arena or (i.DEVICE_ARENA if device == "gpu" else i.SAMPLE_ARENA)
        nbytes, slot = as_int(size * dtype.itemsize), self.recorder.reserve()
        self.recorder.emit(i.ALLOCATE, slot, nbytes, (i.ZERO, arena))
        return Sample(Scalar(self.recorder, slot), tuple(shape), dtype, layout, device, home)

    def place(self, x: Any, device: str) -> Sample:
        sample: Sample = x.stored()
        if sample.device == device:
            return sample
        if sample not in self._moved:
            move = self._upload if device == "gpu" else self._download
            self._moved[sample] = move(sample)
        return self._moved[sample]

    def _site(self, kernel: Kernel | None = None, key: Any = None) -> int:
        self._sites += 1
        order = self.unit.number, self._sites
        return self.plan.site(key or (order, kernel), Site(order, kernel))

    def _upload(self, x: Sample) -> Sample:
        # All the steps that take one node share its upload.
        site = self._site(key=next((key for key, v in self._values.items() if v is x), None))
        operands = as_int(x.address), as_int(x.size * x.dtype.itemsize)
        slot = self.recorder.reserve()
        self.recorder.emit(i.UPLOAD, slot, *operands, site, x.home == CONSTANT)
        return Sample(
            Scalar(self.recorder, slot), x.shape, x.dtype, x.layout, "gpu", LASTING, x.role
        )

    def _download(self, x: Sample) -> Sample:
        (copy,) = self.across(None, [x], 1)
        return Sample(copy.address, x.shape, x.dtype, x.layout, "cpu", TEMPORARY, x.role)

    # Work

    def launch(
        self, kernel: Kernel, rows: Number, columns: Number, values: Mapping[str, Any], device: str
    ) -> None:
        row = [(i.ZERO, 0), as_int(rows), as_int(columns)] + [(i.ZERO, 0)] * (kernel.width - HEADER)
        for name, slot, holds_float in kernel.scalars:
            row[slot] = (as_float if holds_float else as_int)(values[name])
        for buffer in kernel.buffers:
            x = self.place(values[buffer.name], device)
            if x.dtype != buffer.dtype:
                raise TypeError(f"{kernel.name} needs {buffer.dtype} {buffer.name}, not {x.dtype}")
            row[buffer.slot : buffer.slot + 2] = as_int(x.address), as_int(x.size)
        self.work.append((self.step, (kernel, device)))
        if device == "gpu":
            site = self._site(kernel)
            self.recorder.emit(i.ENQUEUE, self.recorder.gather(row), as_int(site), as_int(len(row)))
        else:
            self._launch_on_host(kernel.name, kernel_address(kernel), row, not kernel.accumulates)

    def call(self, native: Native, arguments: Sequence[Any]) -> None:
        row: list[Operand] = []
        for argument in arguments:
            if isinstance(argument, Sample):
                x = self.place(argument, "cpu")
                row += as_int(x.address), as_int(x.size)
            else:
                row.append(_operand(argument))
        self.work.append((self.step, (native, "cpu")))
        header = [as_int(0), as_int(1), as_int(len(row))]
        self._launch_on_host(native.name, native.address, header + row, False)

    def _launch_on_host(self, name: str, address: int, row: list[Operand], splits: bool) -> None:
        self.plan.kernel_names[address] = name
        self.recorder.emit(i.LAUNCH, self.recorder.gather(row), as_int(address), as_int(splits))

    def _register(self, action: SampleAction | BatchAction) -> int:
        self.plan.actions[id(action)] = action
        self.work.append((self.step, (action, "cpu")))
        return id(action)

    def on_host(self, value: Any) -> Any:
        """Return an argument with its samples, also those inside lists, on the host."""
        if type(value) in (list, tuple):
            return list(map(self.on_host, value))
        return self.place(value, "cpu") if isinstance(value, Sample) else value

    def python(
        self, function: Callable[..., Any], arguments: Sequence[Any], outputs: int
    ) -> list[Sample]:
        places = [located(self.on_host(argument)) for argument in arguments]
        slot = self.recorder.reserve(outputs * DESCRIPTOR)
        action = SampleAction(self.step, function, places, outputs, slot)
        self.recorder.emit(i.PYTHON, 0, (i.ZERO, self._register(action)))
        return [self._described(slot + index * DESCRIPTOR) for index in range(outputs)]

    def across(
        self, function: Callable[..., Any] | None, arguments: Sequence[Any], outputs: int
    ) -> list[Sample]:
        recorder = self.recorder
        places: list[tuple[int, Kind | None]] = []
        for value in arguments:
            if isinstance(value, Sample):
                places.append(
                    (recorder.gather(self._descriptor(value), recorder.reserve(DESCRIPTOR)), None)
                )
            else:
                slot = recorder.gather([_operand(value)], recorder.reserve())
                places.append((slot, "float" if is_float(value) else "int"))
        self._barriers += function is not None
        slot = recorder.reserve(outputs * DESCRIPTOR)
        action = BatchAction(
            self.step, function, (self.unit.number, self._barriers), places, outputs, slot
        )
        if function is None:  # a download waits for nothing, and each variant has its own
            action.order = -1, id(action)
        recorder.pause(self._register(action))
        return [self._described(slot + index * DESCRIPTOR) for index in range(outputs)]
