"""One Parquet file: what its footer says, and reading a row group in pieces."""

from __future__ import annotations

import bisect
import io
import os
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.sources.readers.parquet_columns import Column, Rows
from dalliance.pipeline.sources.storage.files import file_size, open_file
from dalliance.pipeline.sources.storage.urls import Url

# Arrow's arrays of bytes end at 2 GiB, so a row group is read in pieces far below that.
_PIECE_BYTES, _PIECE_ROWS = 1 << 25, 256
_BUFFER_BYTES = 1 << 24


class RowGroup:
    def __init__(self, columns: Sequence[Column], batches: Any):
        self._starts = [0]
        self._pieces: list[list[Rows]] = []
        for batch in batches:
            self._starts.append(self._starts[-1] + len(batch))
            self._pieces.append([Rows(column, batch) for column in columns])

    def __len__(self) -> int:
        return self._starts[-1]

    def at(self, row: int) -> list[Array]:
        piece = bisect.bisect_right(self._starts, row) - 1
        return [rows.at(row - self._starts[piece]) for rows in self._pieces[piece]]


class _Fetched(io.RawIOBase):
    """A file of which only some parts are there, by their offsets. A read ends with its part."""

    def __init__(self, parts: Mapping[int, memoryview], size: int):
        self._parts, self._size, self._place = parts, size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def read(self, size: int = -1) -> Any:
        start = max((each for each in self._parts if each <= self._place), default=None)
        data = b"" if start is None else self._parts[start][self._place - start :][:size]
        self._place += len(data)
        return data


class ParquetFile:
    def __init__(self, path: str, names: Sequence[str]):
        self.path = path
        try:
            with self._open() as file:
                parquet = pq.ParquetFile(file)
                self._footer, schema = parquet.metadata, parquet.schema_arrow
                self._size = file.seek(0, os.SEEK_END)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if _is_of_storage(error):
                raise
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from None
        try:
            self.columns = [Column(name, schema) for name in names]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        groups = [self._footer.row_group(k) for k in range(self._footer.num_row_groups)]
        self._leaves = sorted({column.leaf for column in self.columns})
        self.rows: list[int] = [group.num_rows for group in groups]
        # Not the sum over our columns: pyarrow aborts when asked for a column's damaged metadata.
        self.bytes: list[int] = [group.total_byte_size for group in groups]
        """Each row group's size before compression."""

    def _open(self) -> Any:
        if isinstance(self.path, Url):
            return open_file(self.path)
        file_size(self.path)  # which refuses a folder or a pipe
        return pa.OSFile(self.path)

    def spans(self, group: int) -> list[tuple[int, int]]:
        """Return the offset and the length of each column's part of a row group."""
        spans = []
        for chunk in map(self._footer.row_group(group).column, self._leaves):
            start = min(chunk.data_page_offset, chunk.dictionary_page_offset or self._size)
            spans.append((start, chunk.total_compressed_size))
        return spans

    def read(
        self,
        group: int,
        parts: Mapping[int, memoryview] | None = None,
        columns: Sequence[Column] | None = None,
    ) -> RowGroup:
        """`parts` holds the bytes of `spans`, if they have been fetched. A fault is `BadSample`."""
        columns, rows = columns or self.columns, self.rows[group]
        leaves = [self._footer.schema.column(column.leaf).path for column in columns]
        piece = min(max(rows * _PIECE_BYTES // max(self.bytes[group], 1), 1), _PIECE_ROWS)
        try:
            with _Fetched(parts, self._size) if parts else self._open() as file:
                parquet = pq.ParquetFile(
                    file,
                    metadata=self._footer,
                    buffer_size=_BUFFER_BYTES if self.bytes[group] > 4 * _BUFFER_BYTES else 0,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
                batches = parquet.iter_batches(piece, [group], leaves, use_threads=False)
                result = RowGroup(columns, batches)
        except (ConnectionError, MemoryError):
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise BadSample(f"its row group {group} cannot be read: {error}") from None
        if len(result) != rows:
            raise BadSample(f"its row group {group} has {len(result):,} of its {rows:,} rows")
        return result


def _is_of_storage(error: Exception) -> bool:
    """Arrow raises a plain OSError without a number for a damaged footer."""
    return isinstance(error, ConnectionError) or getattr(error, "errno", None) is not None
