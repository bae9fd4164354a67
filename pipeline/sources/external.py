"""`external_source`: batches from users' callables and iterables, or fed by name."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.pipeline.operators.arguments import MAX_OUTPUTS, DTypeArg, arg, static_value
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.sources.base import Feed, Source
from dalliance.pipeline.sources.external_feeds import (
    Called,
    Given,
    Iterated,
    can_restart,
    takes_info,
)
from dalliance.pipeline.sources.intake import as_batch, fitted_layouts
from dalliance.pipeline.sources.untyped import SampleType


class ExternalSource(Source, kind="external_source"):
    """Take data from Python. Unless it is `parallel`, the thread that runs the pipeline calls it.

    A batch is an array whose first axis is the sample, or a list of arrays. An epoch ends where
    an iterable does, or a callable raises StopIteration; a short last batch is kept. Only a
    per-sample callable that takes a `SampleInfo` is divided among shards, resumed and replayed.

    Args:
        source: An iterable, a generator function, or a callable. A callable with one parameter
            gets a `SampleInfo`, or for batches the iteration's number. Without a source, give
            batches to `run(name=...)` or `feed_input`.
        num_outputs: If given, each item is a tuple of that many, and so is the result.
        batch: Whether an item is a batch, and not one sample. The default is `not parallel`.
        batch_info: Give a per-batch callable a `BatchInfo`, and not a number.
        cycle: With True or "quiet", an iterable starts again at its end: `run()` goes on into the
            next epoch, and beside a longer source or a reader it repeats within the epoch.
            Otherwise `run()` raises StopIteration there once.
        layout: One for each of the first outputs, or one such as "HWC" for all that have that
            many axes.
        dtype, ndim: What the samples must have; one for each output, or one for all.
        no_copy: Use the arrays in place. They must then not change until the batch is delivered.
        repeat_last: Without a source, use the last batch again when none was fed.
        parallel: Run the source in worker processes, ahead of need. The pipeline's `py_num_workers`
            share a callable, whose result must depend on its one parameter alone, and one worker
            takes an iterable. A callable without a parameter stays in this process.
    """

    source: Any = None
    num_outputs: int | None = arg(None, min=1, max=MAX_OUTPUTS)
    batch: bool | None = None
    batch_info: bool = False
    cycle: Any = None
    layout: Any = None
    dtype: Any = None
    ndim: Any = None
    no_copy: bool | None = None
    repeat_last: bool = False
    parallel: bool = False

    positional = ("source", "num_outputs")
    calls_user = True
    free_arguments = frozenset(["source", "no_copy", "parallel"])
    result_form = ResultForm(1, "num_outputs", "tuple")

    @property
    def output_count(self) -> int:
        return self.num_outputs or 1

    @property
    def gives_batches(self) -> bool:
        return not self.parallel if self.batch is None else self.batch

    @property
    def cycles(self) -> bool:
        return self.cycle in (True, "quiet")

    @property
    def is_iterated(self) -> bool:
        source = self.source
        iterable = isinstance(source, Iterable) or not callable(source)
        return source is not None and (iterable or inspect.isgeneratorfunction(source))

    def validate(self) -> None:
        self._check_source()
        self._one_layout = isinstance(self.layout, str)
        if isinstance(self.layout, list | tuple):
            self.layout = [*self.layout, *[None] * (self.output_count - len(self.layout))]
        for name, kind in {"layout": str | None, "dtype": DTypeArg, "ndim": int | None}.items():
            value = getattr(self, name)
            values = value if isinstance(value, list | tuple) else [value] * self.output_count
            if len(values) != self.output_count:
                raise ValueError(f"{name} must be one value, or one for each output")
            setattr(self, name, [static_value(name, each, kind) for each in values])
        self._types = list(map(SampleType, self.dtype, self.ndim))

    def _check_source(self) -> None:
        source = self.source
        if self.cycle not in (None, True, False, "no", "quiet", "raise"):
            raise ValueError(f'cycle must be "no", "quiet" or "raise", not {self.cycle!r}')
        usable = any(hasattr(source, name) for name in ("__call__", "__iter__", "__getitem__"))
        if source is None:
            if self.num_outputs:
                raise ValueError("a fed input has one output, so num_outputs needs a source")
        elif isinstance(source, str | bytes | Mapping | set | frozenset) or not usable:
            raise TypeError(
                f"source must be a callable, or an iterable of arrays in a fixed order, not a "
                f"{type(source).__name__}"
            )
        elif self.repeat_last:
            raise ValueError("repeat_last is for fed inputs, which have no source")
        elif not self.is_iterated:
            takes_info(source)
        if self.cycles and not (self.is_iterated and can_restart(source)):
            raise ValueError(
                "cycle needs a source that can start again: a collection, or a generator function "
                "and not its result"
            )

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        outputs = super().connect(identity)
        return (outputs,) if self.num_outputs == 1 else outputs

    def open(self, batch_size: int) -> Feed:
        if self.source is None:
            return Given(self)
        return Iterated(self, batch_size) if self.is_iterated else Called(self)

    def split(self, item: Any) -> Sequence[Any]:
        """Return an item's part for each output."""
        if self.num_outputs is None:
            return (item,)
        is_stack = not self.gives_batches and isinstance(item, np.ndarray) and item.ndim > 0
        if not (is_stack or isinstance(item, tuple | list)) or len(item) != self.num_outputs:
            raise ValueError(f"each item must be a tuple of num_outputs={self.num_outputs} values")
        return list(item)

    def convert(
        self, values: Sequence[Any], *, copy: bool, layout: str | None = None
    ) -> tuple[Batch, ...]:
        """Return each output's batch, checked against what was declared."""
        pairs = zip(self._types, values, strict=True)
        batches = [as_batch(known.fitted_batch(value), copy=copy) for known, value in pairs]
        for index, batch in enumerate(batches):
            for name, found in ("dtype", batch.dtype), ("ndim", batch.ndim):
                declared = getattr(self, name)[index]
                if declared is not None and declared != found:
                    raise ValueError(f"{name} was declared as {declared}, but the data has {found}")
        wanted = [layout or each or "" for each in self.layout]
        layouts = fitted_layouts(wanted, [batch.ndim for batch in batches], self._one_layout)
        return tuple(
            replace(batch, layout=each) if each else batch
            for batch, each in zip(batches, layouts, strict=True)
        )
