"""Quarter turns, letterboxes and random crops."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from dalliance import Transform, fn
from tests.augment.detection.scenes import assert_same, bounds, on_scenes, scene, shifted, uniforms
from tests.running import make, pictures, run


@pytest.mark.parametrize(
    ("dtype", "channels", "layout", "has_tiles"),
    [
        ("u1", 3, "HWC", True),
        ("u1", 2, "CHW", True),
        ("u2", 1, "HWC", True),
        ("u1", 5, "HWC", True),
        ("f4", 3, "HWC", True),
        ("f4", 5, "HWC", False),
    ],
)
def test_rot90_is_numpys(dtype, channels, layout, has_tiles):
    sizes = [(37, 53)] * 5 + [(1, 7), (70, 19), (131, 40)]
    data, turns = pictures(dtype, channels, sizes), [0, 1, 2, 3, -3, -1, 1, 3]
    order = (0, 1, 2) if layout == "HWC" else (2, 0, 1)
    given = [each.transpose(order) for each in data]
    pipe = make(lambda x, k: fn.rot90(x, k=k), given, turns, layout=[layout, None])
    (found,) = pipe.run()
    wanted = [np.rot90(each, k).transpose(order) for each, k in zip(data, turns, strict=True)]
    assert_same(map(found.at, range(8)), wanted)
    assert ("turn_tiles" in pipe.explain()) == has_tiles


@pytest.mark.parametrize("k", range(4))
def test_labels_turn_with_their_picture(k):
    given = scene(1, 20, 33, 4)
    image, boxes, labels, masks, points = on_scenes(lambda s: fn.rot90(s, k=k))(given)
    assert_same([masks, boxes, labels], [np.rot90(given[3], k, (1, 2)), bounds(masks), given[2]])
    before, after = (each[..., 1::-1].reshape(-1, 2).astype(int).T for each in (given[4], points))
    assert_same([image[*after], points[..., 2]], [given[0][*before], 1])


@pytest.mark.parametrize(
    ("options", "shape", "corner", "scale"),
    [
        ({"size": (45, 66)}, (45, 66), (2, 0), 2),
        ({"size": (40, 73), "paste_x": 1}, (40, 73), (0, 7), 2),
        ({"size": (45, 66), "scale_up": False}, (45, 66), (12, 16), 1),
        ({"size": 66, "align": 11}, (44, 66), (2, 0), 2),
    ],
)
def test_letterbox_gives_picture_and_labels_one_whole_offset(options, shape, corner, scale):
    given = scene(2, 20, 33, 4)
    image, boxes, _, masks, points = on_scenes(
        lambda s: fn.letterbox(s, fill_value=(1, 2, 3), **options)
    )(given)
    inner = fn.resize(given[0], size=(20 * scale, 33 * scale), layout="HWC")
    assert_same([image], [shifted(inner, *corner, *shape, (1, 2, 3))])
    assert_same([boxes, bounds(masks)], [given[1] * scale + corner[::-1] * 2] * 2)
    assert_same([points[..., :2]], [given[4][..., :2] * scale + corner[::-1]])


def test_every_offset_is_equally_likely_also_with_padding():
    ramp = np.arange(1, 16, dtype=np.uint8).reshape(3, 5, 1)
    found = fn.random_crop(np.stack([ramp] * 1500), size=(5, 3), seed=1, layout="NHWC")
    windows, counts = np.unique(found, axis=0, return_counts=True)
    wanted = [shifted(ramp, top, -left, 5, 3, 0) for top in range(3) for left in range(3)]
    assert_same(windows, np.unique(wanted, axis=0))
    assert stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize(("placement", "left"), [("start", 2), ("center", 3), ("random", None)])
def test_random_crop_draws_as_the_manual_says_and_moves_labels(placement, left):
    given, size = scene(3, 40, 20, 6), (15, 27)
    crop = on_scenes(
        lambda s: fn.random_crop(s, size=size, padding=2, placement=placement, fill_value=7)
    )
    for position in range(4):
        u = uniforms("random_crop#0", 2, position)
        corner = 2 - int(30 * u[0]), left or 5 - int(4 * u[1])
        image, boxes, labels, masks, points = crop.at(position)(given)
        whole = shifted(given[3].transpose(1, 2, 0), *corner, *size, 0).transpose(2, 0, 1)
        kept = whole.any(axis=(1, 2))
        wanted = shifted(given[0], *corner, *size, 7), bounds(whole[kept]), given[2][kept]
        assert_same([image, boxes, labels, masks], [*wanted, whole[kept]])
        assert_same([points[..., :2]], [given[4][kept, :, :2] + corner[::-1]])


@pytest.mark.parametrize(("dtype", "ignored"), [("u1", 255), ("i2", -1), ("i8", -100), ("f4", 255)])
def test_the_first_window_without_a_dominant_class_is_taken(dtype, ignored):
    rng, attempts = np.random.default_rng(0), set()
    blocks = rng.choice([0, 1, 2, ignored], (6, 5), p=[0.65, 0.1, 0.05, 0.2])
    mask = np.kron(blocks, np.ones((7, 11))).astype(dtype)
    options = {"size": (12, 19), "max_class_share": 0.7, "ignore_index": ignored, "num_attempts": 3}
    found = run(lambda x: fn.random_crop(fn.as_mask(x), **options), [mask] * 40)
    draws = run(
        lambda: fn.random.uniform(range=(0, 1), shape=8, name="random_crop#0"), batch_size=40
    )
    for ours, u in zip(found, draws, strict=True):
        windows = [
            mask[y : y + 12, x : x + 19] for y, x in (u.reshape(4, 2) * (31, 37)).astype(int)
        ]
        counts = [np.unique(each[each != ignored], return_counts=True)[1] for each in windows]
        taken = next(
            (at for at in range(3) if counts[at].max(initial=0) < 0.7 * sum(counts[at])), 3
        )
        np.testing.assert_array_equal(ours, windows[taken])
        attempts.add(taken)
    assert attempts == {0, 1, 2, 3}


def test_a_jpeg_is_decoded_only_in_the_window(monkeypatch):
    Image.fromarray(pictures(sizes=[(90, 120)])[0]).save(file := io.BytesIO(), "JPEG")
    regions, crop = [], fn.random_crop.operator
    original = crop.region_of_interest
    monkeypatch.setattr(
        crop, "region_of_interest", lambda *given: regions.append(original(*given)) or regions[-1]
    )
    files = [np.frombuffer(file.getvalue(), np.uint8)] * 6
    found = run(lambda x: fn.random_crop(fn.decoders.image(x), size=(100, 30)), files)
    assert regions and regions[0] is not None
    whole = [np.array(Image.open(file))] * 6
    assert_same(found, run(lambda x: fn.random_crop(x, size=(100, 30)), whole))


def test_a_window_with_very_many_classes_is_taken():
    ids = np.arange(90 * 90, dtype=np.int32).reshape(90, 90)
    found, first = (
        run(
            lambda x, share=share: fn.random_crop(fn.as_mask(x), size=70, max_class_share=share),
            [ids],
        )
        for share in (0.5, None)
    )
    assert_same(found, first)


@pytest.mark.parametrize(("scale", "spare"), [(None, 0), (3, 2)])
def test_a_paired_crop_keeps_the_resolutions_aligned(scale, spare):
    low = pictures()[0]
    high = np.pad(low.repeat(3, 0).repeat(3, 1), [(0, spare), (0, spare), (0, 0)])
    crop = Transform(lambda *pair: fn.paired_random_crop(pair, size=(8, 12), scale=scale), seed=1)
    top, left = (uniforms("paired_random_crop#0", 2) * (30, 42)).astype(int)
    wanted = low[top : top + 8, left : left + 12]
    assert_same(crop.at(0)(low, high), [wanted, wanted.repeat(3, 0).repeat(3, 1)])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda a, b: fn.rot90(a, k=0.5), "k must be a whole number"),
        (lambda a, b: fn.letterbox(a, size=(1, 2, 3)), "size must be one number or two"),
        (lambda a, b: fn.random_crop([a, b], size=4), "one size, not 37x53 and 64x41.*paired_"),
        (lambda a, b: fn.random_crop(a, size=4, max_class_share=0.7), "needs a mask"),
        (lambda a, b: fn.random_crop([a, fn.as_mask(b)], size=4), "does not fit its image"),
        (lambda a, b: fn.paired_random_crop([a, b], size=4), "64x41 is not a whole number of"),
        (lambda a, b: fn.paired_random_crop([a, b], size=4, scale=2), "is not 2 times"),
    ],
)
def test_bad_input_is_named(graph, message):
    with pytest.raises(ValueError, match=message):
        Transform(graph)(*pictures()[:2])
