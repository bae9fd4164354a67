"""How `external_source` takes batches from iterables, from callables and from `feed_input`."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain, starmap
from types import GeneratorType
from typing import Any, Protocol

from dalliance.kernels.batch import Batch
from dalliance.pipeline.operators.errors import release_frames
from dalliance.pipeline.sources.base import Feed
from dalliance.pipeline.sources.generators import Shield
from dalliance.pipeline.sources.intake import is_empty, kept_sample
from dalliance.pipeline.sources.samples import Samples

_ENDED_GENERATOR = (
    "an interrupt ended the source's generator, so the rest of its epoch is lost; a callable, or "
    "an iterator that is no generator, can go on after one"
)


class Declared(Protocol):
    """What the feeds need of their `external_source`."""

    name: str | None
    source: Any
    batch_info: bool
    no_copy: bool | None
    repeat_last: bool

    @property
    def gives_batches(self) -> bool: ...
    @property
    def cycles(self) -> bool: ...
    def split(self, item: Any) -> Sequence[Any]: ...
    def convert(
        self, values: Sequence[Any], *, copy: bool, layout: str | None = None
    ) -> tuple[Batch, ...]: ...


@dataclass(frozen=True, slots=True)
class SampleInfo:
    """What a per-sample callable is asked for. `idx_in_epoch` counts over all shards."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@dataclass(frozen=True, slots=True)
class BatchInfo:
    """What a per-batch callable is asked for, with `batch_info=True`."""

    iteration: int
    epoch_idx: int


class _Row(list[Any]):
    """A sample's values, once they are safe from a source that fills its arrays again."""


class _Pulled(Feed):
    """Gathers a source's items into batches.

    What a source gives cannot be asked for again, so it goes into a linked list, and a step that
    is taken back after Ctrl-C finds it there. A link is empty until it becomes `[item, next link]`,
    or `[next link]` at the source's end. Links that no bookmark leads to are freed.
    """

    _skips_empty_batches = False

    def __init__(self, operator: Declared):
        self._operator = operator
        self._ended = False
        self._items: Iterator[Any] = iter(())
        self._link: list[Any] = []
        self._last_link = self._link
        self._shield = Shield()
        self.cycles = operator.cycles

    @property
    def place(self) -> Any:
        return self._ended, self._items, self._link

    @place.setter
    def place(self, place: Any) -> None:
        self._ended, self._items, self._link = place

    def _next(self, position: int, slot: int, iteration: int, epoch: int) -> Any:
        """Return the next of `_items`, or what it gave at this point before."""
        link = self._last_link = self._link
        if not link:
            try:
                # One call in C takes the item and stores it, so no signal comes between the two.
                link.extend(chain(map(next, [self._items]), ([],)))
            except Exception as error:
                link += error, []
            except BaseException:
                if isinstance(self._items, GeneratorType) and not self._items.gi_frame:
                    link += RuntimeError(_ENDED_GENERATOR), []
                raise
            finally:
                if self._shield.timer:
                    self._shield.interrupt()
        self._link = link[-1]
        if len(link) == 1:
            raise StopIteration
        if isinstance(link[0], Exception):
            raise link[0]
        return link[0]

    def rewind(self) -> None:
        self._ended = False

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        if self._ended:
            return None
        try:
            if not isinstance(self._items, GeneratorType):
                return self._pull(samples, iteration)
            self._shield.generator = self._items
            with self._shield:
                return self._pull(samples, iteration)
        finally:
            self._last_link = []

    def _pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        operator = self._operator
        if not operator.gives_batches:
            rows = self._samples(samples, iteration)
            return operator.convert(list(zip(*rows, strict=True)), copy=False) if rows else None
        try:
            values = operator.split(self._next(0, 0, iteration, samples.epoch))
            while self._skips_empty_batches and all(map(is_empty, values)):
                values = operator.split(self._next(0, 0, iteration, samples.epoch))
        except StopIteration:
            self._ended = True
            return None
        return operator.convert(values, copy=not operator.no_copy)

    def _samples(self, samples: Samples, iteration: int) -> list[_Row]:
        split, copy = self._operator.split, not self._operator.no_copy
        rows, errors = [], []
        # After an error the rest of the batch is still taken, to stay aligned with other sources.
        for slot, position in enumerate(samples.positions.tolist()):
            try:
                row = self._next(position, slot, iteration, samples.epoch)
                if type(row) is not _Row:
                    # Copying at once lets a source fill the same array again for the next sample.
                    row = _Row([kept_sample(value, copy=copy) for value in split(row)])
                    if self._last_link:
                        self._last_link[0] = row
                rows.append(row)
            except StopIteration:
                self._ended = True
                break
            except Exception as error:
                error.add_note(f"while loading the sample at position {position}")
                errors.append(error)
                if self.seekable:
                    break
        for each in errors[1:]:
            release_frames(each)
        if errors:
            raise errors[0]
        return rows


