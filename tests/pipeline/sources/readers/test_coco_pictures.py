"""The size in a COCO file against the picture's own size and EXIF orientation."""

import io

import numpy as np
import pytest
from PIL import Image

from dalliance import fn
from dalliance.pipeline.sources.readers.coco_pictures import find_mismatch, read_header
from tests.augment.decoding.files import saved
from tests.pipeline.sources.readers.coco_files import export, read
from tests.running import run

pytestmark = pytest.mark.filterwarnings("error")


def photo(orientation=None, size=(50, 20), format="JPEG"):
    return bytes(saved(Image.new("RGB", size), format, orientation))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", [None, 3, 6])
def test_the_header_agrees_with_the_decoder(format, orientation):
    data = photo(orientation, format=format)
    header = read_header(io.BytesIO(data))
    assert header == ((50, 20), orientation or 1)
    (picture,) = run(fn.decoders.image, [np.frombuffer(data, np.uint8)])
    assert picture.shape[1::-1] == header.upright_size


def test_exif_after_the_pixels_of_a_png():
    data = photo(6, format="PNG")
    start, end = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    moved = data[:start] + data[end:-12] + data[start:end] + data[-12:]
    assert read_header(io.BytesIO(moved)) == ((50, 20), 6)


@pytest.mark.parametrize(
    ("data", "stated", "upright", "kind"),
    [
        (photo(), (50, 20), True, None),
        (photo(), (0, 0), True, None),
        (photo(), (100, 40), True, "size"),
        (photo(), (20, 50), False, "size"),
        (photo(6), (20, 50), True, None),
        (photo(6), (50, 20), False, None),
        (photo(6), (50, 20), True, "stored"),
        (photo(6), (20, 50), False, "upright"),
        (photo(6), (40, 100), True, "size"),
        (photo(6), (0, 0), True, "unknown"),
        (photo(6, (20, 20)), (20, 20), True, "unknown"),
        (photo(3), (50, 20), True, "unknown"),
        (photo(3), (50, 20), False, None),
        (photo()[:30], (9, 9), True, None),
        (b"", (9, 9), True, None),
    ],
    ids=lambda each: "file" if isinstance(each, bytes) else str(each),
)
def test_kinds_of_mismatch(data, stated, upright, kind):
    found = find_mismatch(data, stated, upright=upright)
    assert (found and found.kind) == kind


@pytest.mark.filterwarnings("ignore:.*do not show that it was annotated so")
def test_a_missing_size_is_the_upright_pictures(tmp_path):
    path = export(tmp_path, picture={"width": None, "height": None})
    (tmp_path / "a.jpg").write_bytes(photo(6, (20, 50)))
    assert read(path, pixelwise_masks=True)[3][0].shape == (20, 50, 1)
