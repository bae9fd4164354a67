"""The worker threads, which never keep the interpreter from exiting."""

from __future__ import annotations

import atexit
import contextlib
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

_EXIT_WAIT = 2.0  # seconds; a worker that is stuck in a user's function is left behind
_threads: weakref.WeakKeyDictionary[threading.Thread, Callable[[], None]] = (
    weakref.WeakKeyDictionary()
)


class Latch:
    """An event for one waiter. Ctrl-C can leave a `threading.Event` locked for good."""

    __slots__ = ("_lock", "is_set")

    def __init__(self) -> None:
        self.is_set = False
        self._lock = threading.Lock()
        self._lock.acquire()

    def set(self) -> None:
        self.is_set = True
        self._lock.release()

    def wait(self, timeout: float = -1) -> bool:
        return self.is_set or self._lock.acquire(timeout=timeout)


class ThreadPool:
    """Runs tasks first in, first out. Tasks catch their own errors."""

    def __init__(self, size: int, prepare: Callable[[], None] = lambda: None):
        """Each thread first calls `prepare`."""
        self.size = size
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._closed = False
        self._workers: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        try:
            for _ in range(size):
                worker = threading.Thread(
                    target=self._work, args=(prepare,), name="dalliance", daemon=True
                )
                self._workers.add(worker)
                _threads[worker] = self.close
                worker.start()
        except BaseException:
            self.close()
            raise

    def _work(self, prepare: Callable[[], None]) -> None:
        prepare()
        while (task := self._tasks.get()) is not None:
            if not self._closed:
                task()
            del task  # an idle worker must not keep a batch's memory

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def attempt(self, task: Callable[[], object]) -> None:
        """Run a task where Ctrl-C cannot reach it, and wait for it. Its error is dropped."""
        done = Latch()

        def attempt() -> None:
            with contextlib.suppress(Exception):
                task()
            done.set()

        self.submit(attempt)
        done.wait()

    def spread(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Run tasks on this thread and on any that come free, and wait for them all."""
        futures: list[Future[None]] = [Future() for _ in tasks]
        waiting = deque(zip(tasks, futures, strict=True))

        def drain() -> None:
            while True:
                try:
                    task, future = waiting.popleft()
                except IndexError:
                    return
                try:
                    task()
                    future.set_result(None)
                except BaseException as error:
                    future.set_exception(error)

        for _ in range(min(self.size, len(tasks)) - 1):
            self.submit(drain)
        drain()
        for error in [future.exception() for future in futures]:
            if error is not None:
                raise error

    def close(self) -> None:
        """Drop the waiting tasks and let the threads end. Finalisers may call this."""
        self._closed = True
        for _ in range(self.size):
            self._tasks.put(None)

    def join(self) -> None:
        """After `close`, wait for the threads to end, unless one of them asks."""
        if threading.current_thread() not in self._workers:
            for worker in list(self._workers):
                worker.join()


@atexit.register
def _stop_all() -> None:
    """Let running kernels finish before the interpreter frees the memory that they use."""
    running = list(_threads.items())
    for _, close in running:
        close()
    deadline = time.monotonic() + _EXIT_WAIT
    for thread, _ in running:
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))
