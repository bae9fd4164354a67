import mmap
import os
from pathlib import Path

import lmdb
import numpy as np
import pytest

from dalliance import BadFileError, fn
from tests.pipeline.sources.readers import record_files as files
from tests.pipeline.sources.readers.record_files import field
from tests.running import make
from tests.systems import IS_WINE, literal

EXTENTS = field(1, 1) + field(2, 2) + field(3, 3)
RAW = EXTENTS + field(4, b"abcdef") + field(5, -2) + field(7, 0)


@pytest.mark.parametrize("version", [0, 1])
def test_a_deep_tree_that_was_changed_is_read_as_lmdb_reads_it(version, tmp_path):
    if version == 1 and IS_WINE:
        pytest.skip("under Wine the lmdb package cannot create a database of version 1")
    rng = np.random.default_rng(0)
    with lmdb.open(str(tmp_path), map_size=1 << 28, sync=False, lib_version=version) as database:
        keys = [rng.bytes(rng.integers(1, 400)) for _ in range(400)]
        for turn in range(3):
            with database.begin(write=True) as transaction:
                for k, key in list(enumerate(keys))[turn :: turn + 1]:
                    transaction.put(key, files.datum(rng.bytes(rng.choice([1, 900, 9001])), k))
                transaction.delete(keys[turn])
        assert database.stat()["depth"] > 2
        with database.begin() as transaction:
            wanted = [value for _, value in transaction.cursor()]
        found = files.read(lambda: fn.readers.caffe(path=tmp_path / "data.mdb"), batch_size=64)
    assert [files.datum(data.tobytes(), int(label[0])) for data, label in found] == wanted


def test_raw_pictures_have_their_shape_and_either_output_can_be_left_out(tmp_path):
    path = files.write_lmdb(tmp_path, [RAW])
    ((picture,),) = files.read(lambda: fn.readers.caffe(path=path, label_available=False))
    assert picture.tolist() == [[[97], [98], [99]], [[100], [101], [102]]]
    ((label,),) = files.read(lambda: fn.readers.caffe(path=path, image_available=False))
    np.testing.assert_array_equal(label, np.int32([-2]), strict=True)
    files.write_lmdb(tmp_path, [RAW + field(1, 3) + field(3, 1)])
    with pytest.warns(UserWarning, match="store planes"):
        assert files.read(lambda: fn.readers.caffe(path=path))[0][0].shape == (2, 1, 3)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (RAW[:10], "is damaged"),
        (RAW + field(2, 3), "has 6 bytes for a picture of shape"),
        (RAW + field(2, -2) + field(3, -3), "has 6 bytes for a picture of shape"),
        (EXTENTS + field(6, 1.0), "has no bytes"),
    ],
)
def test_a_bad_datum_is_named_by_its_key_and_offset(record, message, tmp_path):
    path = files.write_lmdb(tmp_path, [RAW, RAW, field(9, b"mark") + record])
    offset = Path(path, "data.mdb").read_bytes().index(field(9, b"mark"))
    wanted = f"{literal(path)} at key 00000002: .* byte {offset} {message}"
    with pytest.raises(BadFileError, match=wanted):
        files.read(lambda: fn.readers.caffe(path=path))
    assert len(files.read(lambda: fn.readers.caffe(path=path), on_error="skip")) == 2


def test_a_cut_or_damaged_tree_is_an_error_when_the_graph_is_built(tmp_path):
    path = Path(files.write_lmdb(tmp_path, [files.datum(bytes(500), 1)] * 40), "data.mdb")
    page = mmap.PAGESIZE
    path.write_bytes(path.read_bytes()[: 2 * page] + bytes(page) + path.read_bytes()[3 * page :])
    start = f"{literal(path)}: the page at byte"
    with pytest.raises(ValueError, match=f"{start} {2 * page} is damaged"):
        make(lambda: fn.readers.caffe(path=tmp_path))
    os.truncate(path, 2 * page + 100)
    with pytest.raises(ValueError, match=f"{start} .* cut off"):
        make(lambda: fn.readers.caffe(path=tmp_path))


@pytest.mark.peers
@pytest.mark.parametrize("record", [RAW, RAW[:-2], field(4, b"abc")])
def test_shapes_are_dalis(record, tmp_path):
    from nvidia import dali

    path = files.write_lmdb(tmp_path, [record])
    found = make(lambda: fn.readers.caffe(path=path), batch_size=1).run()
    files.assert_as_dali(found, lambda: dali.fn.readers.caffe(path=path))
