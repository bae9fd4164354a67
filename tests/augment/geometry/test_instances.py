"""Boxes that drop out take their labels and their masks with them."""

import numpy as np
import pytest

from dalliance import Pipeline, fn
from tests.running import run

pytestmark = pytest.mark.filterwarnings("error")
IMAGE = np.zeros((20, 50, 3), np.uint8)
# The second is outside on the right, and the fourth above.
BOXES = np.float32(
    [[2, 2, 10, 12], [60, 10, 80, 20], [20, 6, 30, 14], [5, -9, 9, -1], [42, 4, 48, 16]]
)
OPERATORS = {
    "resize": lambda s: fn.resize(s, size=(40, 100)),
    "flip": fn.flip,
    "pad": lambda s: fn.pad(s, axis_names="HW", shape=100),
    "paste": lambda s: fn.paste(s, ratio=4, fill_value=0),
    "rotate": lambda s: fn.rotate(s, angle=90),
    "transpose": lambda s: fn.transpose(s, perm=(1, 0, 2), transpose_layout=False),
    "channels first": lambda s: fn.transpose(s, perm=(2, 0, 1)),
    "normalize": lambda s: fn.crop_mirror_normalize(s, mirror=1, output_layout="HWC"),
    "padding crop": lambda s: fn.crop(s, crop=(60, 120), out_of_bounds_policy="pad"),
    "warp": lambda s: fn.warp_affine(s, [1, 0, 0, 0, 1, -10], size=(40, 90), fill_value=0),
    "rand_augment": lambda s: fn.rand_augment(s, 2, 0),
    "crop": lambda s: fn.crop(s, crop=(20, 20)),
    "slice": lambda s: fn.slice(s, start=[15, 0], shape=[20, 20]),
    "resize_crop_mirror": lambda s: fn.resize_crop_mirror(s, size=(40, 100), crop=40, mirror=1),
}
CROPS = "crop", "slice", "resize_crop_mirror"


def stack(boxes):
    masks = np.zeros((len(boxes), 20, 50), np.uint8)
    for at, (left, top, right, bottom) in enumerate(boxes.clip(0).astype(int)):
        masks[at, top:bottom, left:right] = at + 1
    return masks


def marked(image, boxes, labels, masks):
    return [image, *fn.as_boxes(boxes, labels, fn.as_mask(masks), format="ltrb", relative=False)]


def batch(*samples):
    return [
        [IMAGE] * len(samples),
        list(samples),
        [np.arange(len(each)) + 1 for each in samples],
        list(map(stack, samples)),
    ]


