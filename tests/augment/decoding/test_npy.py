import io

import numpy as np
import pytest

from dalliance import BadFileError, fn, types
from tests.running import make, run


def saved(array, version=None):
    np.lib.format.write_array(stream := io.BytesIO(), np.asanyarray(array), version)
    return np.frombuffer(stream.getvalue(), np.uint8)


CUBE = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "array",
    [
        *(CUBE.astype(kind) for kind in ("?", "u1", "i2", "f2", "f4", "u8")),
        np.float64(3),
        np.arange(1000),
        np.empty((0, 5)),
        np.asfortranarray(CUBE),
    ],
)
def test_what_numpy_saves_is_decoded_natively(array):
    pipe = make(fn.decoders.numpy, [saved(array)])
    np.testing.assert_array_equal(pipe.run()[0].at(0), array, strict=True)
    assert "Python for each" not in pipe.explain()


def test_other_headers_and_unaligned_bytes_give_the_same_array():
    files = [saved(CUBE.astype(">i8")), saved(CUBE, (2, 0)), saved(CUBE.astype(">i8", order="F"))]
    shifted = [np.insert(each, 0, 0) for each in (*files, saved(CUBE))]
    pipe = make(lambda x: fn.decoders.numpy(x[1:]), shifted)
    np.testing.assert_array_equal(pipe.run()[0].as_array(), np.stack([CUBE] * 4), strict=True)
    assert "Python for each" in pipe.explain()


def test_dtype_rounds_and_saturates_files_of_any_type():
    values = np.array([[300.5, -2.5], [1.5, 7]])
    files = [saved(values), saved(values.astype(">f4")), saved(np.asfortranarray(values))]
    for found in run(lambda x: fn.decoders.numpy(x, dtype=types.UINT8), files):
        np.testing.assert_array_equal(found, np.uint8([[255, 0], [2, 7]]), strict=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(CUBE)[:-1], "truncated"),
        (saved(CUBE)[:50], "header is damaged"),
        (saved(CUBE)[1:], "not a .npy file"),
        (saved([None]), "pickled"),
        (saved([1j]), "complex"),
    ],
)
def test_other_bytes_are_a_bad_file(data, message):
    with pytest.raises(BadFileError, match=message):
        run(fn.decoders.numpy, [data])


@pytest.mark.peers
@pytest.mark.parametrize("dtype", [None, "UINT8", "FLOAT"])
def test_the_result_is_dalis(dtype):
    from nvidia import dali

    from tests.pipeline.sources.readers.record_files import assert_as_dali

    data = saved(CUBE * 13.5 - 20)
    found = make(
        lambda x: fn.decoders.numpy(x, dtype=dtype and getattr(types, dtype)), [data]
    ).run()
    theirs = dtype and getattr(dali.types, dtype)
    assert_as_dali(found, lambda: [dali.fn.decoders.numpy(data, dtype=theirs)])
