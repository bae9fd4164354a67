"""What becomes of samples whose files are bad: they raise, are skipped, or are replaced."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from dalliance.pipeline.epochs.order import Order
from dalliance.pipeline.operators.errors import BadFile, BadFileError, loggable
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
        self.counts = 0, 0
        """The samples that have been delivered, and how many of them were bad."""

    def record(self, files: Iterable[BadFile]) -> None:
        """Log and list the bad files of a batch that the user has asked for."""
        for file in sorted(files, key=lambda file: file.position):
            if file.path not in self.errors:
                _logger.warning("bad file %s: %s", loggable(file.path), loggable(file.reason))
                self.errors[file.path] = file

    def mend(self, error: BadFileError, failures: int) -> int | None:
        """Return the index of the item to try in place of a bad one, or None to skip it.

        `failures` counts the bad files at this position of the epoch, this one included.
        """
        if self.policy == "raise":
            raise error.user_error or error
        if self.policy == "skip":
            return None
        assert self._order.items is not None
        (file,) = error.files
        if failures > _MAX_REPLACEMENTS:
            raise _broken(f"{_MAX_REPLACEMENTS} replacements in a row were bad", file) from error
        # A pure function of the position, so every batch size and rank picks the same item.
        other = derive_key(file.position, file.epoch, f"replacement {failures}")
        return int(self._order.of_pass(file.epoch, np.array([other % self._order.items]))[0])

    def judge(self, seen: int, bad: int) -> None:
        """Count a delivered batch's samples, and stop if most so far were bad."""
        self.counts = seen, bad = self.counts[0] + seen, self.counts[1] + bad
        shard = (self._order.items or _JUDGED_AFTER) * self._order.repeats // self._order.num_shards
        if seen >= min(_JUDGED_AFTER, shard) and 2 * bad > seen:
            example = next(iter(self.errors.values()))
            raise _broken(f"{bad} of the first {seen} samples were bad", example)


def _broken(finding: str, example: BadFile) -> RuntimeError:
    return RuntimeError(
        f"the data set is mostly broken: {finding}, such as {example.path} ({example.reason}). "
        "pipe.errors lists them"
    )
