"""Mosaics and copy-paste."""

import numpy as np
import pytest

from dalliance import Transform, fn
from tests.augment.detection.scenes import (
    assert_same,
    bounds,
    marked,
    on_scenes,
    scene,
    shifted,
    uniforms,
)
from tests.running import run

FOUR = [scene(0, 30, 41, 5), scene(1, 12, 20, 0), scene(2, 44, 17, 3), scene(3, 25, 50, 8)]


def test_a_mosaic_meets_at_the_drawn_point_and_drops_what_is_cut_off():
    mosaic, dropped = on_scenes(lambda *four: fn.mosaic(*four, size=(40, 56))), 0
    for position in range(5):
        y, x = ((0.25 + 0.5 * uniforms("mosaic#0/center#0", 2, position)) * (40, 56)).astype(int)
        canvas, rows = np.full((40, 56, 3), 114), []
        for quadrant, (image, _, labels, masks, points) in enumerate(FOUR):
            top, left = y - len(image) * (quadrant < 2), x - image.shape[1] * (quadrant % 2 == 0)
            layer = shifted(image.astype(np.int16), top, left, 40, 56, -1)
            canvas = np.where(layer < 0, canvas, layer)
            masks = shifted(masks.transpose(1, 2, 0), top, left, 40, 56, 0).transpose(2, 0, 1)
            points = points + np.float32([left, top, 0])
            points[..., 2] = ((points[..., :2] > 0) & (points[..., :2] < (56, 40))).all(axis=2)
            rows.append([each[masks.any(axis=(1, 2))] for each in (labels, masks, points)])
        labels, masks, points = map(np.concatenate, zip(*rows, strict=True))
        assert_same(mosaic.at(position)(*FOUR), [canvas, bounds(masks), labels, masks, points])
        dropped += 16 - len(labels)
    assert dropped


def test_a_mosaic_takes_empty_lists_relative_boxes_and_masks_and_cuts_boxes_at_their_picture():
    def graph(*four):
        samples = [
            [x, fn.as_mask(x, fill_value=9), *fn.as_boxes(*rows, format="ltrb", relative=True)]
            for x, *rows in four
        ]
        return fn.mosaic(*samples, size=(8, 16), center_range=(0.5, 0.5), fill_value=(5, 6))

    image = np.ones((2, 2, 4), np.uint8)
    empty, full = (image, [], []), (image, [[0.5, 0, 1.4, 1]], [7])
    pixels, mask, boxes, labels = Transform(graph, layouts=["CHW"] * 4)(empty, empty, full, empty)
    assert_same([boxes, labels], [[[0.375, 0.5, 0.5, 0.75]], [7]])
    assert labels.dtype.kind == "i"
    inner = np.pad(np.ones((4, 8), bool), [(2, 2), (4, 4)])
    assert_same([*pixels, *mask], [np.where(inner, 1, fill) for fill in (5, 6, 9, 9)])


def test_one_sample_takes_three_others_from_its_batch():
    def graph(image, boxes, labels):
        sample = [image, *fn.as_boxes(boxes, labels, format="ltrb", relative=True)]
        return fn.mosaic(sample, size=40)

    images = [np.full((3 + at, 4, 3), at, np.uint8) for at in range(6)]
    found = run(graph, images, [np.float32([[0, 0, 1, 1]])] * 6, np.arange(6)[:, None])
    for own, (image, boxes, labels) in enumerate(zip(*found, strict=True)):
        assert labels[0] == own and len(set(labels)) == 4
        assert_same([bounds(image[..., 0] == labels[:, None, None])], [np.rint(boxes * 40)])
    assert_same(np.sort(found[2], axis=0).T, [range(6)] * 4)


@pytest.mark.parametrize("max_overlap", [1, 0.3])
def test_copy_paste_covers_shrinks_and_drops(max_overlap):
    own, donor, counts = scene(5, 30, 41, 6), scene(6, 30, 41, 9), set()
    paste = on_scenes(lambda *two: fn.copy_paste(*two, probability=0.4, max_overlap=max_overlap))
    hidden = (donor[3][:, None] & own[3]).sum(axis=(2, 3)) / own[3].sum(axis=(1, 2))
    for position in range(8):
        chosen = uniforms("copy_paste#0/pick#0", 9, position) < 0.4
        chosen &= hidden.max(axis=1) <= max_overlap
        cover = donor[3][chosen].any(axis=0)
        rest = [*own[:3], own[3] * ~cover, own[4]]
        kept = rest[3].any(axis=(1, 2))
        rows = [np.concatenate([rest[at][kept], donor[at][chosen]]) for at in (2, 3, 4)]
        wanted = [np.where(cover[..., None], donor[0], own[0]), bounds(rows[1]), *rows]
        assert_same(paste.at(position)(own, donor), wanted)
        counts.add((kept.sum(), chosen.sum()))
    assert len(counts) > 1 and (min(counts)[0] < 6 or max_overlap < 1)


def test_copy_paste_takes_samples_without_objects():
    full, paste = scene(5, 30, 41, 6), on_scenes(lambda *two: fn.copy_paste(*two, probability=1))
    empty = [full[0], [], [], [], []]
    assert_same(paste(full, empty), full)
    assert_same(paste(empty, full), full)


def test_the_samples_numbers_of_masks_do_not_multiply_into_variants(monkeypatch):
    traced, mosaic = [], fn.mosaic.operator
    original = mosaic._stack
    monkeypatch.setattr(mosaic, "_stack", lambda *given: traced.append(1) or original(*given))
    both = on_scenes(lambda *four: fn.mosaic(*map(fn.flip, four), size=200))
    for counts in np.random.default_rng(0).integers(1, 3, (10, 4)):
        assert len(both(*(scene(0, 9, 12, count) for count in counts))[3]) == counts.sum()
    assert len(traced) == 1


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda a, b: fn.mosaic(a, b, size=9), "give four samples"),
        (lambda a, b: fn.mosaic(a, size=9), "pipeline"),
        (lambda a, b: fn.mosaic(*[a[:3]] * 4, size=9), "their masks must come too"),
        (lambda a, b: fn.mosaic(a, a, a, b, size=9, center_range=(0.7, 0.2)), r"\(low, high\)"),
        (
            lambda a, b: fn.mosaic(a, a, a, [b[0] * 1.0, *b[1:]], size=9),
            "item 0 must have one type",
        ),
        (lambda a, b: fn.mosaic(a, a, a, [a[0], *b[1:]], size=9), "does not fit the sample's"),
        (
            lambda a, b: fn.mosaic(
                a, a, a, [b[0], fn.convert_boxes(b[1], format="xywh"), *b[2:]], size=9
            ),
            "item 1 is ltrb boxes in pixel units in one sample, but xywh",
        ),
        (lambda a, b: fn.copy_paste(a, b), "one size, not 30x41 and 44x17"),
        (lambda a, b: fn.copy_paste(a[:3], a[:3]), "one stack of masks"),
    ],
)
def test_bad_input_is_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Transform(lambda a, b: graph(marked(*a), marked(*b)))(FOUR[0], FOUR[2])
