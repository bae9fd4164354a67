import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy import stats

from dalliance import fn, types
from dalliance.augment.recipes.operations import NAMES
from dalliance.auto_aug.rand_augment import rand_augment
from dalliance.auto_aug.trivial_augment import trivial_augment_wide
from tests.augment.color.comparing import assert_close, dull_pictures, replays, through_pillow
from tests.running import make, pictures, run

GEOMETRIC = NAMES[:5]


def affine(picture, *matrix):
    return picture.transform(picture.size, Image.Transform.AFFINE, matrix)


PILLOW = {
    "shear_x": lambda x, slope: affine(x, 1, slope, 0, 0, 1, 0),
    "shear_y": lambda x, slope: affine(x, 1, 0, 0, slope, 1, 0),
    "translate_x": lambda x, shift: affine(x, 1, 0, -shift, 0, 1, 0),
    "translate_y": lambda x, shift: affine(x, 1, 0, 0, 0, 1, -shift),
    "rotate": lambda x, angle: x.rotate(angle),
    "identity": lambda x, _: x,
    "brightness": lambda x, factor: ImageEnhance.Brightness(x).enhance(factor),
    "color": lambda x, factor: ImageEnhance.Color(x).enhance(factor),
    "contrast": lambda x, factor: ImageEnhance.Contrast(x).enhance(factor),
    "sharpness": lambda x, factor: ImageEnhance.Sharpness(x).enhance(factor),
    "posterize": lambda x, bits: ImageOps.posterize(x, int(bits)),
    "solarize": ImageOps.solarize,
    "auto_contrast": lambda x, _: ImageOps.autocontrast(x),
    "equalize": lambda x, _: ImageOps.equalize(x),
}


def but(*names):
    return [name for name in NAMES if name not in names]


def assert_as_pillow(sample, found, drawn):
    for name, amount in zip(drawn["operations"], drawn["amounts"], strict=True):
        sample = through_pillow(lambda x: PILLOW[name](x, amount), sample)  # noqa: B023
    wrong = np.abs(found.astype(int) - sample) > 1
    # Pillow finds nearest pixels in fixed point, so some near ties go the other way.
    rounds = {"shear_x", "shear_y", "rotate"} & set(drawn["operations"])
    assert wrong.mean() <= (0.01 if rounds else 0), drawn


@pytest.mark.parametrize("channels", [1, 3])
def test_every_operation_agrees_with_pillow_in_one_ragged_batch(channels):
    samples, seen = dull_pictures(channels) * 14, set()
    results = replays(lambda x: fn.rand_augment(x, 1, 17.3), samples)
    for sample, ((found,), drawn) in zip(samples, results, strict=True):
        assert_as_pillow(sample, found, drawn)
        seen.update(drawn["operations"])
    assert seen == set(PILLOW)


def test_rounds_follow_one_another():
    exact = but("translate_x", "translate_y", "posterize", "solarize", "equalize", "identity")
    samples = dull_pictures() * 3
    results = replays(lambda x: fn.rand_augment(x, 4, 12, excluded=exact), samples)
    for sample, ((found,), drawn) in zip(samples, results, strict=True):
        assert_as_pillow(sample, found, drawn)


@pytest.mark.parametrize(
    ("policy", "name", "amounts"),
    [
        (lambda x, **k: fn.rand_augment(x, 1, 15, **k), "rotate", {15, -15}),
        (lambda x, **k: fn.rand_augment(x, 1, 30, **k), "translate_x", {24, -24}),
        (lambda x, **k: fn.rand_augment(x, 1, 10, **k), "color", {0.7, 1.3}),
        (lambda x, **k: fn.rand_augment(x, 1, 9, **k), "posterize", {7}),
        (lambda x, **k: fn.rand_augment(x, 1, 6, **k), "solarize", {204}),
        (lambda x, **k: fn.trivial_augment(x, num_magnitude_bins=3, **k), "posterize", {8, 5, 2}),
        (lambda x, **k: fn.trivial_augment(x, strength=0, **k), "rotate", {0}),
        (lambda x, **k: rand_augment(x, 1, 15, **k), "translate_y", {50, -50}),
        (lambda x, **k: rand_augment(x, 1, 0, monotonic_mag=False, **k), "contrast", {0.1}),
        (lambda x, **k: trivial_augment_wide(x, 2, (37, 53), **k), "translate_y", {0, 37, -37}),
    ],
)
def test_magnitudes_have_the_published_ranges(policy, name, amounts):
    results = replays(lambda x: policy(x, excluded=but(name)), pictures()[:1] * 30)
    assert {round(float(drawn["amounts"][0]), 6) for _, drawn in results} == amounts


