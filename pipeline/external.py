"""`external_source`: batches from users' callables and iterables, or fed by name."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any

from dalliance.kernels.batch import Batch
from dalliance.pipeline.arguments import DTypeArg, arg, static_value
from dalliance.pipeline.intake import as_batch
from dalliance.pipeline.node import DataNode, Identity
from dalliance.pipeline.samples import Samples
from dalliance.pipeline.sources import Feed, Source


@dataclass(frozen=True)
class SampleInfo:
    """What a per-sample callable is asked for. `idx_in_epoch` counts over all shards."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@dataclass(frozen=True)
class BatchInfo:
    """What a per-batch callable is asked for, with `batch_info=True`."""

    iteration: int
    epoch_idx: int


class ExternalSource(Source, kind="external_source"):
    """Take data from Python. The source is called on the thread that runs the pipeline.

    A batch is an array whose first axis is the sample, or a list of arrays. An epoch ends where
    an iterable does, or a callable raises StopIteration; a short last batch is kept.

    Args:
        source: An iterable, a generator function, or a callable. A callable with one parameter
            gets a `SampleInfo`, or for batches the iteration's number. Without a source, give
            batches to `run(name=...)` or `feed_input`.
        num_outputs: If given, each item is a tuple of that many, and so is the result.
        batch: Whether an item is a batch, and not one sample.
        batch_info: Give a per-batch callable a `BatchInfo`, and not a number.
        cycle: With True or "quiet", `run()` goes on into the next epoch at the source's end.
            Otherwise it raises StopIteration there once.
        layout, dtype, ndim: What the samples have; one for each output, or one for all.
        no_copy: Use the arrays in place. They must then not change until the batch is delivered.
        repeat_last: Without a source, use the last batch again when none was fed.
        parallel: Accepted for DALI's sake. `readers.dataset` loads on the worker threads.
    """

    source: Any = None
    num_outputs: int | None = arg(None, min=1)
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

    @property
    def output_count(self) -> int:
        return self.num_outputs or 1

    @property
    def gives_batches(self) -> bool:
        return not self.parallel if self.batch is None else self.batch

    def validate(self) -> None:
        if self.cycle not in (None, True, False, "no", "quiet", "raise"):
            raise ValueError(f'cycle must be "no", "quiet" or "raise", not {self.cycle!r}')
        if self.source is None and (self.name is None or self.num_outputs):
            raise ValueError("without a source, give a name to feed by, and no num_outputs")
        usable = any(hasattr(self.source, name) for name in ("__call__", "__iter__", "__getitem__"))
        if isinstance(self.source, str | bytes) or not (usable or self.source is None):
            raise TypeError(f"source must be an iterable or a callable, not {self.source!r}")
        for name, kind in {"layout": str | None, "dtype": DTypeArg, "ndim": int | None}.items():
            value = getattr(self, name)
            values = value if isinstance(value, list | tuple) else [value] * self.output_count
            if len(values) != self.output_count:
                raise ValueError(f"{name} must be one value, or one for each output")
            setattr(self, name, [static_value(name, each, kind) for each in values])

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        outputs = super().connect(identity)
        return (outputs,) if self.num_outputs == 1 else outputs

    def open(self, batch_size: int) -> Feed:
        if self.source is None:
            return _Given(self)
        iterable = isinstance(self.source, Iterable) or not callable(self.source)
        if iterable or inspect.isgeneratorfunction(self.source):
            return _Iterated(self, batch_size)
        return _Called(self)

    def split(self, item: Any) -> list[Any]:
        """Return an item's part for each output."""
        if self.num_outputs is None:
            return [item]
        if not isinstance(item, tuple | list) or len(item) != self.num_outputs:
            raise ValueError(f"each item must be a tuple of num_outputs={self.num_outputs} values")
        return list(item)

    def convert(self, index: int, data: Any, layout: str | None = None) -> Batch:
        batch = as_batch(data, layout or self.layout[index] or "", copy=not self.no_copy)
        for name, found in ("dtype", batch.dtype), ("ndim", batch.ndim):
            declared = getattr(self, name)[index]
            if declared is not None and declared != found:
                raise ValueError(f"{name} was declared as {declared}, but the data has {found}")
        return batch


class _Pulled(Feed):
    """Gathers a source's items into batches."""

    def __init__(self, operator: ExternalSource):
        self._operator = operator
        self._ended = False
        self.cycles = operator.cycle in (True, "quiet")

    def _next(self, samples: Samples, index: int, iteration: int) -> Any:
        raise NotImplementedError

    def rewind(self) -> None:
        self._ended = False

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        operator = self._operator
        parts: list[list[Batch]] = []
        while not self._ended and len(parts) < (1 if operator.gives_batches else len(samples)):
            try:
                item = self._next(samples, len(parts), iteration)
            except StopIteration:
                self._ended = True
                break
            # Converting at once lets a source fill the same array again for the next sample.
            values = [v if operator.gives_batches else [v] for v in operator.split(item)]
            if any(not isinstance(value, Sized) or len(value) for value in values):
                parts.append([operator.convert(index, v) for index, v in enumerate(values)])
        return tuple(map(Batch.concatenate, zip(*parts, strict=True))) or None


class _Iterated(_Pulled):
    def __init__(self, operator: ExternalSource, batch_size: int):
        super().__init__(operator)
        source = operator.source
        self._items: Iterator[Any] | None = None
        # An object that is its own iterator may still start over in `__iter__`, as DALI's do.
        self.restartable = inspect.isgeneratorfunction(source) or not (
            isinstance(source, Iterator) and not inspect.isfunction(type(source).__iter__)
        )
        if isinstance(source, Sized) and not isinstance(source, Iterator):
            self.length = len(source) if operator.gives_batches else len(source) / batch_size

    def rewind(self) -> None:
        if self._ended and not self.restartable:
            raise RuntimeError(
                "the source is an iterator that has run out, so there is no next epoch; "
                "give a list, or the generator function itself and not its result"
            )
        super().rewind()
        source = self._operator.source
        self._items = iter(source() if inspect.isgeneratorfunction(source) else source)

    def _next(self, samples: Samples, index: int, iteration: int) -> Any:
        assert self._items is not None
        return next(self._items)


class _Called(_Pulled):
    def __init__(self, operator: ExternalSource):
        super().__init__(operator)
        parameters = inspect.signature(operator.source).parameters.values()
        self._takes_info = any(
            each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in parameters
        )
        self.restartable = self._takes_info
        self.seekable = self._takes_info and not operator.gives_batches

    def _next(self, samples: Samples, index: int, iteration: int) -> Any:
        operator = self._operator
        if not self._takes_info:
            return operator.source()
        if not operator.gives_batches:
            position = int(samples.positions[index])
            return operator.source(SampleInfo(position, index, iteration, samples.epoch))
        return operator.source(
            BatchInfo(iteration, samples.epoch) if operator.batch_info else iteration
        )


class _Given(Feed):
    prefetches = False

    def __init__(self, operator: ExternalSource):
        self._operator = operator
        self._waiting: deque[Batch] = deque()
        self._last: Batch | None = None

    def give(self, data: Any, layout: str | None = None) -> None:
        self._waiting.append(self._operator.convert(0, data, layout))

    def require_ready(self) -> None:
        if not self._waiting and (self._last is None or not self._operator.repeat_last):
            raise ValueError(f"no batch was fed; call run({self._operator.name}=batch)")

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        if self._waiting:
            self._last = self._waiting.popleft()
        assert self._last is not None
        return (self._last,)

    def rewind(self) -> None:
        """Fed batches have no epochs."""
