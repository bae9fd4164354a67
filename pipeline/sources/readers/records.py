"""What the readers of files that hold many records share: a list of byte ranges, and its use."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.stored import RangeReader
from dalliance.pipeline.sources.storage.files import read_bytes
from dalliance.pipeline.sources.storage.read_ahead import Range


class RecordReader(RangeReader):
    """Its items are ranges of files. A damaged range is an item too, and fails when it is read."""

    path: Any

    free_arguments = frozenset(["path", "index_path"])

    def listed_paths(self, name: str) -> list[str]:
        """Return the paths in an argument. None has none."""
        given = getattr(self, name)
        paths = Paths.given(name, [] if given is None else given, "", self.storage_options)
        return [os.path.expanduser(paths[index]) for index in range(len(paths))]

    def list_records(self, paths: Sequence[str], spans: Sequence[Array]) -> None:
        """Keep each file's records, which are rows of an offset and a size."""
        if not sum(map(len, spans)):
            raise ValueError(f"there are no records in {', '.join(paths[:3]) or 'path'}")
        self._files = Paths(paths, "", self.storage_options)
        numbers = np.repeat(np.arange(len(spans)), [len(each) for each in spans])
        self._records = np.column_stack([numbers, np.concatenate(spans)]).astype(np.int64)
        """The number of each record's file, its offset and its size."""

    @property
    def sample_files(self) -> Paths:
        return self._files

    @property
    def size(self) -> int:
        return len(self._records)

    def ranges(self, indices: Array) -> list[Range]:
        return list(map(tuple, self._records[indices].tolist()))

    def describe(self, index: int) -> str:
        file, offset, _ = self._records[index].tolist()
        return f"{self._files[file]} at index {offset}"  # as DALI names a record

    def fingerprint(self) -> str:
        places = self._records[:, :2].astype("<i8").tobytes()
        return hashlib.sha256(self._files.fingerprint().encode() + places).hexdigest()

    def locate(self, ctx: Context) -> list[Number]:
        """Return the file's number, the offset and the size of the record at `ctx.index`."""
        return list(ctx.values(ctx.row(self._records, ctx.index)))


def refuse(offset: Number, problem: str) -> NoReturn:
    raise BadSample(f"the record at byte {offset} {problem}")


def read_index(path: str, columns: str) -> Array:
    """Read a text file with two numbers on each line. `columns` says what they are."""
    problem = f"{path} is no index, which has {columns} on each line"
    try:
        text = read_bytes(path).decode("utf-8-sig")
        if not text.strip():
            return np.empty((0, 2), np.int64)
        rows = np.loadtxt(io.StringIO(text, None), np.int64, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{problem}: {error}") from None
    if rows.size and (rows.shape[1] != 2 or rows.min() < 0):
        raise ValueError(problem)
    return rows.reshape(-1, 2)
