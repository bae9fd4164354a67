"""Decides which batch comes next, keeps a few in flight, and tracks what has been delivered."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from dalliance.pipeline.epochs.order import Cursor, Order
from dalliance.pipeline.epochs.recovery import Recovery
from dalliance.pipeline.execution.executor import Executor, Job
from dalliance.pipeline.execution.interrupts import GoBack
from dalliance.pipeline.execution.lookahead import Lookahead
from dalliance.pipeline.operators.errors import blame
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import Feed
from dalliance.pipeline.sources.feeds import pull_together
from dalliance.pipeline.sources.samples import Samples
from dalliance.pipeline.sources.tensors import TensorList

_CLOSE_CHECK = 0.2  # seconds


@dataclass(eq=False, slots=True)
class _Entry:
    job: Job | None
    """None marks the place where a feed ended its epoch."""
    after: Cursor
    outputs: tuple[TensorList, ...] | None = None
    """What was taken from the job, in case the step is taken back."""


def _cancel(entries: Iterable[_Entry]) -> None:
    for entry in entries:
        if entry.job:
            entry.job.cancel()


class Schedule:
    """Used by the thread that runs the pipeline, which is also the one that pulls the feeds."""

    def __init__(
        self,
        order: Order,
        seed: int,
        feeds: dict[Step, Feed],
        executor: Executor,
        recovery: Recovery,
        depth: int,
    ):
        self.order, self.seed, self.feeds = order, seed, feeds
        self.cursor = Cursor()
        """Where the next batch to be delivered starts."""
        self.waited = 0.0
        self.delivered = 0
        self._executor, self._recovery = executor, recovery
        self._depth = depth if all(feed.prefetches for feed in feeds.values()) else 0
        self._entries: tuple[_Entry, ...] = ()
        self._planned = Cursor()
        self._iteration = 0
        self._feeds_epoch = -1
        self._closed = False
        self._lookahead = Lookahead(executor.graph, order)

    def seek(self, cursor: Cursor) -> None:
        """Go on from `cursor`, dropping the batches in flight unless they start there."""
        cursor, dropped = self.order.normalized(cursor), self._entries
        if cursor != self.cursor:
            iteration = cursor.position // (self.order.batch_size * self.order.num_shards)
            # One call, so that Ctrl-C cannot come between the changes.
            vars(self).update(
                cursor=cursor, _planned=cursor, _iteration=iteration, _feeds_epoch=-1, _entries=()
            )
            _cancel(dropped)

    def bookmark(self) -> GoBack:
        """Return a function that undoes all that is planned, fed and delivered from now on."""
        entries, counts = self._entries, self._recovery.counts
        place = self.cursor, self._planned, self._iteration, self._feeds_epoch, self.delivered
        feeds = [(feed, feed.place) for feed in self.feeds.values()]

        def go_back() -> None:
            _cancel([entry for entry in self._entries if entry not in entries])
            self._entries, self._recovery.counts = entries, counts
            self.cursor, self._planned, self._iteration, self._feeds_epoch, self.delivered = place
            for feed, feed_place in feeds:
                feed.place = feed_place
            for entry in entries:
                if entry.job and entry.outputs:
                    entry.job.outputs = entry.outputs

        return go_back

    def close(self) -> None:
        """Drop the batches in flight, and end a wait for one. Any thread may call it."""
        self._closed = True
        entries, self._entries = self._entries, ()
        _cancel(entries)
        self._lookahead.close()

    def peek(self) -> Job | None:
        """Wait for the next batch and leave it in place. None is the end of a feed's epoch."""
        return self._wait()[0].job

    def _require_open(self) -> None:
        if self._closed:  # by a signal handler or another thread
            self.close()
            raise RuntimeError("the pipeline is closed")

    def _wait(self) -> tuple[_Entry, ...]:
        """Return the entries in flight, once the first is done."""
        start, entries = time.perf_counter(), self._entries
        # A feed is not rewound before the user has seen its end and had a chance to prepare it.
        while not entries or (len(entries) <= self._depth and not self._is_boundary(entries[-1])):
            self._require_open()
            self._entries = entries = (*entries, self._plan())
        job = entries[0].job
        while job and not self._closed and not job.done.wait(_CLOSE_CHECK):
            pass
        self._require_open()
        if job and job.bad_files:
            self._recovery.record(job.bad_files)
        self.waited += time.perf_counter() - start
        return entries

    def _is_boundary(self, last: _Entry) -> bool:
        failed = last.job is not None and last.job.error is not None
        return bool(self.feeds) and (failed or self._planned.epoch != self._feeds_epoch)

    def take(self) -> tuple[TensorList, ...] | None:
        """Deliver the next step: None if all its samples were skipped, or a feed has ended."""
        entries = self._wait()
        self._stay_after_outage(entries)
        entry, self._entries = entries[0], entries[1:]
        self.cursor, job = entry.after, entry.job
        if job is None:
            return None
        if job.error is not None:
            raise job.error
        self._recovery.judge(len(job.samples), job.bad)
        entry.outputs = outputs = job.outputs
        job.outputs = None  # a worker may still refer to the job
        self.delivered += outputs is not None
        return outputs

    def _stay_after_outage(self, entries: tuple[_Entry, ...]) -> None:
        """Raise a server's failure without moving on, so that its batch is computed again."""
        error = entries[0].job.error if entries[0].job else None
        if isinstance(error, ConnectionError) and self._lookahead.has_readers and not self.feeds:
            vars(self).update(_planned=self.cursor, _entries=())
            _cancel(entries)
            raise error

    def require_ready(self) -> None:
        """Raise if an input that must be fed has no batch."""
        for step, feed in self.feeds.items():
            try:
                feed.require_ready()
            except Exception as error:
                self._blame(error, step)
                raise

    def _plan(self) -> _Entry:
        order, cursor = self.order, self._planned
        self.require_ready()
        try:
            job: Job | None = Job(order.samples(cursor))
        except MemoryError as error:
            raise self._executor.out_of_memory(order.batch_size, error) from error
        assert job is not None
        count = order.batch_size
        try:
            if self.feeds and len(job.samples):
                job, count = self._feed(job.samples)
        except Exception as error:
            assert job is not None
            self._executor.fail(job, error)
            job.done.set()
        after = order.normalized(Cursor(cursor.epoch, cursor.position + count * order.num_shards))
        after = Cursor(cursor.epoch + 1) if job is None else after
        self._iteration = self._iteration + 1 if after.epoch == cursor.epoch else 0
        if job and not job.done.is_set:
            self._lookahead.move(self.cursor, cursor)
            self._executor.submit(job, self.seed)
        self._planned = after
        return _Entry(job, after)

    def _feed(self, samples: Samples) -> tuple[Job | None, int]:
        """Pull every feed. Return the job, unless they have ended, and the positions it uses."""
        if self._feeds_epoch != samples.epoch:
            for step, feed in self.feeds.items():
                try:
                    feed.rewind()
                except Exception as error:
                    self._blame(error, step)
                    raise
            self._feeds_epoch = samples.epoch
        order = self.order
        limits = order.batch_size, order.size is not None
        pulled = pull_together(self.feeds, samples, self._iteration, *limits, self._blame)
        fed = {step: batches for step, batches in pulled.items() if batches}
        if len(fed) < len(pulled):
            return None, 0
        counts = {len(batch) for batches in fed.values() for batch in batches}
        counts |= set() if order.size is None else {len(samples)}
        if max(counts) > order.batch_size:
            raise ValueError(
                f"{self._names(fed)}: a batch has {max(counts)} samples, but batch_size is "
                f"{order.batch_size}; for a source of single samples use batch=False"
            )
        if len(counts) > 1:
            raise ValueError(
                "the inputs of one batch must have one number of samples, but "
                f"{self._names(fed)} and the readers, if any, gave {sorted(counts)}"
            )
        (count,) = counts
        if count == len(samples):
            return Job(samples, fed), order.batch_size
        # Such feeds are short only at their end, where all ranks must reach one position.
        used = order.batch_size if all(feed.seekable for feed in self.feeds.values()) else count
        if order.last_batch == "partial":
            return Job(samples.take(slice(count)), fed), used
        if order.last_batch == "drop":
            return Job(samples.take(slice(0))), used
        slots = np.arange(len(samples))
        fed = {step: tuple(each.take(slots % count) for each in fed[step]) for step in fed}
        return Job(replace(samples, padded=slots >= count), fed), order.batch_size

    def _blame(self, error: Exception, step: Step) -> None:
        blame(error, self._executor.graph.culprit(step), from_user=True)

    def _names(self, steps: Iterable[Step]) -> str:
        return ", ".join(map(self._executor.graph.culprit, steps))
