"""The size in a COCO file against the picture's own size and EXIF orientation."""

import io
import logging

import numpy as np
import pytest
from PIL import Image

from dalliance import fn
from dalliance.pipeline.sources.readers import coco_pictures
from dalliance.pipeline.sources.readers.coco_pictures import find_mismatch, read_header
from tests.augment.decoding.files import saved
from tests.pipeline.sources.readers.coco_files import OBJECT, PICTURE, export, read
from tests.running import make, run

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


def test_a_missing_size_is_the_upright_pictures(tmp_path):
    path = export(tmp_path, picture={"width": None, "height": None})
    (tmp_path / "a.jpg").write_bytes(photo(6, (20, 50)))
    with pytest.warns(UserWarning, match="do not show that it was annotated so"):
        assert read(path, pixelwise_masks=True)[3][0].shape == (20, 50, 1)


def decoding(folder, photos, decoder=(), **settings):
    """Return a pipeline over pictures that the file says are 50x20."""
    images = [PICTURE | {"id": at, "file_name": f"{at}.jpg"} for at in range(len(photos))]
    path = export(folder, images=images, annotations=[OBJECT | {"image_id": 0}])
    for image, data in zip(images, photos, strict=True):
        (folder / image["file_name"]).write_bytes(data)

    def graph():
        files, boxes, labels = fn.readers.coco(annotations_file=path)
        return fn.decoders.image(files, **dict(decoder)), boxes, labels

    return make(graph, **settings)


def test_the_first_picture_of_each_kind_gets_a_warning(tmp_path, caplog):
    photos = [photo(), photo(size=(25, 10)), photo(6), photo(8), photo(6, (20, 50))]
    caplog.set_level(logging.INFO, "dalliance")
    with pytest.warns(UserWarning) as caught:
        pipe = decoding(tmp_path, photos, batch_size=5)
        for _ in range(3):
            pipe.run()
        pipe.close()
    smaller, turned = (str(each.message) for each in caught)
    assert "1.jpg has 25x10 pixels, but its annotations are for 50x20" in smaller
    assert "export.json" in turned and "2.jpg has the EXIF orientation 6" in turned
    assert "adjust_orientation=False" in turned
    assert ["3.jpg" in each for each in caplog.messages] == [False, False, True]


def test_python_sees_a_picture_only_once(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(coco_pictures, "read_header", seen.append)
    pipe = decoding(tmp_path, [photo()] * 6, batch_size=3)
    for _ in range(8):
        pipe.run()
    assert len(seen) == 6


def test_a_decoder_that_keeps_the_stored_pixels(tmp_path):
    stored = {"adjust_orientation": False}
    pipe = decoding(tmp_path, [photo(6), photo(3)], stored)
    assert pipe.run()[0].at(0).shape == (20, 50, 3)
    pipe.close()
    with pytest.warns(UserWarning, match="for the upright 50x20 pixels"):
        decoding(tmp_path, [photo(6, (20, 50))], stored).run()
