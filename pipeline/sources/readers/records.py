"""What the readers of files that hold many records share: a list of byte ranges, and its use."""

from __future__ import annotations

import hashlib
import os
import stat
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.file_access import Paths


class RecordReader(Reader):
    """Its items are ranges of files. A damaged range is an item too, and fails when it is read."""

    path: Any

    free_arguments = frozenset(["path", "index_path"])

    def list_records(self, paths: Sequence[str], spans: Sequence[Array]) -> None:
        """Keep each file's records, which are rows of an offset and a size."""
        if not sum(map(len, spans)):
            raise ValueError(f"there are no records in {', '.join(paths[:3]) or 'path'}")
        self._files = Paths(paths)
        numbers = np.repeat(np.arange(len(spans)), [len(each) for each in spans])
        self._records = np.column_stack([numbers, np.concatenate(spans)]).astype(np.int64)
        """The number of each record's file, its offset and its size."""

    @property
    def size(self) -> int:
        return len(self._records)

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


def listed_paths(name: str, given: Any) -> list[str]:
    paths = Paths.given(name, given)
    return [os.path.expanduser(paths[index]) for index in range(len(paths))]


def file_size(path: str) -> int:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is not a regular file")
    return status.st_size


def read_index(path: str, columns: str) -> Array:
    """Read a text file with two numbers on each line. `columns` says what they are."""
    problem = f"{path} is no index, which has {columns} on each line"
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file
            rows = np.loadtxt(path, np.int64, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise ValueError(f"{problem}: {error}") from None
    if rows.size and (rows.shape[1] != 2 or rows.min() < 0):
        raise ValueError(problem)
    return rows.reshape(-1, 2)
