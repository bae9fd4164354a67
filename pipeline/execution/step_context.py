"""The context that an operator gets while its step is traced."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType, checked_size, plain_array
from dalliance.kernels.convert import converted
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.expr import F16, F32, F64, I64, U64
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.kernels.plan.scalar import Scalar, as_int
from dalliance.pipeline.execution import actions
from dalliance.pipeline.execution.emitting import Emitter
from dalliance.pipeline.execution.plan import EPOCH_SLOT, INDICES, POSITIONS
from dalliance.pipeline.operators.bounds import any_breaks, breaks
from dalliance.pipeline.operators.context import Context, Items, Region
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.operators.sample import CONSTANT, LASTING, TEMPORARY, Sample

_MOST_VALUES = 4096  # that are read one by one


class StepContext(Context):
    def __init__(self, emitter: Emitter, step: Step):
        self._emitter, self._step = emitter, step
        graph = emitter.plan.graph
        self.device = "gpu" if step in graph.on_gpu else "cpu"
        self.label = graph.labels[step.identity]
        self.in_list = step.identity.listed
        self.is_fused = step in graph.fused_into
        self._arguments: dict[str, Any] = {}

    @property
    def position(self) -> Number:
        return self._emitter.cell(POSITIONS)

    @property
    def index(self) -> Number:
        return self._emitter.cell(INDICES)

    @property
    def epoch(self) -> Number:
        return Scalar(self._emitter.recorder, EPOCH_SLOT)

    @property
    def key(self) -> Number:
        slot = self._emitter.plan.key_slots.get(self._step)
        return 0 if slot is None else Scalar(self._emitter.recorder, slot)

    def is_node(self, name: str) -> bool:
        return name in self._step.arguments

    def arg(self, name: str) -> Any:
        operator = self._step.operator
        given, limits = getattr(operator, name), operator.per_sample()[name]
        if not self.is_node(name):
            return (
                None if given is None else given.item() if limits.scalar else given.astype(object)
            )
        if name not in self._arguments:
            x = self._unchecked(name)
            if x.size > _MOST_VALUES:
                raise ValueError(
                    f"as a node, {name} may have up to {_MOST_VALUES:,} numbers, not {x.size:,}"
                )
            values = self.values(x)
            if any(breaks(limits, value) for value in values.flat):
                limits.check(name, self.peek(x))
            self._arguments[name] = values.flat[0] if limits.scalar else values
        return self._arguments[name]

    def arg_sample(self, name: str) -> Sample:
        operator = self._step.operator
        if not self.is_node(name):
            return self.constant(getattr(operator, name))
        x, limits = self._unchecked(name), operator.per_sample()[name]
        if any_breaks(self, limits, x):
            limits.check(name, self.peek(x))
        return x

    def given(self, name: str) -> Sample:
        """Return the sample of an argument's node, on the host."""
        return self.on_host(self._emitter.fetch(self._step.arguments[name]))

    def _unchecked(self, name: str) -> Sample:
        x = self.given(name)
        self._step.operator.per_sample()[name].check_shape(name, x.shape)
        return x

    def converted(self, x: Sample, dtype: DType) -> Sample:
        if x.dtype == dtype:
            return self.on_host(x)
        target = self.empty(x.shape, dtype, x.layout, on_host=True)
        self.launch_on_host(copy_kernel(x.dtype, dtype), 1, x.size, source=x, target=target)
        return target

    def load(self, x: Sample, index: Number = 0) -> Number:
        x, recorder = self.on_host(x), self._emitter.recorder
        if x.dtype == F16:
            return self.load(self.converted(x.view(index, ()), F64))
        width = x.dtype.itemsize * (-1 if x.dtype.kind == "i" else 1)
        address, slot = as_int(x.address + index * x.dtype.itemsize), recorder.reserve()
        recorder.emit(i.LOAD, slot, address, as_int(width))
        value = Scalar(recorder, slot, "float" if x.dtype == F64 else "int")
        if x.dtype == U64 and value < 0:
            return n.to_float(value) + 2.0**64
        return (
            n.with_bits(value, F32) if x.dtype == F32 else value != 0 if x.dtype == bool else value
        )

    def values(self, x: Sample) -> Array:
        values = np.empty([n.fixed(extent) for extent in x.shape], object)
        x = self.converted(x, F64) if x.dtype == F16 else x
        for index in range(values.size):
            values.flat[index] = self.load(x, index)
        return values

    def peek(self, x: Sample) -> Array:
        place, recorder = actions.located(self.on_host(x)), self._emitter.recorder
        recorder.catch_up()
        array: Array = actions.read(place, recorder.frame).copy()
        return array

    def constant(self, array: Array, layout: str = "") -> Sample:
        array = plain_array(array)
        checked_size(array.shape)
        self._emitter.kept_alive.append(array)
        return Sample(address_of(array), array.shape, array.dtype, layout, "cpu", CONSTANT)

    def row(self, array: Array, index: Number, layout: str = "") -> Sample:
        self._emitter.kept_alive.append(array)
        address = address_of(array) + index * array.strides[0]
        return Sample(address, array.shape[1:], array.dtype, layout, "cpu", LASTING)

    def tensor(self, values: Any, dtype: DType, layout: str = "") -> Sample:
        array = np.array(values, object)
        items = array.ravel().tolist()
        if not n.varies(*items):
            return self.constant(converted(np.array(array.tolist()), dtype), layout)
        # The interpreter converts to these types, and a kernel to the others.
        is_float = dtype.kind == "f" or any(map(n.is_float, items))
        held = (F32 if dtype == F32 else F64) if is_float else I64 if dtype.kind == "b" else dtype
        x = self.empty(array.shape, held, layout, on_host=True)
        for place, item in enumerate(items):
            if is_float:
                item = n.bits_of(item, held)
            elif held != I64:
                item = n.clamp(item, np.iinfo(held).min, min(np.iinfo(held).max, 2**63 - 1))
            address = as_int(x.address + place * held.itemsize)
            self._emitter.recorder.emit(i.STORE, held.itemsize, address, as_int(item))
        return self.converted(x, dtype)

    def output(
        self, shape: Sequence[Number], dtype: DType, layout: str = "", index: int = 0
    ) -> Sample:
        export = self._emitter.plan.exports.get(((self._step.serial, index), self.device))
        return self._emitter.allocate(
            shape, dtype, layout, self.device, export.arena if export else None
        )

    def empty(
        self, shape: Sequence[Number], dtype: DType, layout: str = "", *, on_host: bool = False
    ) -> Sample:
        return self._emitter.allocate(shape, dtype, layout, "cpu" if on_host else self.device)

    def place(self, x: Sample) -> Sample:
        return self._emitter.place(x, self.device)

    def on_host(self, x: Sample) -> Sample:
        return self._emitter.place(x, "cpu")

    def generalized(self, x: Sample) -> Sample:
        recorder = self._emitter.recorder
        shape = tuple(recorder.compute(i.ADD, "int", as_int(extent)) for extent in x.shape)
        return Sample(x.address, shape, x.dtype, x.layout, x.device, TEMPORARY, x.role)

    def launch(self, kernel: Kernel, rows: Number, columns: Number, /, **values: Any) -> None:
        self._emitter.launch(kernel, rows, columns, values, self.device)

    def launch_on_host(
        self, kernel: Kernel, rows: Number, columns: Number, /, **values: Any
    ) -> None:
        self._emitter.launch(kernel, rows, columns, values, "cpu")

    def call(self, native: Native, *arguments: Any) -> None:
        self._emitter.call(native, arguments)

    def python(self, function: Callable[..., Any], *arguments: Any, outputs: int = 1) -> Any:
        results = self._emitter.python(function, arguments, outputs)
        return results[0] if outputs == 1 else results

    def across(self, function: Callable[..., Any], *arguments: Any, outputs: int = 1) -> Any:
        assert self._step.operator.mixes_samples
        results = self._emitter.across(function, arguments, outputs)
        return results[0] if outputs == 1 else results

    def warn(self, message: str) -> None:
        # The first sample that gets here is the one that is traced, so no code is needed.
        plan = self._emitter.plan
        if (self._step.identity, message) not in plan.warned:
            plan.warned.add((self._step.identity, message))
            warnings.warn(f"{plan.graph.culprit(self._step)}: {message}", stacklevel=1)

    def report(self, name: str, value: Any, shown: Callable[[Array], Any] | None = None) -> None:
        self.observe(name, value, shown)

    def observe(
        self, subject: int | str, value: Any, shown: Callable[[Array], Any] | None = None
    ) -> None:
        """Pass an output or a parameter to the plan's observer, if it has one."""
        observer, step = self._emitter.plan.observer, self._step
        if observer is None:
            return
        layout, role = (value.layout, value.role) if isinstance(value, Sample) else ("", None)

        def tell(position: int, index: int, value: Any) -> None:
            array = np.array(value if shown is None else shown(np.asarray(value)))
            observer(step, subject, position, index, array, layout, role)

        self.python(tell, self.position, self.index, value, outputs=0)

    def _consumers(self, index: int) -> list[tuple[Step, StepContext]]:
        """Return the steps that take an output, or none if the user may see it too."""
        plan = self._emitter.plan
        steps = [] if plan.observer else plan.graph.consumers.get((self._step.serial, index), [])
        return [(step, StepContext(self._emitter, step)) for step in steps]

    def is_needed(self, index: int) -> Number:
        known = [step.operator.remembers(ctx) for step, ctx in self._consumers(index)]
        return functools.reduce(lambda a, b: a & b, known, bool(known)) ^ True

    def is_decoded_upright(self, index: int) -> bool:
        return not any(
            step.operator.keeps_orientation and step.inputs[0].key == (self._step.serial, index)
            for step in self._emitter.plan.graph.steps
        )

    def region_read(self, output: Sample) -> Region | None:
        consumers = self._consumers(0)
        if len(consumers) != 1:
            return None
        ((step, ctx),) = consumers
        if step.arguments or step.branch is not self._step.branch:  # they are not computed yet
            return None
        return step.operator.region_of_interest(ctx, output)

    def items(self) -> Items | None:
        node = self._step.inputs[0]
        size = node.step.operator.fixed_items
        return None if size is None else Items(node.key, size)
