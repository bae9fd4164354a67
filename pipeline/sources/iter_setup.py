"""The inputs that a pipeline's `iter_setup` method feeds."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from dalliance.kernels.batch import Batch
from dalliance.pipeline.sources.base import Feed
from dalliance.pipeline.sources.external_feeds import Declared
from dalliance.pipeline.sources.samples import Samples


class IterSetup:
    """Calls the method once for a batch, however many inputs ask for it."""

    def __init__(self, pipeline: Any):
        # The runtime is closed when the pipeline is dropped, so it must not keep that alive.
        self._pipeline: Callable[[], Any] = weakref.ref(pipeline)
        self._batch: tuple[int, int] | None = None
        self._ended = False

    @property
    def is_defined(self) -> bool:
        return bool(self._pipeline()._has_iter_setup)

    def rewind(self) -> None:
        self._batch = None

    def has_ended(self, epoch: int, iteration: int) -> bool:
        """Have a batch fed, unless the method raises StopIteration."""
        if self._batch != (epoch, iteration):
            self._ended = False
            try:
                self._pipeline().iter_setup()
            except StopIteration:
                self._ended = True
            except Exception:
                self._batch = epoch, iteration
                raise
            self._batch = epoch, iteration
        return self._ended


class SetUp(Feed):
    """Its batches form a list of `[batches, next link]`, so a step taken back finds them again."""

    def __init__(self, operator: Declared, setup: IterSetup):
        self._operator, self._setup = operator, setup
        self._tail: list[Any] = []
        self.place = self._tail, None

    def give(self, data: Any, layout: str | None = None) -> None:
        batches = self._operator.convert([data], copy=not self._operator.no_copy, layout=layout)
        link, self._tail = self._tail, []
        link += batches, self._tail

    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        link, last = self.place
        if not link and self._setup.has_ended(samples.epoch, iteration):
            return None
        batches: tuple[Batch, ...] | None = link[0] if link else last
        link = link[1] if link else link
        if batches is None:
            raise ValueError("iter_setup must give this input a batch, with self.feed_input")
        self.place = link, batches if self._operator.repeat_last else None
        return batches

    def rewind(self) -> None:
        self._setup.rewind()
