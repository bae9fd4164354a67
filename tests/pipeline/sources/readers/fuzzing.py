"""Gives damaged records to the native parsers. It is run with their indices checked."""

import contextlib
import io
import logging
import random
import warnings
from pathlib import Path

import numpy as np

from dalliance import fn, tfrecord
from tests.pipeline.sources.readers import record_files as files
from tests.running import make

_FEATURES = {
    "s": tfrecord.FixedLenFeature((), tfrecord.string, "none"),
    "i": tfrecord.FixedLenFeature([2, 2], tfrecord.int64, [[1, 2], [3, 4]]),
    "f": tfrecord.VarLenFeature(tfrecord.float32),
}


def _damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        patch = rng.choice([rng.randbytes(1), bytes([rng.randrange(48)]), b"\xff" * 9, b"9" * 12])
        data[at : at + rng.choice([0, 1, 1, 1, len(patch), 1000])] = patch[: rng.choice([1, 12])]
    return bytes(data)


def _read_all(graph, sound):
    """Every other record is sound, so that the pipeline goes on."""
    pipe = make(graph, on_error="skip", batch_size=64, last_batch="partial")
    assert sum(len(batch[0]) for batch in pipe) >= sound
    assert pipe.errors


def fuzz(folder, count, seed=0):
    folder, rng = Path(folder), random.Random(seed)
    logging.disable()
    warnings.simplefilter("ignore")

    def mixed(data):
        return [each for _ in range(count) for each in (data, data, _damaged(data, rng))]

    example = files.example(s=b"abc", i=[1, -1, 300, 4], f=[0.5, 2.0], other=[1])
    frames = {each: files.tf_frame(each) for each in set(mixed(example))}
    frames = [each for frame in frames.values() for each in (frame, frames[example])]
    for name, records in ("a", frames), ("b", mixed(files.tf_frame(example))):
        path, index, _ = files.write_frames(folder / f"{name}.tfrecord", records)
        for each in index, None:
            given = {"path": path, "index_path": each, "features": _FEATURES}
            _read_all(lambda given=given: [*fn.readers.tfrecord(**given).values()], count // 2)

    frames = mixed(files.mx_frame(b"abcd" + files.MAGIC * 2 + b"efg", [1, 2]))
    path, index, _ = files.write_frames(folder / "c.rec", [f + bytes(-len(f) % 4) for f in frames])
    _read_all(lambda: fn.readers.mxnet(path=path, index_path=index), 2 * count)
    _read_all(lambda: fn.readers.mxnet(path=path), 2 * count)

    path = files.write_lmdb(folder / "d", mixed(files.datum(b"abcdef", -3)))
    _read_all(lambda: fn.readers.caffe(path=path), 2 * count)
    database = Path(files.write_lmdb(folder / "e", [files.datum(bytes(3000), 1)] * 2), "data.mdb")
    sound = database.read_bytes()
    for _ in range(count):
        data = bytearray(sound)
        data[4096 * rng.randrange(3) + rng.choice([*range(160), *range(4040, 4096)])] ^= 0xFF
        database.write_bytes(data)
        with contextlib.suppress(ValueError):
            fn.readers.caffe.operator(path=database)

    np.save(stream := io.BytesIO(), np.arange(6, dtype=np.int16).reshape(2, 3))
    for data in mixed(stream.getvalue())[2::3]:
        try:
            wanted = np.load(io.BytesIO(data))
        except Exception:
            wanted = None
        try:
            found = fn.decoders.numpy([np.frombuffer(data, np.uint8)])[0]
        except ValueError:
            continue
        assert wanted is None or np.array_equal(found, wanted, equal_nan=True), data
