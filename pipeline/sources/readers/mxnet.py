"""`readers.mxnet`: the pictures and labels in MXNet's RecordIO files."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F32, U32
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers import recordio
from dalliance.pipeline.sources.readers.records import RecordReader, refuse
from dalliance.pipeline.sources.storage.files import for_each, random_access
from dalliance.pipeline.sources.storage.read_ahead import Range

_IMAGE_HEADER = 24  # bytes: the number of labels that follow, a lone label, and two ids
_FACE_HEADER = struct.Struct("<III4xQ16x")  # magic number, length, number of labels, id
_LONG = 1 << 21  # bytes


class MXNetReader(RecordReader, kind="readers.mxnet"):
    """Read RecordIO files. The outputs are each picture's bytes, and its float32 labels.

    Records are shuffled and sharded one by one over all files. The header records of face data
    sets, which hold no picture, are left out. A cut or damaged record counts as a bad file.

    Args:
        path: A .rec file, or a list of them.
        index_path: The .idx file of each, or one whose offsets run on through all files. Without
            it, the records' headers are read when the graph is built.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    index_path: Any = None

    result_form = ResultForm(2)

    def validate(self) -> None:
        super().validate()
        paths = self.listed_paths("path")
        indexes = self.listed_paths("index_path")
        if not indexes or not paths:
            spans = list(for_each(recordio.records_in_file, paths))
        elif len(indexes) == 1:
            spans = recordio.records_in_index(indexes[0], paths)
        elif len(indexes) == len(paths):
            parts = for_each(recordio.records_in_index, indexes, ([path] for path in paths))
            spans = [only for (only,) in parts]
        else:
            raise ValueError(f"path has {len(paths)} files, but index_path has {len(indexes)}")
        self.list_records(paths, list(for_each(_without_face_headers, paths, spans)))

    def ranges(self, indices: Array) -> list[Range]:
        return [
            (file, offset, size if size <= _LONG else recordio.HEADER)
            for file, offset, size in super().ranges(indices)
        ]

    def run(self, ctx: Context) -> tuple[Sample, Sample]:
        file, offset, size = self.locate(ctx)
        if size > _LONG:  # an index may skip records, which then need not be read
            header = self.read(ctx, file, offset, recordio.HEADER)
            word = ctx.load(header.view(4, (), dtype=U32))
            whole = n.minimum(size, word + 2 * recordio.HEADER)
            size = n.where(word >> recordio.LENGTH_BITS == 0, whole, size)
        record = self.read(ctx, file, offset, size)
        data = recordio.joined_contents(ctx, record, offset)
        if data.size < _IMAGE_HEADER:
            refuse(offset, "is too short for the header of a picture")
        count = ctx.load(data.view(0, (), dtype=U32))
        start = _IMAGE_HEADER + 4 * count
        if start > data.size:
            refuse(offset, f"is too short for its {count:,} labels")
        labels = data.view(n.where(count > 0, _IMAGE_HEADER, 4), (n.maximum(count, 1),), dtype=F32)
        return data.view(start, (data.size - start,)), labels


def _without_face_headers(path: str, spans: Array) -> Array:
    """Leave out the records of two labels and no picture, if that with the id 0 is one of them.

    In InsightFace's data sets, that one gives the range of the others, and they give the range of
    each person's pictures.
    """
    ids = {}
    with random_access(path) as read:
        for place in np.flatnonzero(spans[:, 1] == _FACE_HEADER.size).tolist():
            record = read(_FACE_HEADER.size, spans[place, 0])
            *fields, number = _FACE_HEADER.unpack(record)
            if fields == [recordio.MAGIC, _FACE_HEADER.size - recordio.HEADER, 2]:
                ids[place] = number
    has_headers = 0 in ids.values() and len(ids) < len(spans)
    return np.delete(spans, list(ids), axis=0) if has_headers else spans
