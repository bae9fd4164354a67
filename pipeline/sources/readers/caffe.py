"""`readers.caffe`: the pictures and labels of the `Datum` records in LMDB databases."""

from __future__ import annotations

import os
from array import array

import numpy as np

from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I32
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.lmdb_file import entries
from dalliance.pipeline.sources.readers.records import RecordReader, refuse
from dalliance.pipeline.sources.readers.wire import DAMAGED, DELIMITED, VARINT, next_field
from dalliance.pipeline.sources.storage.files import exists
from dalliance.pipeline.sources.storage.urls import Url, join

# The places of what is found. Those from _CHANNELS to _ENCODED are the numbers of Datum's fields.
_IS_SOUND, _CHANNELS, _HEIGHT, _WIDTH, _DATA, _LABEL, _HAS_LABEL, _ENCODED, _SIZE, _FOUND = range(
    10
)
_NUMBERS = sum(1 << field for field in (_CHANNELS, _HEIGHT, _WIDTH, _LABEL, _ENCODED))


@Translated
def _parse_datum(row: View) -> None:
    data, found, at = view(row[0], row[1], np.uint8), view(row[2], _FOUND, np.int32), 0
    for k in range(_FOUND):
        found[k] = k == _ENCODED  # unless a record denies it, as DALI has it
    while at < data.count:
        tag, value, at = next_field(data, at, data.count)
        number = tag >> 3
        if tag == DAMAGED:
            return
        if tag == 8 * _DATA + DELIMITED:
            found[_DATA], found[_SIZE] = value, at - value
        elif tag & 7 == VARINT and number <= _ENCODED and _NUMBERS >> number & 1:
            found[number] = value
            found[_HAS_LABEL] |= number == _LABEL
    found[_IS_SOUND] = 1


class CaffeReader(RecordReader, kind="readers.caffe"):
    """Read Caffe's LMDB. The outputs are each picture's bytes, and its label as an int32 (1,).

    A record that is marked as not encoded has the shape (height, width, channels), with its bytes
    in their stored order. A cut or damaged record counts as a bad file.

    Args:
        path: A folder that holds data.mdb, or that file itself; or a list of them.
        image_available: False leaves out the first output.
        label_available: False leaves out the second output.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    image_available: bool = True
    label_available: bool = True

    def validate(self) -> None:
        super().validate()
        if not self.output_count:
            raise ValueError("image_available and label_available cannot both be False")
        self._databases = self.listed_paths("path")
        paths = list(map(_data_file, self._databases))
        self._keys, self._key_ends, spans = bytearray(), array("q", [0]), []
        for path in paths:
            places = array("q")
            for key, offset, size in entries(path):
                self._keys += key
                self._key_ends.append(len(self._keys))
                places.extend((offset, size))
            spans.append(np.array(places, np.int64).reshape(-1, 2))
        self.list_records(paths, spans)

    @property
    def output_count(self) -> int:
        return self.image_available + self.label_available

    def describe(self, index: int) -> str:
        key = self._keys[self._key_ends[index] : self._key_ends[index + 1]]
        database = self._databases[self._records[index, 0]]
        return f"{database} at key {key.decode(errors='backslashreplace')}"

    def run(self, ctx: Context) -> list[Sample]:
        file, offset, size = self.locate(ctx)
        record, found = self.read(ctx, file, offset, size), ctx.empty((_FOUND,), I32)
        ctx.call(_parse_datum, record, found)
        if not ctx.load(found, _IS_SOUND):
            refuse(offset, "is damaged, or is not a Caffe Datum")
        outputs = [_picture(ctx, record, found, offset)] if self.image_available else []
        if self.label_available:
            outputs.append(found.view(_LABEL, (ctx.load(found, _HAS_LABEL),)))
        return outputs


def _data_file(path: str) -> str:
    if isinstance(path, Url):  # a server may answer for a folder with a page
        inside = join(path, "data.mdb")
        return inside if not path.endswith(".mdb") and exists(inside) else path
    return os.path.join(path, "data.mdb") if os.path.isdir(path) else path


def _picture(ctx: Context, record: Sample, found: Sample, offset: Number) -> Sample:
    start, size = ctx.load(found, _DATA), ctx.load(found, _SIZE)
    if start == 0:
        refuse(offset, "has no bytes of a picture; float_data is not read")
    if ctx.load(found, _ENCODED):
        return record.view(start, (size,))
    shape = height, width, channels = [ctx.load(found, k) for k in (_HEIGHT, _WIDTH, _CHANNELS)]
    area = height * width
    if (height < 1) | (width < 1) | (area > size) | (area * channels != size):
        refuse(offset, f"has {size:,} bytes for a picture of shape {tuple(shape)}")
    if channels > 1:
        ctx.warn(
            "as in DALI, raw pictures have the shape (height, width, channels) and their stored "
            "order. Caffe's own tools store planes: reshape those to (channels, height, width)"
        )
    return record.view(start, shape)
