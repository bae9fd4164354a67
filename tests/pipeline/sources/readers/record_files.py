"""Writes TFRecord, RecordIO and LMDB files from their formats' descriptions, and reads epochs."""

import struct

import lmdb
import numpy as np

from tests.running import make

MAGIC = struct.pack("<I", 0xCED7230A)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3) + varint(value)


def feature(values):
    if isinstance(values, bytes):
        return field(1, field(1, values))
    if np.asarray(values).dtype.kind == "f":
        return field(2, field(1, np.array(values, "<f4").tobytes()))
    return field(3, field(1, b"".join(map(varint, values))))


def entry(name, message):
    return field(1, field(1, name.encode()) + field(2, message))


def example(**features):
    return field(1, b"".join(entry(name, feature(values)) for name, values in features.items()))


def tf_frame(contents, checksum=crc32c):
    def summed(data):
        crc = checksum(data)
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    return summed(struct.pack("<Q", len(contents))) + summed(contents)


def mx_frame(data, labels, number=0):
    count = np.size(labels) * np.ndim(labels)
    contents = struct.pack("<IfQQ", count, 0 if count else labels, number, 0)
    contents += np.array(labels, "<f4").tobytes() * bool(count) + data
    words = np.frombuffer(contents, "S4", len(contents) // 4)
    cuts = (4 * np.flatnonzero(words == MAGIC)).tolist()
    parts = [contents[a + 4 : b] for a, b in zip([-4, *cuts], [*cuts, None], strict=True)]
    flags = [1, *[2] * (len(cuts) - 1), 3] if cuts else [0]
    return b"".join(
        MAGIC + struct.pack("<I", flag << 29 | len(part)) + part + bytes(-len(part) % 4)
        for flag, part in zip(flags, parts, strict=True)
    )


def write_frames(path, frames):
    """Write a .tfrecord or .rec file and its index. Return both paths and the records' offsets."""
    path.write_bytes(b"".join(frames))
    offsets = np.cumsum([0, *map(len, frames)])[:-1].tolist()
    is_mxnet = path.suffix == ".rec"
    rows = enumerate(offsets) if is_mxnet else zip(offsets, map(len, frames), strict=True)
    path.with_suffix(".idx").write_text("".join(f"{a}\t{b}\n" for a, b in rows))
    return str(path), str(path.with_suffix(".idx")), offsets


def datum(data, label):
    return field(4, data) + field(5, label) + field(7, 1)


def write_lmdb(path, values, **options):
    values = list(values)
    room = 4 * sum(len(value) + 64 for value in values) + (1 << 20)  # Windows stores all of it
    database = lmdb.open(str(path), map_size=room & -(1 << 16), sync=False, **options)
    with database, database.begin(write=True) as transaction:
        for number, value in enumerate(values):
            transaction.put(b"%08d" % number, value)
    return str(path)


def epoch(pipe):
    """Return each sample of an epoch as a list of arrays."""
    return [[each.at(k) for each in batch] for batch in pipe for k in range(len(batch[0]))]


def read(graph, **settings):
    return epoch(make(graph, last_batch="partial", **settings))


def assert_as_dali(outputs, graph):
    from nvidia import dali

    size = len(outputs[0])
    wanted = dali.pipeline_def(lambda: tuple(graph()), batch_size=size, device_id=None)
    for ours, theirs in zip(outputs, wanted(num_threads=1).run(), strict=True):
        assert ours.layout() == theirs.layout()
        for k in range(size):
            np.testing.assert_array_equal(ours.at(k), theirs.at(k), strict=True)
