"""A sample as a plan holds it: its address, the number of its signature, and its extents."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

import numpy as np

from dalliance.kernels.batch import MAX_AXES, Array, Batch, DType, as_extent, require_alike

DESCRIPTOR = 2 + MAX_AXES
"""The slots of a frame, or the rows of a table, that one sample may need."""


class Signature(NamedTuple):
    """What is known of a sample when an operator that takes it is traced."""

    shape: tuple[int | None, ...]
    """None stands for an extent that varies."""
    dtype: DType
    layout: str
    device: str
    home: int
    role: Any


class Signatures:
    """Numbers signatures, so that a guard can test one."""

    def __init__(self) -> None:
        self._listed: list[Signature] = []
        self._numbers: dict[Signature, int] = {}
        self._lock = threading.Lock()

    def __getitem__(self, number: int) -> Signature:
        return self._listed[number]

    def number(self, signature: Signature) -> int:
        if signature not in self._numbers:
            if len(signature.shape) > MAX_AXES:
                raise ValueError(
                    f"a sample has {len(signature.shape)} axes; the limit is {MAX_AXES}"
                )
            with self._lock:
                self._listed.append(signature)
                self._numbers.setdefault(signature, len(self._listed) - 1)
        return self._numbers[signature]

    def describe(self, batch: Batch, home: int, rows: Array) -> None:
        """Write a batch's descriptors in some rows, a column for each sample."""
        shape = (None,) * len(batch.extents)
        signature = Signature(shape, batch.dtype, batch.layout, batch.device, home, batch.role)
        rows[0], rows[1] = batch.addresses, self.number(signature)
        for row, extent in enumerate(batch.extents, 2):
            rows[row] = extent

    def _conformed(self, rows: Array) -> Array | None:
        """Give samples of no rows, such as `[]`, another's signature, if that changes anything."""
        ranks = np.array([len(self._listed[number].shape) for number in rows[1]])
        is_empty = (ranks > 0) & (rows[min(2, len(rows) - 1)] == 0)
        model = int(is_empty.argmin())
        if not ranks[model] or (rows[1, is_empty] == rows[1, model]).all():
            return None
        rows = rows.copy()
        rows[1:, is_empty] = rows[1:, model, None]
        rows[2, is_empty] = 0
        return rows

    def batch(self, rows: Array, owners: tuple[object, ...] = ()) -> Batch:
        """Undo `describe`, for samples that must agree in dtype, rank and layout."""
        shape, dtype, layout, device, _, role = self._listed[rows.item(1, 0)]
        known = rows[1 : 2 + len(shape)]
        if known[:, 1:].tobytes() == known[:, :-1].tobytes():
            extents = tuple(known[1:, 0].tolist())
        else:
            all_found = map(self._listed.__getitem__, set(known[0].tolist()))
            kinds = {(s.dtype, len(s.shape), s.layout, s.device) for s in all_found}
            if len(kinds) > 1 and (conformed := self._conformed(rows)) is not None:
                return self.batch(conformed, owners)
            require_alike(kinds)
            extents = tuple(map(as_extent, known[1:].copy()))
        return Batch(rows[0].copy(), extents, dtype, owners, layout, device, role)
