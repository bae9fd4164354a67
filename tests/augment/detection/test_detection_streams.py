"""What a seed gives is a format. The digests are golden: this code made them, and they stay."""

import hashlib

import pytest

from dalliance import fn
from tests.augment.detection.scenes import on_scenes, scene

GRAPHS = {
    "random_crop": lambda s: fn.random_crop(s, size=(9, 50), padding=1),
    "class_share": lambda s: fn.random_crop(
        [s[0], fn.as_mask(fn.as_image(s[3])[0])], size=9, max_class_share=0.8
    ),
    "paired_random_crop": lambda s: fn.paired_random_crop([s[0], s[0]], size=9),
    "mosaic": lambda s: fn.mosaic(s, s, s, s, size=(50, 60)),
    "copy_paste": lambda s: fn.copy_paste(s, fn.flip(s)),
}


def digest(name):
    transform, given = on_scenes(GRAPHS[name]), scene(1, 30, 41, 6)
    return hashlib.sha256(b"".join(transform(given)[0].tobytes() for _ in range(6))).hexdigest()[
        :16
    ]


GOLDEN = {
    "random_crop": "b984a36fc4a3cb6e",
    "class_share": "4d68874127691f07",
    "paired_random_crop": "e4a111f5faafe7c8",
    "mosaic": "c96451ea22c38de6",
    "copy_paste": "42c10cc378a68482",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_golden_results(name):
    assert digest(name) == GOLDEN[name]
