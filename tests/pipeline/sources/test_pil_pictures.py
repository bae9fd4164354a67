import io

import numpy as np
import pytest
from PIL import Image

from dalliance import fn
from tests.running import make

LEVELS = np.array([[0, 128, 129, 1000, 32896, 65535]])
EIGHT_BITS = np.uint8([[0, 0, 1, 4, 128, 255]])[..., None]


def read(picture, mode):
    return make(lambda: fn.readers.dataset([picture], mode=mode), batch_size=1).run()[0].at(0)


def holding(values, dtype):
    return Image.fromarray(np.array(values, dtype))


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "i4"])
def test_sixteen_bit_grey_is_scaled_as_the_decoder_does(dtype):
    picture = holding(LEVELS, dtype)
    np.testing.assert_array_equal(read(picture, "RGB"), EIGHT_BITS.repeat(3, 2), strict=True)
    assert read(picture, "RGBA")[0, 4].tolist() == [128, 128, 128, 255]
    for mode, kept in ("I;16", "u2"), ("I", "i4"), ("F", "f4"), (None, dtype[-2:]):
        np.testing.assert_array_equal(read(picture, mode)[..., 0], LEVELS.astype(kept), strict=True)


@pytest.mark.parametrize("format", ["PNG", "PPM", "TIFF"])
def test_a_sixteen_bit_file_as_grey(format):
    holding(LEVELS, "u2").save(file := io.BytesIO(), format)
    np.testing.assert_array_equal(read(Image.open(file), "L"), EIGHT_BITS, strict=True)


@pytest.mark.parametrize(("dtype", "mode"), [("i4", "L"), ("i4", "P"), ("u2", "P"), ("f4", "L")])
def test_labels_are_not_scaled(dtype, mode):
    assert read(holding([[0, 3, 255]], dtype), mode).ravel().tolist() == [0, 3, 255]


@pytest.mark.parametrize(
    ("value", "dtype", "mode"),
    [
        (256, "u2", "P"),
        (256, "i4", "L"),
        (-1, "i4", "RGB"),
        (65536, "i4", "I;16"),
        (0.5, "f4", "RGB"),
        (300.0, "f4", "RGB"),
    ],
)
def test_values_that_a_mode_would_lose_are_refused(value, dtype, mode):
    with pytest.raises(ValueError, match=f"values from {value} to {value}.*leave out mode"):
        read(holding([[value]], dtype), mode)
