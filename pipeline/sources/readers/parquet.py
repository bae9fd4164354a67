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
from dalliance.kernels.system import with_slashes
from dalliance.pipeline.operators.arguments import MAX_OUTPUTS, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.sources.base import Interleaving
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.recent_groups import RecentGroups
from dalliance.pipeline.sources.readers.stored import RangeReader
from dalliance.pipeline.sources.storage.files import for_each, matches
from dalliance.pipeline.sources.storage.read_ahead import Range
from dalliance.pipeline.sources.storage.urls import Url, spelled_out

if TYPE_CHECKING:
    from dalliance.pipeline.sources.readers.parquet_file import RowGroup

_INTERLEAVED_BYTES = 512_000_000  # the default order depends on this number
_PROBED_GROUPS = 4


class ParquetReader(RangeReader, kind="readers.parquet"):
    """Read columns of Parquet files, with an output for each. It needs the extra `parquet`.

    Bytes, text and Hugging Face's pictures come as uint8 bytes, a number as a scalar, and nested
    lists of numbers as an array. A row with a null in one of the columns counts as a bad file.

    Args:
        path: A file or URL, or a list of them. Each may hold wildcards, or a range as in
            "train-{00..15}.parquet".
        columns: The names of the columns. A dot leads into a struct, as in "objects.bbox".
        random_shuffle: Take the row groups, and the rows of each, in a new order in each epoch.
        interleave: With `random_shuffle`, how many row groups all ranks together read side by
            side. A rank keeps up to twice as many in memory. The default is the largest power of
            two that holds at most 512 MB, and at least 2.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    path: Any
    columns: Any
    interleave: int | None = arg(None, min=1)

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
        paths = self._paths()
        self._sample_files = Paths(paths, "", self.storage_options)
        self._files = list(for_each(lambda path: ParquetFile(path, names), paths))
        self._groups = [
            (number, group)
            for number, file in enumerate(self._files)
            for group, rows in enumerate(file.rows)
            if rows
        ]
        """Each row group's file, and its number there."""
        if not self._groups:
            raise ValueError("the files of path have no rows")
        self._require_one_schema()
        self._starts = [0, *itertools.accumulate(self._files[f].rows[k] for f, k in self._groups)]
        mean = sum(self._files[f].bytes[k] for f, k in self._groups) // len(self._groups)
        fitting = max(_INTERLEAVED_BYTES // max(mean, 1), 2)
        lanes = self.interleave or 1 << (fitting.bit_length() - 1)
        shuffles = self.random_shuffle or self.shuffle_after_epoch
        # Threads work on several batches at once, so a lane's last group may still be in use.
        kept = 2 * (lanes if shuffles or self.interleave else max(lanes // 8, 1))
        self._keeps_all = len(self._groups) <= kept
        self._lanes = lanes if shuffles and not self._keeps_all else 0
        self._recent: RecentGroups[RowGroup] = RecentGroups(kept)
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
                found = [pattern] if is_literal else glob.glob(pattern, recursive=True)
                found.sort(key=with_slashes)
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
        for number, group in self._groups[:_PROBED_GROUPS]:
            file = self._files[number]
            with contextlib.suppress(BadSample):  # which is reported when that row is read
                rows = file.read(group, columns=[file.columns[place]])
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

    @property
    def sample_files(self) -> Paths:
        return self._sample_files

    def interleaving(self) -> Interleaving | None:
        remedy = f"interleave={len(self._groups)}, which keeps all row groups in memory"
        return None if self._keeps_all else Interleaving(np.diff(self._starts), self._lanes, remedy)

    def _group_of(self, index: int) -> int:
        return bisect.bisect_right(self._starts, index) - 1

    def ranges(self, indices: Array) -> list[Range]:
        numbers = dict.fromkeys(map(self._group_of, indices.tolist()))
        if self._keeps_all:
            numbers = dict.fromkeys(itertools.filterfalse(self._recent.has, numbers))
        return [
            (file, *span)
            for file, group in map(self._groups.__getitem__, numbers)
            for span in self._files[file].spans(group)
        ]

    def describe(self, index: int) -> str:
        number = self._group_of(index)
        file, group = self._files[self._groups[number][0]], self._groups[number][1]
        return f"{file.path}, row {sum(file.rows[:group]) + index - self._starts[number]}"

    def fingerprint(self) -> str:
        layout = [file.rows for file in self._files], self._lanes
        return hashlib.sha256(f"{self._sample_files.fingerprint()} {layout}".encode()).hexdigest()

    def run(self, ctx: Context) -> Any:
        return ctx.python(self._row, ctx.index, outputs=self.output_count)

    def _row(self, index: int) -> Any:
        number = self._group_of(index)
        values = self._recent.get(number, self._load).at(index - self._starts[number])
        for place, empty in enumerate(self._empties):
            if empty is not None and not len(values[place]):
                values[place] = empty
        return values if len(values) > 1 else values[0]

    def _load(self, number: int) -> RowGroup:
        file, group = self._groups[number]
        if not self._sample_files.is_remote:
            return self._files[file].read(group)
        parts = {span[0]: self.fetched(file, *span) for span in self._files[file].spans(group)}
        return self._files[file].read(group, parts)
