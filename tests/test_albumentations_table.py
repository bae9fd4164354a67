"""Runs both columns of the porting guide's table of Albumentations' transforms."""

import re

import numpy as np
import pytest

from dalliance import Transform, fn
from tests.running import ROOT

pytestmark = pytest.mark.peers

TABLE = (ROOT / "docs" / "porting.md").read_text("utf-8").partition("with `p=1`")[2]
ROWS = re.findall(r"^\| `(\w+)(\(.*\))` \| `(.*)` \|$", TABLE, re.M)
AMOUNTS = {
    "RandomBrightnessContrast": (0.1, -0.3, 0),
    "Solarize": (0.6, 0, 0),
    "CLAHE": (3, 0, 0),
    "GaussianBlur": (1.5, 0, 0),
    "MotionBlur": (30, 0.5, 0),
}
SIZES = {"RandomCrop": (96, 128), "PadIfNeeded": (101, 140)}


def test_every_row_is_read():
    assert len(ROWS) == TABLE.count("\n| `") > 20


@pytest.mark.parametrize(("name", "arguments", "ours"), ROWS, ids=[row[0] for row in ROWS])
def test_a_row_gives_one_picture(name, arguments, ours, monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    import albumentations
    import cv2

    coarse = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    picture = cv2.resize(coarse, (128, 96), interpolation=cv2.INTER_CUBIC)
    names = dict(
        zip("abcdef", np.repeat(AMOUNTS.get(name, (40, -30, 20)), 2).tolist(), strict=True)
    )
    names |= dict(zip("hw", SIZES.get(name, (45, 71)), strict=True))
    names |= {"n": 5, "np": np, "fn": fn, "between": lambda low, high: (low + high) / 2}
    theirs = eval(name + arguments, vars(albumentations) | names)
    wanted = theirs(image=picture, force_apply=True)["image"]
    found = Transform(eval(f"lambda x: {ours}", names))(picture)
    assert found.shape == wanted.shape
    assert abs(np.int32(found) - wanted).mean() < 1
