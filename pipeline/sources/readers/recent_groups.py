"""Keeps the groups of items that were last used, and loads each once for all threads."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from dalliance.pipeline.operators.errors import BadSample

_Group = TypeVar("_Group")


class _Slot(Generic[_Group]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.group: _Group | None = None
        self.problem = ""


class RecentGroups(Generic[_Group]):
    def __init__(self, capacity: int):
        self._capacity = capacity
        self._slots: OrderedDict[int, _Slot[_Group]] = OrderedDict()
        self._lock = threading.Lock()

    def has(self, number: int) -> bool:
        slot = self._slots.get(number)
        return slot is not None and slot.group is not None

    def get(self, number: int, load: Callable[[int], _Group]) -> _Group:
        """A group that is bad is remembered too, so that it is not read again for each item."""
        with self._lock:
            slot = self._slots.get(number) or self._slots.setdefault(number, _Slot())
            self._slots.move_to_end(number)
            if len(self._slots) > self._capacity:
                self._slots.popitem(last=False)
        with slot.lock:
            if slot.group is None and not slot.problem:
                try:
                    slot.group = load(number)
                except BadSample as error:
                    slot.problem = str(error)
        if slot.group is None:
            raise BadSample(slot.problem)
        return slot.group
