"""Which samples a batch, or a chunk of one, holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dalliance.kernels.batch import Array


@dataclass(frozen=True, eq=False, slots=True)
class Samples:
    epoch: int
    positions: Array
    """Each sample's place in the epoch's order over all shards, which keys its draws."""
    indices: Array
    """Each sample's place in the data set; without a reader, its position."""
    padded: Array
    """True for the repeats that fill an epoch's last batch."""

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, which: Array | slice) -> Samples:
        return Samples(self.epoch, self.positions[which], self.indices[which], self.padded[which])

    @staticmethod
    def concatenate(parts: Sequence[Samples]) -> Samples:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*((part.positions, part.indices, part.padded) for part in parts), strict=True)
        return Samples(parts[0].epoch, *map(np.concatenate, columns))
