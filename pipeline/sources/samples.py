"""Which samples a batch holds."""

from __future__ import annotations

from dataclasses import dataclass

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