class Iterated(_Pulled):
    _skips_empty_batches = True

    def __init__(self, operator: Declared, batch_size: int):
        super().__init__(operator)
        source = self._source = operator.source
        self.restartable = can_restart(source)
        if isinstance(source, Sized) and not isinstance(source, Iterator):
            try:
                self.length = len(source) / (1 if operator.gives_batches else batch_size)
            except TypeError:  # a DataLoader has __len__ even if its data set has not
                self.length = None

    def rewind(self) -> None:
        if self._ended and not self.restartable:
            raise RuntimeError(
                "the source is an iterator that has run out, so there is no next epoch; "
                "give a list, or the generator function itself and not its result"
            )
        super().rewind()
        source = self._source
        start = map(
            iter, starmap(source, [()]) if inspect.isgeneratorfunction(source) else [source]
        )
        previous, self._items = self._items, start
        try:
            previous = self._next(0, 0, 0, 0)  # since `iter` may start a source over
        finally:
            self._items = previous

    def fitted(
        self, pulled: tuple[Batch, ...] | None, samples: Samples, iteration: int
    ) -> tuple[Batch, ...] | None:
        parts = [pulled] if pulled else []
        have = len(pulled[0]) if pulled else 0
        while have < (1 if self._operator.gives_batches else len(samples)):
            self.rewind()
            more = self.pull(samples.take(slice(have, None)), iteration)
            if more is None:
                raise ValueError("the source gave nothing when it was started again")
            parts.append(more)
            have += len(more[0])
        wanted = slice(len(samples))
        return tuple(Batch.concatenate(each).take(wanted) for each in zip(*parts, strict=True))


def can_restart(source: Any) -> bool:
    """An object that is its own iterator may still start over in `__iter__`, as DALI's do."""
    return not isinstance(source, Iterator) or inspect.isfunction(type(source).__iter__)


class Called(_Pulled):
    def __init__(self, operator: Declared):
        super().__init__(operator)
        self._takes_info = takes_info(operator.source)
        self.restartable = self._takes_info
        self.seekable = self._takes_info and not operator.gives_batches

    def _next(self, position: int, slot: int, iteration: int, epoch: int) -> Any:
        operator = self._operator
        if self.seekable:  # so it can be asked again
            return operator.source(SampleInfo(position, slot, iteration, epoch))
        info = BatchInfo(iteration, epoch) if operator.batch_info else iteration
        self._items = starmap(operator.source, [(info,) if self._takes_info else ()])
        return super()._next(position, slot, iteration, epoch)


def takes_info(function: Any) -> bool:
    """As in DALI, a single parameter is given the info even if it has a default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions do not tell
        return False
    positional = [each for each in parameters if each.kind < each.VAR_POSITIONAL]
    required = [each.name for each in positional if each.default is each.empty]
    if len(required) > 1:
        raise TypeError(f"a callable source takes one parameter or none, not {required}")
    return bool(required) or len(positional) == 1


class Given(Feed):
    prefetches = False

    def __init__(self, operator: Declared):
        self._operator = operator
        self._waiting: tuple[tuple[Batch, ...], ...] = ()
        self._last: tuple[Batch, ...] | None = None

    @property
    def place(self) -> Any:
        return self._waiting, self._last

    @place.setter
    def place(self, place: Any) -> None:
        self._waiting, self._last = place

    def give(self, data: Any, layout: str | None = None) -> None:
        operator = self._operator
        self._waiting += (operator.convert([data], copy=not operator.no_copy, layout=layout),)

    def require_ready(self) -> None:
        if not self._waiting and self._last is None:
            name = self._operator.name
            remedy = f"run({name}=batch)" if name else "feed_input(node, batch)"
            raise ValueError(f"no batch was fed; call {remedy}")

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        batches = self._waiting[0] if self._waiting else self._last
        self._waiting = self._waiting[1:]
        self._last = batches if self._operator.repeat_last else None
        return batches

    def rewind(self) -> None:
        """Fed batches have no epochs."""
