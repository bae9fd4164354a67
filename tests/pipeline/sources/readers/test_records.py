"""What the readers of TFRecord, RecordIO and LMDB files have in common."""

import os
from pathlib import Path

import numpy as np
import pytest

from dalliance import BadFileError, fn, tfrecord
from tests.pipeline.sources.readers import record_files as files
from tests.running import make, python
from tests.systems import literal

CONTENTS = [np.random.default_rng(k).bytes(20 + 37 * k) for k in range(12)]
FEATURES = {
    "data": tfrecord.FixedLenFeature((), tfrecord.string, ""),
    "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
}
FRAMED = ["tfrecord", "tfrecord with index", "mxnet", "mxnet with index"]
KINDS = [*FRAMED, "caffe"]


def written(kind, folder, parts=(range(12),), library=fn, features=FEATURES):
    """Return a reader's function, the first file, and the offsets of its records."""
    made = []
    for at, numbers in enumerate(parts):
        if kind == "caffe":
            records = [files.datum(CONTENTS[k], k) for k in numbers]
            made.append((files.write_lmdb(folder / f"{at}", records), None, None))
        elif kind.startswith("mxnet"):
            frames = [files.mx_frame(CONTENTS[k], k) for k in numbers]
            made.append(files.write_frames(folder / f"{at}.rec", frames))
        else:
            frames = [files.tf_frame(files.example(data=CONTENTS[k], label=[k])) for k in numbers]
            made.append(files.write_frames(folder / f"{at}.tfrecord", frames))
    paths, indexes, offsets = map(list, zip(*made, strict=True))
    given = {"path": paths} | ({"index_path": indexes} if kind.endswith("index") else {})

    def reader(**options):
        if kind.startswith("tfrecord"):
            return list(library.readers.tfrecord(features=features, **given, **options).values())
        return getattr(library.readers, kind.split()[0])(**given, **options)

    return reader, Path(paths[0]), offsets[0]


def labels_of(samples):
    assert all(data.tobytes() == CONTENTS[int(label[0])] for data, label in samples)
    return [int(label[0]) for _, label in samples]


@pytest.mark.parametrize("kind", KINDS)
def test_records_are_read_in_order_shuffled_sharded_and_resumed(kind, tmp_path):
    reader, _, _ = written(kind, tmp_path, [range(5), [], range(5, 12)])
    pipe = make(reader)
    assert labels_of(files.epoch(pipe)) == list(range(12))
    assert "Python" not in pipe.explain()

    def shuffled(**options):
        return make(lambda: reader(random_shuffle=True, **options), batch_size=3)

    order = labels_of(files.epoch(shuffled()))
    assert order != sorted(order) == list(range(12))
    for shard in range(2):
        assert labels_of(files.epoch(shuffled(shard_id=shard, num_shards=2))) == order[shard::2]
    first, second = shuffled(), shuffled()
    first.run()
    second.restore(first.checkpoint())
    assert labels_of(files.epoch(second)) == order[3:]
    (tmp_path / "other").mkdir()
    other, _, _ = written(kind, tmp_path / "other", [range(6), [], range(6, 12)])
    with pytest.raises(ValueError, match="data"):
        make(lambda: other(random_shuffle=True)).restore(first.checkpoint())


@pytest.mark.parametrize("kind", FRAMED)
@pytest.mark.parametrize("record", [0, 5, 11])
@pytest.mark.parametrize("place", [1, 6], ids=["start", "length"])
def test_a_damaged_header_costs_only_its_record(kind, record, place, tmp_path):
    reader, path, offsets = written(kind, tmp_path)
    data = bytearray(path.read_bytes())
    data[offsets[record] + place] ^= 0x40
    path.write_bytes(data)
    with pytest.raises(BadFileError, match=f"{literal(path)}.*at byte {offsets[record]} "):
        files.read(reader)
    pipe = make(reader, on_error="skip", last_batch="partial")
    assert labels_of(files.epoch(pipe)) == [k for k in range(12) if k != record]
    assert len(pipe.errors) == 1


@pytest.mark.parametrize("kind", FRAMED)
@pytest.mark.parametrize("kept", [3, 14, 100])
def test_a_cut_record_is_an_error_with_its_offset(kind, kept, tmp_path):
    reader, path, offsets = written(kind, tmp_path)
    os.truncate(path, offsets[10] + kept)
    with pytest.raises(BadFileError, match=f"{literal(path)}.*at byte {offsets[10]} is cut off"):
        files.read(reader)
    assert labels_of(files.read(reader, on_error="skip")) == list(range(10))
    assert len(files.read(reader, on_error="replace")) == 11 + kind.endswith("index")


@pytest.mark.parametrize("kind", ["tfrecord", "mxnet", "caffe"])
def test_another_kind_of_file_is_refused_when_the_graph_is_built(kind, tmp_path):
    reader, path, _ = written(kind, tmp_path)
    path = path / "data.mdb" if path.is_dir() else path
    path.write_bytes(b"some text\n" * 1000)
    with pytest.raises(ValueError, match=f"{literal(path)} is no "):
        make(reader)
    path.unlink()
    with pytest.raises(FileNotFoundError, match=literal(repr(str(path)))):
        make(reader)


@pytest.mark.parametrize("kind", ["tfrecord with index", "mxnet with index"])
def test_an_index_may_come_from_windows_but_must_hold_numbers(kind, tmp_path):
    reader, path, _ = written(kind, tmp_path)
    index = path.with_suffix(".idx")
    index.write_bytes(b"\xef\xbb\xbf" + index.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert labels_of(files.read(reader)) == list(range(12))
    for text in "0 1\nx y\n", "0\n", "0 -5\n":
        index.write_text(text)
        with pytest.raises(ValueError, match=f"{literal(index)} is no index"):
            make(reader)


def test_parsers_stay_inside_their_buffers_whatever_the_bytes(tmp_path):
    script = f"""
        from tests.pipeline.sources.readers.fuzzing import fuzz
        fuzz({str(tmp_path)!r}, 150)
    """
    python(script, NUMBA_BOUNDSCHECK="1")


@pytest.mark.peers
@pytest.mark.parametrize("kind", ["tfrecord with index", "mxnet with index", "caffe"])
def test_samples_and_their_sources_are_dalis(kind, tmp_path):
    from nvidia import dali
    from nvidia.dali import tfrecord as theirs

    features = {
        "data": theirs.FixedLenFeature((), theirs.string, ""),
        "label": theirs.FixedLenFeature([1], theirs.int64, -1),
    }

    def graph(library, features):
        data, label = written(kind, tmp_path, library=library, features=features)[0]()
        return data, label, library.get_property(data, key="source_info")

    found = make(lambda: graph(fn, FEATURES), batch_size=12).run()
    files.assert_as_dali(found, lambda: graph(dali.fn, features))
