"""`python_function`: a user's NumPy function as a step of the graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import MAX_OUTPUTS, arg, static_value
from dalliance.pipeline.operators.context import Context, Described
from dalliance.pipeline.operators.node import DataNode, Identity, current_scope
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import MASK, Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.intake import as_batch, as_sample, call_user
from dalliance.pipeline.sources.untyped import SampleType


class PythonFunction(Operator, kind="python_function"):
    """Call a Python function on each sample, as NumPy arrays that are its own to change.

    It runs on the worker threads, on several samples at a time and in no fixed order, so it should
    keep no state. It holds the GIL wherever it is not inside a library that releases it.

    Args:
        function: Takes an array for each input, and returns an array, or a tuple of them.
        num_outputs: How many arrays it returns. With 0 it is called for its effects, such as
            saving pictures, also on the batches that are computed ahead.
        batch_processing: Call it once for each batch, with a list of arrays for each input. It
            then returns, for each output, a list of arrays or one whose first axis is the sample.
        output_layouts: The layout of the first outputs, or one for all of them.
        rng: Also give it `rng=`, a `numpy.random.Generator` that depends only on the seed, this
            operator, the epoch and the sample's position. For a batch it gets a list of them.
        seed: Seeds `rng`, in place of the pipeline's seed.
    """

    function: Any
    num_outputs: int = arg(1, min=0, max=MAX_OUTPUTS)
    batch_processing: bool = False
    output_layouts: Any = None
    rng: bool = False
    seed: int | None = None

    # The function may give boxes another format, so they have to be marked again.
    role_rules = Rules(Rule.DROPPED, mask=Rule.SELECTED)
    host_only = True
    calls_user = True
    result_form = ResultForm(1, "num_outputs", "any")

    @property
    def output_count(self) -> int:
        return max(self.num_outputs, 1)  # a step needs an output, which a sink keeps to itself

    @property
    def is_drawing(self) -> bool:
        return self.rng

    def validate(self) -> None:
        super().validate()
        if not callable(self.function):
            raise TypeError(f"function must be callable, not {self.function!r}")
        if self.device not in (None, "cpu"):
            raise ValueError("the function gets NumPy arrays, so leave out device and use .gpu()")
        given = self.output_layouts
        layouts = list(given) if isinstance(given, list | tuple) else [given] * self.num_outputs
        if len(layouts) > self.num_outputs:
            raise ValueError(f"output_layouts has more than num_outputs={self.num_outputs} layouts")
        layouts += [None] * (self.num_outputs - len(layouts))
        self._layouts = [static_value("output_layouts", each, str | None) or "" for each in layouts]
        vars(self)["mixes_samples"] = self.batch_processing

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        result = super().connect(identity, *inputs)
        if self.num_outputs:
            return result
        if current_scope().written is None:
            raise ValueError("with num_outputs=0 it gives no node, so call it inside its pipeline")
        identity.sinks.append(result.step)
        return ()

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        """Return the input that an output is most like, and of those the one in its own place."""

        def likeness(place: int) -> tuple[bool, ...]:
            x = inputs[place]
            same_type = (x.dtype, x.ndim) == (output.dtype, output.ndim)
            same_channels = x.shape[2:] == output.shape[2:] if same_type else False
            return same_channels, MASK.is_kept(x, output), place == index, same_type

        place = max(range(len(inputs)), key=likeness)
        return inputs[place] if any(likeness(place)[:2]) else None

    def run(self, ctx: Context, *inputs: Sample) -> Any:
        if self.batch_processing:
            arguments = ctx.key, ctx.position, *inputs
            return ctx.across(self._on_batch, *arguments, outputs=self.output_count)
        drawn = (ctx.key, ctx.position) if self.rng else None
        return ctx.python(self._on_sample, drawn, *inputs, outputs=self.output_count)

    def _on_sample(self, drawn: list[int] | None, *arrays: Array) -> Any:
        extra = {"rng": _generator(*drawn)} if drawn else {}
        result = call_user(self.function, *[array.copy() for array in arrays], **extra)
        if not self.num_outputs:
            return Described(np.zeros((), bool), "")
        # Copying at once lets the function fill the same array again for the next sample.
        outputs = [
            Described(as_sample(value, copy=True), layout)
            for value, layout in zip(self._split(result), self._layouts, strict=True)
        ]
        return outputs if self.num_outputs > 1 else outputs[0]

    def _on_batch(self, keys: Array, positions: Array, *batches: Batch) -> Any:
        count = len(positions)
        lists = [[batch.sample(slot).copy() for slot in range(count)] for batch in batches]
        generators = map(_generator, keys.tolist(), positions.tolist())
        extra = {"rng": list(generators)} if self.rng else {}
        result = call_user(self.function, *lists, **extra)
        if not self.num_outputs:
            return as_batch(np.zeros(count, bool), "")
        columns = [SampleType().fitted_batch(column) for column in self._split(result)]
        outputs = list(map(as_batch, columns, self._layouts))
        if any(len(output) != count for output in outputs):
            counts = [len(output) for output in outputs]
            raise ValueError(f"the function got {count} samples, but returned {counts}")
        return outputs if self.num_outputs > 1 else outputs[0]

    def _split(self, result: Any) -> list[Any]:
        several = isinstance(result, tuple) or (isinstance(result, list) and self.num_outputs > 1)
        values = list(result) if several else [result]
        if any(value is None for value in values):
            raise TypeError("the function returned None; it must return its result")
        if len(values) != self.num_outputs:
            raise ValueError(
                f"the function returned {len(values)} values, but num_outputs is {self.num_outputs}"
            )
        return values


def _generator(key: int, position: int) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(key=key % 2**64 | position << 64))
