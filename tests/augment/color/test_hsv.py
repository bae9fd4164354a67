import colorsys

import numpy as np
import pytest

from dalliance import fn
from tests.augment.color.comparing import assert_close
from tests.running import pictures, run

GAINS = {"hue": -75, "saturation": 1.4, "value": 1.2, "hue_gain": 1.1}
SHIFTS = {"saturation_shift": -0.1, "value_shift": 0.05}


def adjusted(pixel):
    hue, saturation, value = colorsys.rgb_to_hsv(*pixel)
    limited = np.clip([1.4 * saturation - 0.1, 1.2 * value + 0.05], 0, 1)
    return colorsys.hsv_to_rgb((1.1 * hue - 75 / 360) % 1, *limited)


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.float32, 1)])
def test_gains_and_shifts_are_those_of_colorsys(dtype, white):
    (x,) = pictures(dtype, 4, sizes=[(9, 40)])
    x[0, :3] = np.array([0, white / 2, white])[:, None]
    wanted = np.dstack([white * np.apply_along_axis(adjusted, 2, x[..., :3] / white), x[..., 3]])
    found = run(lambda x: fn.adjust_hsv(x, **GAINS, **SHIFTS), [x])
    assert_close(found, [wanted], 0.501 if white > 1 else 1e-5)


def test_the_defaults_change_nothing_and_grey_stays_grey():
    data = pictures()
    assert_close(run(fn.adjust_hsv, data), data, 0)
    greys = [np.tile(np.uint8([0, 10, 200])[None, :, None], channels) for channels in (1, 3)]
    found = run(lambda x: fn.adjust_hsv(x, saturation_shift=0.5, value=2), greys)
    assert_close(found, [np.minimum(2.0 * x, 255) for x in greys], 0)