def test_operations_and_signs_are_equally_likely_and_independent():
    dot = np.zeros((3, 3, 1), np.uint8)
    dot[1, 1] = 255
    shifts = but("translate_x", "translate_y", "identity")
    found = run(lambda x: fn.rand_augment(x, 1, 30, excluded=shifts), [dot] * 3000)
    counts = np.sum(found, axis=0).ravel()[[1, 3, 5, 7, 4]] / 255
    assert stats.chisquare(counts, [500, 500, 500, 500, 1000]).pvalue > 1e-3


def test_the_magnitude_follows_a_schedule():
    pipe = make(
        lambda x: fn.rand_augment(x, 1, 15 * fn.epoch(), excluded=but("posterize")), pictures()
    )
    for mask in 0xFF, 0xFC, 0xF0:
        ((batch,),) = pipe
        assert_close([batch.at(0)], [pictures()[0] & mask], 0)
    with pytest.raises(ValueError, match=r"m must be at most .* 30, not 45"):
        pipe.run()


def test_masks_and_boxes_move_with_the_image():
    mask = np.zeros((60, 80, 1), np.uint8)
    mask[24:36, 30:50] = 200
    box = np.array([[30, 24, 50, 36]], np.float32)

    def graph(image, mask, boxes):
        group = [image, fn.as_mask(mask), fn.as_boxes(boxes, format="ltrb", relative=False)]
        return fn.rand_augment(group, 2, 8, excluded=but(*GEOMETRIC, "brightness"))

    results = run(graph, [mask.repeat(3, axis=2)] * 20, [mask] * 20, [box] * 20)
    for image, moved, boxes in zip(*results, strict=True):
        np.testing.assert_array_equal(moved, (image[..., :1] > 0) * 200)
        rows, columns, _ = moved.nonzero()
        extremes = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        np.testing.assert_allclose(boxes[0], extremes, atol=1.5)


@pytest.mark.parametrize(("fill", "corner"), [((1, 2, 3), [1, 2, 3]), (None, [9, 9, 9])])
def test_fill(fill, corner):
    options = {"excluded": but("rotate"), "interp_type": types.INTERP_LINEAR, "fill_value": fill}
    (found,) = run(lambda x: fn.rand_augment(x, 1, 30, **options), [np.full((20, 20, 3), 9, "u1")])
    assert found[0, 0].tolist() == corner


def test_no_rounds_change_nothing():
    assert_close(run(lambda x: fn.rand_augment(x, 0), pictures()), pictures(), 0)


@pytest.mark.parametrize(
    ("graph", "samples", "message"),
    [
        (fn.rand_augment, pictures(np.float32), "must be uint8, not float32"),
        (fn.trivial_augment, pictures(channels=4), "1 or 3 channels, not 4"),
        (fn.rand_augment, pictures(sizes=[(0, 4)]), "sides must be from 1"),
        (lambda x: fn.rand_augment(x, m=31), pictures(), "m must be at most"),
        (lambda x: fn.rand_augment(x, excluded=["blur"]), pictures(), "excluded names 'blur'"),
        (lambda x: fn.rand_augment(x, excluded=NAMES), pictures(), "at least one operation"),
        (lambda x: rand_augment(x, 2, 9, max_translate_rel=0.1), pictures(), "with shape"),
    ],
)
def test_bad_input_is_refused_by_name(graph, samples, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, samples)
