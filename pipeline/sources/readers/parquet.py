"""`readers.parquet`: the rows of Parquet files, such as those of Hugging Face's data sets."""

from __future__ import annotations

import bisect
import contextlib
import glob
import hashlib
import itertools
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.arguments import MAX_OUTPUTS, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.sources.base import Groups
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.recent_groups import RecentGroups
from dalliance.pipeline.sources.readers.stored import StoredReader
from dalliance.pipeline.sources.storage.files import for_each, matches
from dalliance.pipeline.sources.storage.urls import Url, spelled_out

if TYPE_CHECKING:
    from dalliance.pipeline.sources.readers.parquet_file import ParquetFile, RowGroup

_MIXED_BYTES = 256_000_000  # the default order depends on this number
_PROBED_GROUPS = 4


class ParquetReader(StoredReader, kind="readers.parquet"):
    """Read columns of Parquet files, with an output for each. It needs the extra `parquet`.

    Bytes, text and Hugging Face's pictures come as uint8 bytes, a number as a scalar, and nested
    lists of numbers as an array. A row with a null in one of the columns counts as a bad file.

    Args:
        path: A file or URL, or a list of them. Each may hold wildcards, or a range as in
            "train-{00..15}.parquet".
        columns: The names of the columns. A dot leads into a struct, as in "objects.bbox".
        random_shuffle: Take the row groups in a new order in each epoch, a few at a time, and
            shuffle the rows of those.
        shuffle_groups: How many row groups are shuffled together. Twice as many are kept in
            memory. The default is as many as hold 256 MB, and at least 2.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    path: Any
    columns: Any
    shuffle_groups: int | None = arg(None, min=1)

    free_arguments = frozenset(["path"])

    def validate(self) -> None:
        super().validate()
        try:
            from dalliance.pipeline.sources.readers.parquet_file import ParquetFile
        except ImportError as error:
            raise ImportError(
                f"reading Parquet needs an extra: pip install 'dalliance[parquet]' ({error})"
            ) from None
        names = [self.columns] if isinstance(self.columns, str) else self.columns
        if not isinstance(names, list | tuple) or not all(isinstance(x, str) and x for x in names):
            raise TypeError(f"columns must be a list of names, not {names!r:.80}")
        if not 0 < len(names) <= MAX_OUTPUTS:
            raise ValueError(f"give 1 to {MAX_OUTPUTS:,} columns, not {len(names):,}")
        self.columns = list(names)
        self._files = list(for_each(lambda path: ParquetFile(path, names), self._paths()))
        self._groups = [(f, k) for f in self._files for k, rows in enumerate(f.rows) if rows]
        """Each row group's file, and its number there."""
        if not self._groups:
            raise ValueError("the files of path have no rows")
        self._require_one_schema()
        self._starts = [0, *itertools.accumulate(file.rows[k] for file, k in self._groups)]
        mean = max(sum(file.bytes[k] for file, k in self._groups) // len(self._groups), 1)
        self._mixed = self.shuffle_groups or max(_MIXED_BYTES // mean, 2)
        # Threads work on several batches at once, so two windows of the order may be in use.
        shuffles = self.random_shuffle or self.shuffle_after_epoch
        kept = self._mixed if shuffles or self.shuffle_groups else max(self._mixed // 4, 1)
        self._recent: RecentGroups[RowGroup] = RecentGroups(2 * kept)
        self._empties = [self._empty_list(place) for place in range(len(names))]

    def _paths(self) -> list[str]:
        given = [self.path] if isinstance(self.path, str | bytes | os.PathLike) else self.path
        if not isinstance(given, list | tuple):
            raise TypeError(f"path must be a path or a list of them, not a {type(given).__name__}")
        paths: list[str] = []
        for name in (name for each in given for name in spelled_out(os.fsdecode(each))):
            pattern = self.located(name)
            if isinstance(pattern, Url):
                found = matches(pattern)
            else:
                pattern = os.path.abspath(os.path.expanduser(pattern))
                is_literal = os.path.exists(pattern)
                found = [pattern] if is_literal else sorted(glob.glob(pattern, recursive=True))
                if os.path.isdir(pattern):
                    raise ValueError(
                        f"{pattern} is a folder, which may hold several splits; give a pattern, "
                        f"such as {os.path.join(pattern, 'train-*.parquet')}"
                    )
            if not found:
                raise FileNotFoundError(f"there is no file at {pattern}")
            paths += found
        return paths

    def _require_one_schema(self) -> None:
        first = self._files[0]
        for file in self._files:
            for ours, theirs in zip(first.columns, file.columns, strict=True):
                if str(ours) != str(theirs):
                    raise ValueError(
                        f"the column {ours.name!r} holds {ours} in {first.path}, but {theirs} in "
                        f"{file.path}"
                    )

    def _empty_list(self, place: int) -> Array | None:
        """Return what stands for `[]` in a list of lists: no boxes must have the shape (0, 4)."""
        if self._files[0].columns[place].depth < 2:
            return None
        for file, group in self._groups[:_PROBED_GROUPS]:
            with contextlib.suppress(BadSample):  # which is reported when that row is read
                rows = file.read(group, [file.columns[place]])
                for row in range(len(rows)):
                    with contextlib.suppress(BadSample):
                        if len(value := rows.at(row)[0]):
                            return value[:0].copy()
        return None

    @property
    def output_count(self) -> int:
        return len(self.columns)

    @property
    def size(self) -> int:
        return self._starts[-1]

    def groups(self) -> Groups | None:
        if self._mixed >= len(self._groups):
            return None
        return Groups(np.diff(self._starts), self._mixed)

    def describe(self, index: int) -> str:
        number = bisect.bisect_right(self._starts, index) - 1
        file, group = self._groups[number]
        return f"{file.path}, row {sum(file.rows[:group]) + index - self._starts[number]}"

    def fingerprint(self) -> str:
        names = Paths(str(file.path) for file in self._files).fingerprint()
        layout = [file.rows for file in self._files], min(self._mixed, len(self._groups))
        return hashlib.sha256(f"{names} {layout}".encode()).hexdigest()

    def run(self, ctx: Context) -> Any:
        return ctx.python(self._row, ctx.index, outputs=self.output_count)

    def _row(self, index: int) -> Any:
        number = bisect.bisect_right(self._starts, index) - 1
        values = self._recent.get(number, self._load).at(index - self._starts[number])
        for place, empty in enumerate(self._empties):
            if empty is not None and not len(values[place]):
                values[place] = empty
        return values if len(values) > 1 else values[0]

    def _load(self, number: int) -> RowGroup:
        file: ParquetFile = self._groups[number][0]
        return file.read(self._groups[number][1])
