"""Keeps the requests of the coming batches in flight, and hands their bytes to the workers.

All its state changes on the event loop, so it needs no lock, and Ctrl-C cannot leave it halfway.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.storage.client import MAX_REQUESTS
from dalliance.pipeline.sources.storage.disk_cache import DiskCache
from dalliance.pipeline.sources.storage.event_loop import event_loop, in_thread, wait_for
from dalliance.pipeline.sources.storage.protocols import client_for
from dalliance.pipeline.sources.storage.urls import Url

Range: TypeAlias = tuple[int, int, int]
"""A file's number, an offset and a length. The length -1 stands for the whole file."""
Place: TypeAlias = tuple[int, int]
"""A batch's epoch and first position."""
Upcoming: TypeAlias = Callable[[Place], Iterator[tuple[Place, Array]]]
"""Gives the place and the items of each batch from a place on."""

_GAP = 2048  # bytes between two ranges of one request: a tar file's padding and pax headers
_LONGEST_JOINED = 1 << 23  # bytes
_MAX_EARLY = 1024  # requests; more would hide no more of a server's delay
_MAX_BATCHES, _BATCHES_AT_ONCE = 8192, 64


@dataclass(eq=False, slots=True)
class _Request:
    ranges: list[Range]
    """Neighbours in one file, in order."""
    place: Place
    """That of the first batch that needs it."""
    uses: int = 0
    """The batches and the waiting workers that need it."""
    counted: int | None = None
    """While it is early, the bytes that it counts for."""
    task: asyncio.Task[Exception | None] | None = None
    """Its result is the error, if there is one."""
    parts: dict[Range, memoryview] | None = None
    met_outage: bool = False
    """Its tries ran out, so it is made anew when it is next needed."""

    @property
    def span(self) -> tuple[int, int]:
        """Its offset and its length."""
        start = self.ranges[0][1]
        return start, self.ranges[-1][1] + self.ranges[-1][2] - start


def _joined(ranges: Iterable[Range], place: Place) -> list[_Request]:
    """Return requests for some ranges, in the order in which they are first needed."""
    turns = {each: turn for turn, each in enumerate(ranges)}
    requests: list[_Request] = []
    for each in sorted(turns):
        file, offset, length = each
        if requests and length >= 0 and requests[-1].ranges[0][0] == file:
            start, so_far = requests[-1].span
            if 0 <= offset - start - so_far <= _GAP and so_far + length <= _LONGEST_JOINED:
                requests[-1].ranges.append(each)
                continue
        requests.append(_Request([each], place))
    return sorted(requests, key=lambda request: turns[request.ranges[0]])


def _keep(cache: DiskCache, url: Url, parts: dict[Range, memoryview]) -> None:
    for (_, offset, length), part in parts.items():
        if len(part) >= length:
            cache.put(url, offset, length, part)


