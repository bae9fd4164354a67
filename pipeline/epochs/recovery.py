"""What becomes of samples whose files are bad: they raise, are skipped, or are replaced."""

from __future__ import annotations

import logging
import threading
from collections import Counter
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.epochs.order import Order
from dalliance.pipeline.operators.errors import BadFile, BadFileError
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.sources.samples import Samples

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

    def mend(
        self, samples: Samples, error: BadFileError, tries: Counter[int]
    ) -> tuple[Samples, Array | slice]:
        """Return the samples to try in place of those that failed, and which of them remain.

        `tries` counts the failures at each position.
        """
        self.record(error.files)
        bad = np.isin(samples.positions, [file.position for file in error.files])
        if self.policy == "raise" or not bad.any():
            raise error.user_error or error
        tries.update(samples.positions[bad].tolist())
        if self.policy == "skip":
            return samples.take(~bad), np.flatnonzero(~bad)
        assert self._order.size is not None
        indices = samples.indices.copy()
        for slot in np.flatnonzero(bad):
            position = int(samples.positions[slot])
            if tries[position] > _MAX_REPLACEMENTS:
                raise self._broken(f"{_MAX_REPLACEMENTS} replacements in a row were bad") from error
            # A pure function of the position, so every batch size and rank picks the same item.
            other = derive_key(position, samples.epoch, f"replacement {tries[position]}")
            place = np.array([other % self._order.size])
            indices[slot] = self._order.at(samples.epoch, place).indices[0]
        return replace(samples, indices=indices), slice(None)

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
