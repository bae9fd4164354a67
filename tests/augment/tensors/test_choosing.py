"""`math.where`, `math.round` and indexing by a list, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import fn, math
from tests.running import make, pictures, run


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_round_takes_halves_to_the_even_number(dtype):
    values = [0, 1, -7, 2**23 + 1, 2**31 - 1]
    if dtype != np.int32:
        below_half = np.nextafter(dtype(0.5), dtype(0))
        values += [0.5, 1.5, 2.5, -0.5, -2.5, -0.2, below_half, 2**23 - 0.5, 2**52 + 1, -np.inf]
    values = np.array(values, dtype)
    (found,) = run(round, [values])
    assert found.tobytes() == np.round(values).tobytes()


def test_round_keeps_nan_and_refuses_digits():
    assert np.isnan(math.round(np.float32([[np.nan]]))).all()
    with pytest.raises(TypeError, match="whole numbers only"):
        make(lambda x: round(x, 2), [1.5])


@pytest.mark.parametrize(
    "function",
    [
        lambda where, x: where(x > 100, x, 0),
        lambda where, x: where(x > 100, x, 9),
        lambda where, x: where(x[..., :1] % 2, x[::-1], x),
        lambda where, x: where(x > 100, np.float32([np.nan, 1, 2]), x),
        lambda where, x: where(False, 3, x),
    ],
)
def test_where_chooses_as_numpy_does(function):
    samples = pictures()[:2]
    for found, x in zip(run(lambda x: function(math.where, x), samples), samples, strict=True):
        assert_array_equal(found, function(np.where, x), strict=True)


def test_where_widens_for_a_number_that_does_not_fit():
    found = math.where(np.array([[True, False]]), np.uint8([[200, 200]]), -1)
    assert_array_equal(found, np.int32([[200, -1]]), strict=True)


def test_where_takes_its_role_from_the_values():
    (image,) = pictures(channels=1, sizes=[(8, 8)])

    def graph(image, mask):
        mask = fn.as_mask(mask)
        results = math.where(image > 128, mask, 9), math.where(mask == 0, 0, image)
        return [fn.resize(each, size=(19, 19)) for each in results]

    mask = image % 2 * 200
    (as_mask,), (as_picture,) = run(graph, [image], [mask])
    assert set(np.unique(as_mask)) == {0, 9, 200}
    assert not set(np.unique(as_picture)) <= {0, *np.unique(image)}


@pytest.mark.parametrize(
    ("index", "layout"),
    [
        (np.s_[..., [2, 1, 0]], "HWC"),
        (np.s_[..., [0, 1, 2, -1, 0, 1]], "HWC"),
        (np.s_[np.array([-1, 3, 3])], "HWC"),
        (np.s_[::-2, range(0, 9, 4)], "HWC"),
        (np.s_[:, 3, [1, 2]], "HC"),
        (np.s_[3, :, [1, 2]], "CW"),
        (np.s_[:, []], "HWC"),
    ],
)
def test_a_list_indexes_as_in_numpy(index, layout):
    samples = pictures()[:3]
    (found,) = make(lambda x: x[index], samples).run()
    assert found.layout() == layout
    for at, x in enumerate(samples):
        assert_array_equal(found.at(at), x[index], strict=True)


@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        (np.s_[..., [0, 3]], IndexError, "index 3 is out of range for axis 2"),
        (np.s_[..., [0, -4]], IndexError, "index -4 is out of range for axis 2"),
        (np.s_[[2**70]], IndexError, "out of range for axis 0"),
        (np.s_[[0], [0]], ValueError, "only one list"),
        (np.s_[[True, False]], TypeError, "must hold integers, not True"),
        (np.s_[np.zeros((2, 2), int)], TypeError, "must hold integers"),
    ],
)
def test_bad_lists_are_refused(index, error, message):
    with pytest.raises(error, match=message):
        run(lambda x: x[index], pictures()[:1])