class ReadAhead:
    """The batches that are being computed always get their requests.

    Those of later batches are early, and together take at most `limit` bytes.
    """

    def __init__(
        self,
        url_of: Callable[[int], Url],
        ranges_of: Callable[[Array], Iterable[Range]],
        limit: int,
        cache: DiskCache | None,
    ):
        self._url_of, self._ranges_of, self._limit, self._cache = url_of, ranges_of, limit, cache
        self._pipelines = 0
        self._requests: dict[Range, _Request] = {}
        self._batches: deque[tuple[Place, list[_Request]]] = deque()
        self._upcoming: Iterator[tuple[Place, Array]] = iter(())
        self._newest = self._horizon = (0, 0)
        self._waiting: deque[_Request] = deque()
        self._early: deque[_Request] = deque()
        self._early_bytes = 0
        self._tasks: set[asyncio.Task[Exception | None]] = set()
        self._spare: _Request | None = None
        """The last request that no batch had announced. It may serve a sample's other outputs."""
        self._files_seen = self._bytes_seen = 0

    # Called by a pipeline and its workers

    def open(self) -> None:
        event_loop().loop.call_soon_threadsafe(self._count_pipelines, 1)

    def close(self) -> None:
        """End the requests, and the workers' waits. Finalisers and signal handlers may call it."""
        event_loop().loop.call_soon_threadsafe(self._count_pipelines, -1)

    def follow(
        self, upcoming: Upcoming, oldest: Place, newest: Place, horizon: Place, cycle: int
    ) -> None:
        """Say which batches are being computed, and before which place reading should stop.

        An archive that is being read is needed again within `cycle` batches, and is kept so long.
        """
        loop = event_loop().loop
        loop.call_soon_threadsafe(self._follow, upcoming, oldest, newest, horizon, cycle)

    def take(self, wanted: Range) -> memoryview:
        """Wait for a range. Only the file's end cuts it short."""
        request = self._requests.get(wanted)
        if request and request.parts:
            return request.parts[wanted]
        try:
            return wait_for(self._take(wanted))
        except concurrent.futures.CancelledError:
            raise RuntimeError("the pipeline is closed") from None

    # On the event loop

    def _count_pipelines(self, change: int) -> None:
        self._pipelines += change
        if self._pipelines:
            return
        for task in self._tasks:
            task.cancel()
        self._requests, self._batches, self._spare = {}, deque(), None
        self._forget_order()
        if self._cache:
            self._cache.release()

    def _forget_order(self) -> None:
        self._upcoming, self._early_bytes = iter(()), 0
        self._waiting.clear()
        while self._early:
            self._early.pop().counted = None

    def _follow(
        self, upcoming: Upcoming, oldest: Place, newest: Place, horizon: Place, cycle: int
    ) -> None:
        if not self._pipelines:
            return
        self._newest, self._horizon, past = newest, horizon, []
        while self._batches and self._batches[0][0] != oldest:
            past.append(self._batches.popleft())
        if not self._batches:  # the pipeline starts, or has been put elsewhere
            self._forget_order()
            self._upcoming = upcoming(oldest)
        while len(self._batches) <= min(cycle, _MAX_BATCHES) or self._batches[-1][0] < newest:
            self._announce()
        for _, requests in past:
            for request in requests:
                self._release(request)
        while self._early and self._early[0].place <= newest:
            request = self._early.popleft()
            self._early_bytes -= request.counted or 0
            request.counted = None
            if request.met_outage:
                request.task, request.met_outage = None, False
                self._waiting.appendleft(request)
        self._start_requests()

    def _announce(self) -> None:
        place, items = next(self._upcoming)
        ranges = [each for each in self._ranges_of(items) if each[2]]
        for request in _joined((each for each in ranges if each not in self._requests), place):
            self._requests.update(dict.fromkeys(request.ranges, request))
        requests = list(dict.fromkeys(self._requests[each] for each in ranges))
        for request in requests:
            request.uses += 1
            if request.task is None:
                request.place = min(request.place, place)
                self._waiting.append(request)
        self._batches.append((place, requests))

    def _release(self, request: _Request) -> None:
        request.uses -= 1
        if not request.uses:
            for each in request.ranges:
                if self._requests.get(each) is request:
                    del self._requests[each]
            if request.task:
                request.task.cancel()

    def _start_requests(self) -> None:
        announced = 0
        while self._batches and len(self._tasks) < MAX_REQUESTS:
            if not self._waiting:
                is_far = self._batches[-1][0] >= self._horizon or len(self._batches) >= _MAX_BATCHES
                if is_far or announced == _BATCHES_AT_ONCE:
                    return
                self._announce()
                announced += 1
                continue
            request = self._waiting[0]
            if request.uses and request.task is None:
                if request.place > self._newest and not self._admit_early(request):
                    return
                self._start(request)
            self._waiting.popleft()

    def _admit_early(self, request: _Request) -> bool:
        size = request.span[1]
        if size < 0 and self._files_seen:
            size = self._bytes_seen // self._files_seen
        if not 0 <= size <= self._limit - self._early_bytes or len(self._early) >= _MAX_EARLY:
            return False
        request.counted = size
        self._early_bytes += size
        self._early.append(request)
        return True

    def _start(self, request: _Request) -> asyncio.Task[Exception | None]:
        request.met_outage = False
        request.task = asyncio.create_task(self._fetch(request))
        self._tasks.add(request.task)
        request.task.add_done_callback(self._end)
        return request.task

    def _end(self, task: asyncio.Task[Exception | None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self._start_requests()

    async def _fetch(self, request: _Request) -> Exception | None:
        try:
            request.parts = await self._read(self._url_of(request.ranges[0][0]), request)
        except Exception as error:
            request.met_outage = isinstance(error, ConnectionError)
            return copy.copy(error)  # without the frames, which hold the full URL
        if request.span[1] < 0:
            size = len(request.parts[request.ranges[0]])
            self._files_seen, self._bytes_seen = self._files_seen + 1, self._bytes_seen + size
            if request.counted is not None:
                self._early_bytes += size - request.counted
                request.counted = size
        return None

    async def _read(self, url: Url, request: _Request) -> dict[Range, memoryview]:
        cache, ranges = self._cache, request.ranges
        if cache:
            look_up = in_thread(lambda: {each: cache.get(url, *each[1:]) for each in ranges})
            found = (await asyncio.wrap_future(look_up)).items()
            kept = {each: part for each, part in found if part is not None}
            if len(kept) == len(ranges):
                return kept
        start, length = request.span
        data = memoryview(await client_for(url).read(url, start, length))
        parts = {
            each: data if length < 0 else data[each[1] - start :][: each[2]] for each in ranges
        }
        if cache:
            await asyncio.wrap_future(in_thread(_keep, cache, url, parts))
        return parts

    async def _take(self, wanted: Range) -> memoryview:
        if not self._pipelines or event_loop().is_stopping:
            raise asyncio.CancelledError
        request = self._requests.get(wanted)
        if request is None:  # for a replay, or in place of a bad file
            if self._spare:
                self._release(self._spare)
            self._spare = self._requests[wanted] = request = _Request([wanted], self._newest, 1)
        request.uses += 1
        try:
            task = None if request.met_outage else request.task
            error = await asyncio.shield(task or self._start(request))
        finally:
            self._release(request)
        if error:
            raise copy.copy(error)
        assert request.parts
        return request.parts[wanted]
