"""One Parquet file: what its footer says, and reading a row group in pieces."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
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
_REQUEST_BYTES = 1 << 24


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


class ParquetFile:
    def __init__(self, path: str, names: Sequence[str]):
        self.path = path
        try:
            with self._open() as file:
                parquet = pq.ParquetFile(file)
                self._footer, schema = parquet.metadata, parquet.schema_arrow
        except (pa.ArrowException, OSError) as error:
            if _is_of_storage(error):
                raise
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from None
        try:
            self.columns = [Column(name, schema) for name in names]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        groups = [self._footer.row_group(k) for k in range(self._footer.num_row_groups)]
        leaves = {column.leaf for column in self.columns}
        self.rows: list[int] = [group.num_rows for group in groups]
        self.bytes: list[int] = [
            sum(group.column(leaf).total_uncompressed_size for leaf in leaves) for group in groups
        ]
        """For each row group, the size of these columns before compression."""

    def _open(self) -> Any:
        if isinstance(self.path, Url):
            return open_file(self.path)
        file_size(self.path)  # which refuses a folder or a pipe
        return pa.OSFile(self.path)

    def read(self, group: int, columns: Sequence[Column] | None = None) -> RowGroup:
        """Raise `BadSample` if the file is at fault, and `ConnectionError` if its server is."""
        columns, rows = columns or self.columns, self.rows[group]
        leaves = [self._footer.schema.column(column.leaf).path for column in columns]
        piece = min(max(rows * _PIECE_BYTES // max(self.bytes[group], 1), 1), _PIECE_ROWS)
        try:
            with self._open() as file:
                parquet = pq.ParquetFile(
                    file,
                    metadata=self._footer,
                    buffer_size=_REQUEST_BYTES if self.bytes[group] > 4 * _REQUEST_BYTES else 0,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
                batches = parquet.iter_batches(piece, [group], leaves, use_threads=False)
                result = RowGroup(columns, batches)
        except (ConnectionError, MemoryError):
            raise
        except (pa.ArrowException, OSError) as error:
            raise BadSample(f"its row group {group} cannot be read: {error}") from None
        if len(result) != rows:
            raise BadSample(f"its row group {group} has {len(result):,} of its {rows:,} rows")
        return result


def _is_of_storage(error: Exception) -> bool:
    """Arrow raises a plain OSError without a number for a damaged footer."""
    return isinstance(error, ConnectionError) or getattr(error, "errno", None) is not None
