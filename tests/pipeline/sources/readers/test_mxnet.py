import struct
from pathlib import Path

import numpy as np
import pytest

from dalliance import BadFileError, fn
from tests.pipeline.sources.readers import record_files as files
from tests.pipeline.sources.readers.record_files import MAGIC, mx_frame, write_frames
from tests.running import make

# MXNet 1.9.1's MXRecordIOWriterWriteRecord wrote these three records.
BY_MXNET = bytes.fromhex(
    "0a23d7ce1d000000000000000000e0400100000000000000000000000000000061626364650000000a23d7ce2000"
    "00200200000000000000020000000000000000000000000000000000c03f000000c00a23d7ce04000040666f7572"
    "0a23d7ce000000400a23d7ce05000060780a23d7ce0000000a23d7ce0800002000000000000040400a23d7ce1000"
    "0040000000000000000000000000313233340a23d7ce00000060"
)
RECORDS = [
    (b"abcde", 7, 1),
    (MAGIC + b"four" + MAGIC * 2 + b"x" + MAGIC, [1.5, -2], 2),
    (b"1234" + MAGIC, 3, 0xCED7230A),
]


def read(**arguments):
    samples = files.read(lambda: fn.readers.mxnet(**arguments))
    assert all(labels.dtype == np.float32 for _, labels in samples)
    return [(data.tobytes(), labels.tolist()) for data, labels in samples]


def test_split_records_and_several_labels_are_read_as_mxnet_wrote_them(tmp_path):
    path, index, _ = write_frames(tmp_path / "a.rec", [mx_frame(*each) for each in RECORDS])
    assert Path(path).read_bytes() == BY_MXNET
    wanted = [(data, np.ravel(labels).tolist()) for data, labels, _ in RECORDS]
    assert read(path=path) == read(path=path, index_path=index) == wanted


def test_the_header_records_of_a_face_data_set_are_left_out(tmp_path):
    pictures = [mx_frame(b"abcd", [0, 1], 1), mx_frame(b"12345678", 0, 2), mx_frame(b"c", 1, 3)]
    people = [mx_frame(b"", [1, 3], 4), mx_frame(b"", [3, 4], 5)]
    header = mx_frame(b"", [4, 6], 0)
    for frames in [header, *pictures, *people], [*pictures, header, *people]:
        path, index, _ = write_frames(tmp_path / "a.rec", frames)
        wanted = [(b"abcd", [0, 1]), (b"12345678", [0]), (b"c", [1])]
        assert read(path=path) == read(path=path, index_path=index) == wanted
    assert len(read(path=write_frames(tmp_path / "a.rec", pictures + people)[0])) == 5


def test_one_index_runs_through_all_files_and_may_skip_records(tmp_path):
    frames = [mx_frame(bytes([k]) * size, k) for k, size in enumerate([5, 3 << 20, 6, 3 << 20])]
    paths = [write_frames(tmp_path / f"{k}.rec", frames[k : k + 2])[0] for k in (0, 2)]
    offsets = np.cumsum([0, *map(len, frames)])
    (tmp_path / "all").write_text("".join(f"{k}\t{offsets[k]}\n" for k in (3, 0, 2)))
    found = read(path=paths, index_path=[tmp_path / "all"])
    assert found == [(b"\0" * 5, [0]), (b"\2" * 6, [2]), (b"\3" * (3 << 20), [3])]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (MAGIC + struct.pack("<I", 4) + b"text", "is too short for the header"),
        (MAGIC + struct.pack("<II20x", 24, 2**32 - 1), "is too short for its 4,294,967,295 labels"),
        (MAGIC + struct.pack("<I32x", 24), "has a damaged header"),
        (mx_frame(MAGIC, 1)[:-8], "is cut off"),
    ],
)
def test_a_record_that_holds_no_picture_is_a_bad_file(frame, message, tmp_path):
    path, index, _ = write_frames(tmp_path / "a.rec", [frame, mx_frame(b"a", 1)])
    with pytest.raises(BadFileError, match=f"at byte 0 {message}"):
        read(path=path, index_path=index)


@pytest.mark.peers
def test_split_records_and_several_labels_are_dalis(tmp_path):
    from nvidia import dali

    path, index, _ = write_frames(tmp_path / "a.rec", [mx_frame(*each) for each in RECORDS[:2]])
    found = make(lambda: fn.readers.mxnet(path=path, index_path=index), batch_size=2).run()
    files.assert_as_dali(found, lambda: dali.fn.readers.mxnet(path=path, index_path=index))
