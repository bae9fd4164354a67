"""What becomes of samples whose files are bad: they raise, are skipped, or are replaced."""

from __future__ import annotations

import logging
import threading
from typing import Literal, TypeAlias

import numpy as np

from dalliance.pipeline.epochs.order import Order
from dalliance.pipeline.operators.errors import BadFile, BadFileError
from dalliance.pipeline.operators.keys import derive_key

OnError: TypeAlias = Literal["raise", "skip", "replace"]

_logger = logging.getLogger("dalliance")
_JUDGED_AFTER = 200  # samples; fewer say little about a data set, unless they are all of it
_MAX_REPLACEMENTS = 64


class Recovery:
    def __init__(self, policy: OnError, order: Order):
        self.policy = policy
        self.errors: dict[str, BadFile] = {}
        self._order = order
        self._lock = threading.Lock()
        self._seen = self._bad = 0

    def record(self, files: tuple[BadFile, ...]) -> None:
        with self._lock:
            new = [file for file in files if self.errors.setdefault(file.path, file) is file]
        for file in new:
            _logger.warning("bad file %s: %s", file.path, file.reason)

    def mend(self, error: BadFileError, failures: int) -> int | None:
        """Return the index of the item to try in place of a bad one, or None to skip it.

        `failures` counts the bad files at this position of the epoch, this one included.
        """
        self.record(error.files)
        if self.policy == "raise":
            raise error.user_error or error
        if self.policy == "skip":
            return None
        assert self._order.size is not None
        if failures > _MAX_REPLACEMENTS:
            raise self._broken(f"{_MAX_REPLACEMENTS} replacements in a row were bad") from error
        # A pure function of the position, so every batch size and rank picks the same item.
        (file,) = error.files
        other = derive_key(file.position, file.epoch, f"replacement {failures}")
        return int(self._order.at(file.epoch, np.array([other % self._order.size])).indices[0])

    def judge(self, seen: int, bad: int) -> None:
        """Count a delivered batch's samples, and stop if most so far were bad."""
        self._seen += seen
        self._bad += bad
        shard = (self._order.size or _JUDGED_AFTER) // self._order.num_shards
        if self._seen >= min(_JUDGED_AFTER, shard) and 2 * self._bad > self._seen:
            raise self._broken(f"{self._bad} of the first {self._seen} samples were bad")

    def _broken(self, finding: str) -> RuntimeError:
        first = next(iter(self.errors.values()))
        return RuntimeError(
            f"the data set is mostly broken: {finding}, such as {first.path} ({first.reason}). "
            "pipe.errors lists them"
        )
