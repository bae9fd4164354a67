"""Gives each thread its own copy of a data set, as `DataLoader` gives one to each process.

A data set that seeks in one open file and then reads it would give other threads' samples. A copy
holds the data set's own objects, so each thread opens its files for itself. Arrays, tensors, long
lists, locks, random generators and other libraries' objects are shared.
"""

from __future__ import annotations

import functools
import io
import mmap
import operator
import os
import threading
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from itertools import chain
from types import MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

from dalliance.pipeline.sources.readers.dataset_classes import (
    is_dataset,
    is_library,
    is_part,
    lmdb_types,
    names_used,
    without_finalizer,
)

_LONG = 4096  # items; a longer container is shared, unless it is a list of data sets
_WATCHED_PER_ITEM = 256  # values; more are compared less often
_CONTAINERS = (list, tuple, dict, OrderedDict, defaultdict)
_PLAIN = frozenset([bool, int, float, str, bytes])

_turn = threading.RLock()
"""One for the process, since the readers of several pipelines may share a file."""


def _renew_turn() -> None:
    global _turn
    _turn = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_turn)


class ThreadCopies:
    """Loads items on any thread."""

    def __init__(self, dataset: Any, *, is_shared: bool):
        self._dataset, self._is_shared = dataset, is_shared
        self._local = threading.local()

    def load(self, index: int) -> Any:
        copy = getattr(self._local, "copy", None)
        if copy is not None and copy.watched:
            copy.credit += _WATCHED_PER_ITEM
            if copy.credit >= len(copy.values):
                copy.credit, values = 0, list(chain.from_iterable(copy.watched))
                if len(values) != len(copy.values) or any(
                    map(operator.is_not, values, copy.values)
                ):
                    copy = None  # the user has changed the data set, as `set_epoch` does
        if copy is None:
            self._local.copy = None
            self._local.copy = copy = Copy(self._dataset, is_shared=self._is_shared)
        try:
            if copy.uses_lmdb:
                return self._load_from_lmdb(copy, index)
            if not copy.takes_turns:
                return copy.dataset[index]
            with _turn:
                return copy.dataset[index]
        except StopIteration as error:
            raise RuntimeError("StopIteration ends an epoch only in external_source") from error

    def _load_from_lmdb(self, copy: Copy, index: int) -> Any:
        """A process may open a database only once, so threads share what opens one.

        They take turns until all of that is open, since another thread would find it half done.
        """
        if not copy.takes_turns and not copy.unopened:
            return copy.dataset[index]
        with _turn:
            item = copy.dataset[index]
            copy.look_at_lmdb()
            return item


class Copy:
    """One thread's data set."""

    def __init__(self, dataset: Any, *, is_shared: bool = False):
        self.watched: list[Iterable[Any]] = []
        """Live views of what was copied."""
        self.values: list[Any] = []
        """What they held then."""
        self.credit = 0
        self.takes_turns = False
        """Whether it shares something that has a position, and that cannot be opened again."""
        self.unopened: list[Any] = []
        """The objects that use LMDB, and do not hold a database yet."""
        self._copies: dict[int, Any] = {}
        self.dataset = dataset if is_shared else self._copied(dataset, None)
        self.uses_lmdb = bool(self.unopened)
        del self._copies

    def look_at_lmdb(self) -> None:
        found = [(each, set(lmdb_types(each))) for each in self.unopened]
        self.takes_turns |= any("Cursor" in types for _, types in found)
        self.unopened = [each for each, types in found if not types]

    def _copied(self, value: Any, owner: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN or value is None:
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = value  # which ends a cycle of containers
            if kind in _CONTAINERS:
                self._copies[id(value)] = self._container(value, owner)
            elif kind is MethodType:
                self._copies[id(value)] = MethodType(
                    value.__func__, self._copied(value.__self__, owner)
                )
            elif kind is functools.partial:
                function, *args = (self._copied(x, owner) for x in (value.func, *value.args))
                self._copies[id(value)] = functools.partial(function, *args, **value.keywords)
            elif isinstance(value, io.IOBase) and is_library(kind):
                self._copies[id(value)] = self._file(value)
            elif kind is mmap.mmap:
                self.takes_turns |= "seek" in names_used(type(owner))
            elif owner is None or is_part(kind):
                self._object(value)
        return self._copies[id(value)]

    def _container(self, value: Any, owner: Any) -> Any:
        is_dict = isinstance(value, dict)
        if len(value) > _LONG and (is_dict or not is_dataset(type(value[0]))):
            return value
        held = dict(value) if is_dict else dict(enumerate(value))
        copied = {key: self._copied(item, owner) for key, item in held.items()}
        # A list is shared unless an open file may be put into it.
        has_room = is_dict or any(item is None for item in held.values())
        has_room |= not held and not names_used(type(owner)).isdisjoint(["open", "seek"])
        if not has_room and all(map(operator.is_, held.values(), copied.values())):
            return value
        if isinstance(value, tuple):
            return tuple(copied.values())
        self._watch(value.values() if is_dict else value, held.values())
        if not is_dict:
            return list(copied.values())
        result = value.copy()
        result.update(copied)
        return result

    def _object(self, value: Any) -> None:
        kind = type(value)
        try:
            copy = kind() if kind is SimpleNamespace else object.__new__(without_finalizer(kind))
        except TypeError:  # its state is in C, as that of a list is
            return
        if "lmdb" in names_used(kind):
            self.unopened.append(value)
            self.takes_turns |= "seek" in names_used(kind)
            return
        self._copies[id(value)] = copy
        if kind.__dictoffset__:
            held = vars(value).copy()
            self._watch(vars(value).values(), held.values())
            vars(copy).update({name: self._copied(item, value) for name, item in held.items()})
        slotted = [base for base in kind.__mro__ if "__slots__" in vars(base)]
        for slot in (each for base in slotted for each in vars(base).values()):
            if isinstance(slot, MemberDescriptorType) and hasattr(value, slot.__name__):
                slot.__set__(copy, self._copied(slot.__get__(value), value))

    def _watch(self, view: Iterable[Any], values: Iterable[Any]) -> None:
        self.watched.append(view)
        self.values += values

    def _file(self, file: Any) -> Any:
        """Open a file again, since the threads must not share its position."""
        if file.closed or not (file.readable() and file.seekable()):
            return file
        if type(file) is io.BytesIO:
            return io.BytesIO(file.getvalue())
        raw = file.raw if type(file) is io.BufferedReader else file
        if type(raw) is not io.FileIO or raw.writable() or not _is_still_there(raw):
            self.takes_turns = True
            return file
        again = io.FileIO(raw.name)
        weakref.finalize(self, again.close)
        return again if file is raw else io.BufferedReader(again)


def _is_still_there(file: io.FileIO) -> bool:
    try:
        has_path = not isinstance(file.name, int)
        return has_path and os.path.samestat(os.stat(file.name), os.fstat(file.fileno()))
    except OSError:
        return False
