"""Readers of records alone and before a decoder, and the operators that take files' bytes."""

import itertools
import os
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from nvidia import dali
from nvidia.dali import tfrecord as dali_tfrecord
from PIL import Image
from tfrecord.tools.tfrecord2idx import create_index
from tfrecord.writer import TFRecordWriter

import dalliance
from benchmarks.entrants import nvidia, ours
from benchmarks.graphs import SIZE
from benchmarks.timing import BATCH_SIZE, OURS, Job

_RECORDS = 1024


def _write_tfrecord(path: str, pictures: Sequence[bytes]) -> None:
    writer = TFRecordWriter(path)
    for number, picture in enumerate(pictures):
        boxes = [0.25] * 4 * (number % 3)
        writer.write({"x": (picture, "byte"), "y": (number % 8, "int"), "boxes": (boxes, "float")})
    writer.close()
    create_index(path, f"{path}.idx")


def _write_recordio(path: str, pictures: Sequence[bytes]) -> None:
    with open(path, "wb") as file, open(f"{path}.idx", "w", encoding="ascii") as index:
        for number, picture in enumerate(pictures):
            print(number, file.tell(), file=index)
            file.write(struct.pack("<IIIfQQ", 0xCED7230A, 24 + len(picture), 0, number % 8, 0, 0))
            file.write(picture + bytes(-len(picture) % 4))


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _write_lmdb(path: str, pictures: Sequence[bytes]) -> None:
    with lmdb.open(path, map_size=1 << 36) as database, database.begin(write=True) as transaction:
        for number, picture in enumerate(pictures):
            datum = b"\x22" + _varint(len(picture)) + picture + b"\x28" + _varint(number % 8)
            transaction.put(b"%08d" % number, datum)


def record_jobs(files: Sequence[Path], threads: int, scratch: Path) -> list[Job]:
    """`scratch` is an empty folder, for three copies of 1,024 of the pictures."""
    listed = list(itertools.islice(itertools.cycle(files), _RECORDS))
    pictures = [path.read_bytes() for path in listed]
    tf, mx, caffe, npy = (str(scratch / name) for name in ("a.tfrecord", "a.rec", "lmdb", "a.npy"))
    _write_tfrecord(tf, pictures)
    _write_recordio(mx, pictures)
    _write_lmdb(caffe, pictures)
    np.save(npy, np.array(Image.open(files[0]).convert("RGB").resize(SIZE)))
    paths = np.array([os.fsencode(files[0])]).view(np.uint8)

    def tfrecord(library: Any) -> Any:
        kinds = dali_tfrecord if library is dali else dalliance.tfrecord
        features = {
            "x": kinds.FixedLenFeature((), kinds.string, ""),
            "y": kinds.FixedLenFeature([1], kinds.int64, -1),
            "boxes": kinds.VarLenFeature([4], kinds.float32, 0.0),
        }
        nodes = library.fn.readers.tfrecord(path=tf, index_path=f"{tf}.idx", features=features)
        return nodes["x"], nodes["y"], nodes["boxes"]

    def job(name: str, graph: Callable[[Any], Any]) -> Job:
        entrants = {
            OURS: ours(lambda: graph(dalliance), threads),
            "DALI": nvidia(lambda: graph(dali), threads, prefetch=True),
        }
        return Job(name, entrants, batches_checked=4)

    def reader_jobs(name: str, reader: Callable[[Any], Any]) -> list[Job]:
        def alone(library: Any) -> Any:
            data, labels, *others = reader(library)
            return labels, data, *others  # the first output is checked, so it must not be ragged

        def decoded(library: Any) -> Any:
            data, labels, *_ = reader(library)
            return library.fn.resize(library.fn.decoders.image_random_crop(data), size=SIZE), labels

        return [job(name, alone), job(f"{name}, decode and resize", decoded)]

    def source(library: Any) -> Any:
        data, labels = library.fn.readers.file(files=list(map(str, listed)), labels=[0] * _RECORDS)
        return labels, library.fn.get_property(data, key="source_info")

    def array(library: Any) -> Any:
        return library.fn.decoders.numpy(library.fn.readers.file(files=[npy] * _RECORDS)[0])

    def named(library: Any) -> Any:
        names = [np.array([os.fsencode(path)]).view(np.uint8) for path in listed[:BATCH_SIZE]]
        data = library.fn.io.file.read(library.fn.external_source(lambda: names))
        return data.shape(), data

    return [
        *reader_jobs("readers.tfrecord", tfrecord),
        *reader_jobs(
            "readers.mxnet", lambda m: m.fn.readers.mxnet(path=mx, index_path=f"{mx}.idx")
        ),
        *reader_jobs("readers.caffe", lambda m: m.fn.readers.caffe(path=caffe)),
        job("readers.file and decoders.numpy", array),
        job("readers.file and get_property", source),
        job("io.file.read", named),
        job(
            "io.file.read, one file for all samples", lambda library: library.fn.io.file.read(paths)
        ),
    ]
