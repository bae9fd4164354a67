"""The thread on which all of a process's requests are in flight, apart from the workers."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import os
import selectors
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_SIGNAL_CHECK = 0.2  # seconds; on Windows, Ctrl-C does not end a wait for a lock
_EXIT_WAIT = 1.0  # seconds


class EventLoop:
    def __init__(self) -> None:
        # A forked child would share the parent's epoll object, and could remove its sockets.
        selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self.loop = asyncio.SelectorEventLoop(selector)
        self.clients: dict[str, Any] = {}
        """By a digest of their protocol and options. Each has a coroutine `close`."""
        self.is_stopping = False
        self._pid = os.getpid()
        threading.Thread(target=self.loop.run_forever, name="dalliance-io", daemon=True).start()
        atexit.register(self._stop)

    def _stop(self) -> None:
        async def stop() -> None:
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            closing = [client.close() for client in self.clients.values()]
            await asyncio.gather(*tasks, *closing, return_exceptions=True)

        if self._pid == os.getpid():
            self.is_stopping = True
            with contextlib.suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(stop(), self.loop).result(_EXIT_WAIT)


_current: dict[None, EventLoop] = {}
_inherited: list[EventLoop] = []
"""Those of parent processes. They are kept, since a finaliser would close their connections."""


def _after_fork() -> None:
    _inherited.extend(_current.values())
    _current.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def event_loop() -> EventLoop:
    """Return this process's loop. There is no lock, which a fork could inherit."""
    return _current.get(None) or _current.setdefault(None, EventLoop())


def result_of(future: Future[T]) -> T:
    """Wait for a future, and cancel it if Ctrl-C comes first."""
    done = threading.Lock()
    done.acquire()
    try:
        future.add_done_callback(lambda _: done.release())
        while not done.acquire(timeout=_SIGNAL_CHECK):
            pass
    except BaseException:
        future.cancel()
        raise
    return future.result()


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the loop, from any other thread."""
    return result_of(asyncio.run_coroutine_threadsafe(coroutine, event_loop().loop))


def in_thread(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Start a call that blocks. Unlike an executor's, its thread cannot delay the program's end."""
    future: Future[T] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=call, name="dalliance-io", daemon=True).start()
    return future


def overlapped(function: Callable[[T], U], items: Iterable[T], at_once: int) -> Iterator[U]:
    """Like `map`, with several calls in progress."""
    started: deque[Future[U]] = deque()
    for item in items:
        started.append(in_thread(function, item))
        if len(started) >= at_once:
            yield result_of(started.popleft())
    while started:
        yield result_of(started.popleft())
