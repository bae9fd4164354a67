"""Calls on arrays: marked lists, bare pictures, and plans that are kept between calls."""

import numpy as np
import pytest

from dalliance import Pipeline, fn
from dalliance.pipeline.execution import direct, worker

PICTURE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
MASK = (np.arange(48 * 64).reshape(48, 64) % 251).astype(np.uint8)
BOXES = np.array([[8, 8, 40, 32]], np.float32)


def test_a_marked_list_takes_one_window_as_in_a_pipeline():
    def crop(picture, mask, boxes, **settings):
        boxes = fn.as_boxes(boxes, format="ltrb", relative=False)
        sample = [picture, fn.as_mask(mask), boxes]
        return fn.random_resized_crop(sample, size=40, seed=1, **settings)

    with Pipeline(1, seed=5) as pipe:
        picture = fn.external_source(lambda: [PICTURE], layout="HWC")
        others = fn.external_source(lambda: ([MASK], [BOXES]), num_outputs=2)
        pipe.set_outputs(*crop(picture, *others))
    found = crop(PICTURE, MASK, BOXES, layout="HWC")
    assert [each.shape for each in found] == [(40, 40, 3), (40, 40), (1, 4)]
    for ours, batch in zip(found, pipe.run(), strict=True):
        np.testing.assert_array_equal(ours, batch.at(0))


def test_marked_arrays_are_one_sample():
    with pytest.raises(ValueError, match="belong to one sample"):
        fn.flip([PICTURE[None], fn.as_mask(MASK)], layout="NHWC")


@pytest.mark.parametrize(
    "choose",
    [
        lambda x, **how: fn.random_apply(x, fn.invert, 0.5, **how),
        lambda x, **how: fn.one_of(x, [None, fn.invert], **how),
    ],
)
def test_the_rows_of_a_bare_picture_are_not_taken_for_samples(choose):
    with pytest.raises(ValueError, match='give layout="HWC" if it is one picture'):
        choose(PICTURE)
    assert choose(PICTURE, layout="HWC").tobytes() in (PICTURE.tobytes(), (~PICTURE).tobytes())
    kept = (choose(PICTURE, batch_size=48, seed=1) == PICTURE).all(axis=(1, 2))
    assert 0 < kept.sum() < 48


def test_a_call_in_a_loop_is_traced_once_and_follows_its_seed(monkeypatch):
    def noisy(seed):
        return fn.noise.gaussian(PICTURE, stddev=9, layout="HWC", seed=seed)

    fresh = []
    for seed in range(3):
        monkeypatch.setattr(direct, "_recent", direct.RecentCalls())
        fresh.append(noisy(seed))
    monkeypatch.setattr(worker, "trace", None)
    assert len({each.tobytes() for each in fresh}) == 3
    np.testing.assert_array_equal([noisy(seed) for seed in range(3)], fresh)


def test_a_kept_plan_never_serves_other_arguments_or_types():
    shift = np.zeros(3, np.float32)
    for value, dtype in (1, np.uint8), (2, np.uint8), (2, np.float32), (1, np.uint8):
        shift[:] = value
        x = PICTURE[: 10 * value].astype(dtype)
        found = fn.crop_mirror_normalize(x, mean=shift, output_layout="HWC", layout="HWC")
        np.testing.assert_array_equal(found, x.astype(np.float32) - value)