@pytest.mark.parametrize("name", OPERATORS)
def test_each_box_that_remains_bounds_its_own_mask(name):
    inputs = batch(BOXES, BOXES[:0], BOXES[1:2], BOXES[2:3])
    _, boxes, labels, masks = run(lambda *x: OPERATORS[name](marked(*x)), *inputs)
    assert [each.tolist() for each in labels] == [[3] if name in CROPS else [1, 3, 5], [], [], [1]]
    assert [each.shape for each in masks] == [(len(each), *masks[0].shape[1:]) for each in labels]
    for at in 0, 3:
        for box, label, mask in zip(boxes[at], labels[at], masks[at], strict=True):
            y, x = np.nonzero(mask)
            assert set(mask[y, x]) == {label}
            np.testing.assert_allclose(box, [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=0.01)


def test_a_stack_may_be_marked_on_its_own_and_come_before_the_boxes():
    def graph(image, boxes, _, masks):
        boxes = fn.as_boxes(boxes, format="ltrb", relative=False)
        return fn.crop([image, fn.as_mask(masks, instances=True), boxes], crop=20)[1]

    np.testing.assert_array_equal(run(graph, *batch(BOXES))[0], stack(BOXES)[2:3, :, 15:35])


def test_random_bbox_crop_drops_masks():
    def graph(_, boxes, labels, masks):
        given = fn.as_boxes(boxes, labels, fn.as_mask(masks), format="ltrb", relative=True)
        *_, labels, masks = fn.random_bbox_crop(*given, scaling=(0.3, 0.4), allow_no_crop=False)
        return labels, fn.resize(masks, size=(40, 100))

    inputs = batch(BOXES[::2])
    inputs[1] = [BOXES[::2] / np.float32([50, 20, 50, 20])]
    (labels,), (masks,) = run(graph, *inputs)
    assert 0 < len(labels) < 3
    assert masks.max(axis=(1, 2)).tolist() == labels.tolist()


def test_masks_that_would_be_left_behind_are_an_error():
    with pytest.raises(ValueError, match="their masks must come too"):
        run(lambda *x: fn.crop(marked(*x)[:3], crop=20), *batch(BOXES))

    def as_labels(image, *others):
        return fn.flip([image, *fn.as_boxes(*others, format="ltrb", relative=False)])

    with pytest.raises(ValueError, match="would not move"):
        run(as_labels, *batch(BOXES))


def test_a_box_whose_labels_are_absent_is_kept_with_a_warning():
    with pytest.warns(UserWarning, match="was kept"):
        assert len(run(lambda *x: fn.flip(marked(*x)[:2])[1], *batch(BOXES))[0]) == 5


ITEMS = [
    (IMAGE, [], [], []),
    (IMAGE, [[2, 2, 10, 12]], [1], stack(BOXES[:1])),
    (IMAGE, np.array([]), np.array([]), np.zeros((0, 20, 50))),
    (IMAGE, [[2.5, 2, 10, 12]], [2], stack(BOXES[:1])),
]
SOURCES = {
    "dataset": lambda: fn.readers.dataset(ITEMS),
    "samples": lambda: fn.external_source(ITEMS, num_outputs=4, batch=False),
    "batches": lambda: fn.external_source([list(map(list, zip(*ITEMS, strict=True)))], 4),
}


def epoch(graph, batch_size=4):
    with Pipeline(batch_size=batch_size, num_threads=2, seed=1) as pipe:
        pipe.set_outputs(*graph())
    return list(pipe)


@pytest.mark.parametrize("source", SOURCES)
def test_lists_and_empty_samples_take_the_type_of_the_others(source):
    ((_, boxes, labels, masks),) = epoch(SOURCES[source])
    assert boxes.shape() == [(0, 4), (1, 4)] * 2 and masks.shape() == [(0, 20, 50), (1, 20, 50)] * 2
    assert (boxes.dtype, labels.dtype, masks.dtype) == (np.float64, np.int64, np.uint8)
    assert boxes.at(3)[0, 0] == 2.5


def test_a_data_set_has_one_type_in_all_batches():
    found = {(b.dtype, len(b.shape()[0])) for _, b, *_ in epoch(SOURCES["dataset"], 1)}
    assert found == {(np.dtype(float), 2)}


@pytest.mark.parametrize("source", ["dataset", "samples"])
@pytest.mark.parametrize("name", OPERATORS)
def test_a_picture_without_objects_passes_every_operator(name, source):
    batches = epoch(lambda: OPERATORS[name](marked(*SOURCES[source]())), 1)
    _, boxes, labels, masks = batches[0]
    assert (boxes.shape(), labels.shape(), labels.dtype) == ([(0, 4)], [(0,)], np.int64)
    assert masks.shape() == [(0, *batches[1][3].shape()[0][1:])]


def test_no_boxes_pass_the_operators_that_take_boxes_alone():
    def graph(boxes):
        *_, boxes = fn.random_bbox_crop(fn.bbox_paste(fn.bb_flip(boxes), ratio=2))
        return fn.coord_flip(fn.reshape(fn.random.shuffle(boxes), [-1, 2]))

    assert run(graph, [[]])[0].shape == (0, 2)


def test_a_function_may_return_an_empty_list():
    def graph(boxes):
        return fn.python_function(boxes, function=lambda rows: [r for r in rows if r[0] > 50])

    found = run(graph, [BOXES[:1], BOXES])
    assert [(each.shape, each.dtype) for each in found] == [((0, 4), "f4"), ((1, 4), "f4")]
