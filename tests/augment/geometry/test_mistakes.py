"""Lists that are likely mistakes get one warning, and their correct neighbours none."""

import numpy as np
import pytest
from PIL import Image

from dalliance import fn, types
from tests.augment.decoding.files import as_arrays, saved, scene
from tests.running import make, pictures, run, warnings_of

PHOTOS, LABELS = pictures(), [(x > 128) * np.uint8(20) for x in pictures(channels=1)]


@pytest.mark.parametrize(
    ("graph", "count"),
    [
        (lambda x, m: fn.resize([x, m], size=30), 1),
        (lambda x, m: fn.rotate([m, x], angle=30), 1),
        (lambda x, m: fn.crop_mirror_normalize([x, m], mean=128), 1),
        (lambda x, m: fn.resize([x, fn.as_mask(m)], size=30), 0),
        (lambda x, m: fn.resize(fn.flip([x, fn.as_image(m)]), size=30), 0),
        (lambda x, m: fn.resize([x, m], size=30, interp_type=types.INTERP_NN), 0),
        (lambda x, m: fn.resize([m, m], size=30), 0),
        (lambda x, m: fn.crop([x, m], crop=9), 0),
    ],
)
def test_an_unmarked_mask_beside_a_photograph(graph, count):
    assert ["as_mask" in each for each in warnings_of(graph, PHOTOS, LABELS)] == [True] * count


@pytest.mark.parametrize(
    ("operator", "count"),
    [
        (lambda s: fn.crop(s, crop=8), 1),
        (lambda s: fn.crop_mirror_normalize(s, crop=8), 1),
        (lambda s: fn.random_resized_crop(s, size=8), 1),
        (lambda s: fn.slice(s, start=[2, 2], shape=[8, 8]), 1),
        (lambda s: fn.warp_affine(s, [1, 0, 0, 0, 1, 0], size=(8, 8)), 1),
        (lambda s: fn.slice(s, rel_start=0.25, rel_shape=0.5), 0),
        (lambda s: fn.resize_crop_mirror(s, resize_shorter=10, crop=8), 0),
        (lambda s: fn.resize(s, size=8), 0),
        (fn.flip, 0),
    ],
)
def test_pictures_of_different_sizes_under_one_crop(operator, count):
    small, large = (pictures(sizes=[size] * 6) for size in ((20, 40), (60, 120)))
    found = warnings_of(lambda *x: operator(list(x)), small, large)
    assert ["different regions" in each for each in found] == [True] * count
    assert not warnings_of(lambda *x: operator(list(x)), large, large)


def decoded(decoder, relative):
    def graph(file, boxes):
        boxes = fn.as_boxes(boxes, format="ltrb", relative=relative)
        return fn.resize([fn.brightness(decoder(file)), boxes], size=20)

    return graph


def as_ssd(file, boxes):
    anchor, shape, boxes = fn.random_bbox_crop(boxes, scaling=(0.5, 1))
    return fn.flip([fn.decoders.image_slice(file, anchor, shape), boxes])


def rescaled_by_hand(file, boxes):
    image = fn.decoders.image(file, reduce_to=20)
    scale = image.shape()[0] / fn.peek_image_shape(file)[0]
    return fn.flip([image, fn.as_boxes(boxes * scale, format="ltrb", relative=False)])


@pytest.mark.parametrize(
    ("graph", "count"),
    [
        (decoded(lambda x: fn.decoders.image(x, reduce_to=20), False), 1),
        (decoded(fn.decoders.image_random_crop, True), 1),
        (decoded(lambda x: fn.decoders.image_crop(x, crop=30), False), 1),
        (decoded(lambda x: fn.decoders.image_slice(x, start=[4, 4], shape=[9, 9]), True), 1),
        (decoded(lambda x: fn.decoders.image(x, reduce_to=20), True), 0),
        (decoded(fn.decoders.image, False), 0),
        (decoded(lambda x: fn.as_image(fn.decoders.image_crop(x, crop=30)), False), 0),
        (as_ssd, 0),
        (rescaled_by_hand, 0),
    ],
)
def test_boxes_that_a_decoder_leaves_behind(graph, count):
    inputs = as_arrays([saved(scene(80, 80))]), [np.float32([[0, 0, 1, 1]])]
    if count:
        with pytest.raises(ValueError, match="have not followed"):
            warnings_of(graph, *inputs)
    else:
        assert not warnings_of(graph, *inputs)


def test_a_mask_with_a_channel_for_each_box():
    def graph(image, mask, boxes):
        boxes = fn.as_boxes(boxes, format="ltrb", relative=False)
        return fn.flip([image, fn.as_mask(mask), boxes])

    boxes = np.float32([[0, 0, 5, 5], [90, 0, 99, 5], [1, 1, 5, 5]])
    (found,) = warnings_of(graph, PHOTOS[:1], PHOTOS[:1], [boxes])
    assert "instances=True" in found
    assert not warnings_of(graph, PHOTOS[:1], LABELS[:1], [boxes])


def resized_labels(mask, **options):
    return run(
        lambda: fn.resize(list(fn.readers.dataset([(PHOTOS[0], mask)] * 4, **options)), size=70)
    )[1][0]


def test_a_palette_picture_is_a_mask_unless_it_is_converted():
    mask = Image.fromarray(LABELS[0][..., 0]).convert("P")
    assert set(np.unique(resized_labels(mask))) == {0, 20}
    (colours,) = make(lambda: fn.readers.dataset([mask] * 4, mode="RGB")).run()
    assert colours.role is None


@pytest.mark.peers
@pytest.mark.parametrize("shape", [(37, 53), (1, 37, 53), (37, 53, 1)])
def test_a_torchvision_mask_is_a_mask(shape):
    from torchvision import tv_tensors

    found = resized_labels(tv_tensors.Mask(LABELS[0].reshape(shape)))
    assert set(np.unique(found)) == {0, 20} and found.size == 70 * 70
