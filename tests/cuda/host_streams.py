"""Streams and events that run nothing until somebody waits, and then only what they must.

That is the least helpful schedule that CUDA allows, so a missing wait gives wrong data every time.
"""

import itertools
import threading
import weakref
from collections import deque
from functools import partial

LOCK = threading.RLock()
_handles = itertools.count(16)


class Lane:
    """The work queued on one stream."""

    def __init__(self, device_id):
        self.handle = next(_handles)
        self.device_id = device_id
        self.finished = 0
        self._work = deque()
        self._busy = False

    @property
    def queued(self):
        with LOCK:
            return self.finished + len(self._work)

    def put(self, task):
        with LOCK:
            self._work.append(task)

    def follow(self, lane, count):
        self.put(partial(lane.run, count))

    def run(self, count=None):
        """Run the first `count` tasks that were ever queued, or all."""
        with LOCK:
            # A finaliser can get here in the middle of a task.
            while self._work and not self._busy and (count is None or self.finished < count):
                self._busy = True
                try:
                    self._work[0]()
                finally:
                    self._work.popleft()
                    self.finished += 1
                    self._busy = False


class Event:
    def __init__(self, host, block=False, disable_timing=False):
        self.ptr = next(_handles)
        self.device_id = host.device_id()
        self.place = None
        self._host = host
        host.events[self.ptr] = self
        weakref.finalize(self, host.device_id)  # destroying it needs a context

    @property
    def done(self):
        return self.place is None or self.place[0].finished >= self.place[1]

    def synchronize(self):
        if not self.done:
            self._host.calls["host waits"] += 1
        if self.place:
            self.place[0].run(self.place[1])


class Stream:
    def __init__(self, host, non_blocking=False, null=False):
        assert null or non_blocking, "the host device does not model blocking streams"
        self._host = host
        self.ptr = 0
        if not null:
            lane = Lane(host.device_id())
            self.ptr = lane.handle
            host.lanes[self.ptr] = lane
            host.streams[self.ptr] = self
            weakref.finalize(self, host.device_id)

    def __enter__(self):
        self._host.thread.streams.append((self._host.lane(self.ptr).device_id, self))
        return self

    def __exit__(self, *_):
        self._host.thread.streams.pop()

    def synchronize(self):
        self._host.lane(self.ptr).run()
