"""Matrices are checked by where they take points, worked out by hand or by SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dalliance import fn, types
from tests.running import pictures, run

t = fn.transforms


def shift():
    return t.translation(offset=(10, 20))


@pytest.mark.parametrize(
    ("transform", "wanted"),
    [
        (shift, (13, 24)),
        (lambda: t.scale(scale=(2, 3)), (6, 12)),
        (lambda: t.scale(scale=2, center=(1, 1)), (5, 7)),
        (lambda: t.scale(scale=2, ndim=2), (6, 8)),
        (lambda: t.scale(shift(), scale=2), (26, 48)),
        (lambda: t.scale(shift(), scale=2, reverse_order=True), (16, 28)),
        (lambda: t.rotation(angle=90), (-4, 3)),
        (lambda: t.rotation(angle=180, center=(1, 1)), (-1, -2)),
        (lambda: t.shear(shear=(2, 0)), (11, 4)),
        (lambda: t.shear(angles=(0, 45), center=(1, 0)), (3, 6)),
        (lambda: t.crop(from_start=(2, 2), from_end=(4, 10), to_end=100), (50, 25)),
        (lambda: t.crop(to_start=(1, 1), to_end=0), (-2, -3)),
        (lambda: t.crop(to_start=(1, 1), to_end=0, absolute=True), (3, 4)),
        (lambda: t.combine(shift(), t.rotation(angle=90), shift()), (-14, 33)),
        (lambda: t.combine(shift(), t.rotation(angle=90), reverse_order=True), (6, 23)),
    ],
)
def test_where_a_point_goes(transform, wanted):
    matrix = run(transform)[0]
    assert (matrix.dtype, matrix.shape) == (np.float32, (2, 3))
    np.testing.assert_allclose(matrix @ (3, 4, 1), wanted, atol=1e-5)


def test_each_sample_rotates_about_its_own_axis():
    axes = list(np.random.default_rng(0).normal(size=(4, 3)))
    for matrix, axis in zip(run(lambda a: t.rotation(angle=50, axis=a), axes), axes, strict=True):
        wanted = Rotation.from_rotvec(50 * axis / np.linalg.norm(axis), degrees=True)
        np.testing.assert_allclose(matrix[:, :3], wanted.as_matrix(), atol=1e-6)


def test_coord_transform_and_coord_flip():
    rng = np.random.default_rng(0)
    points = [rng.random((count, 2), np.float32) for count in (70, 0, 1)]
    matrices = list(rng.random((3, 2, 3), np.float32))

    def graph(x, m):
        flipped = fn.coord_flip(x, layout="yx", center_x=2)
        return fn.coord_transform(x, MT=m), fn.coord_transform(x, M=3, T=(1, 2)), flipped

    for x, m, *found in zip(points, matrices, *run(graph, points, matrices), strict=True):
        wanted = x @ m[:, :2].T + m[:, 2], 3 * x + (1, 2), x * (1, -1) + (0, 4)
        np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_coord_transform_mixes_channels_and_saturates():
    samples = pictures()
    found = run(lambda x: fn.coord_transform(x, M=[1, 1, -1], dtype=types.UINT8), samples)
    np.testing.assert_equal(found, [(x @ [[1], [1], [-1]]).clip(0, 255) for x in samples])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: t.shear(), "either shear or angles"),
        (lambda: t.shear(shear=(1, 2, 3)), "2 or 6 values"),
        (lambda: t.shear(angles=(90, 0)), "not reach them"),
        (lambda: t.rotation(angle=1, axis=(0, 0, 0)), "must not be zero"),
        (lambda: t.rotation(angle=1, center=(1, 2, 3)), "center must have 2 values"),
        (lambda: t.crop(from_end=0), "must differ"),
        (lambda: t.translation(shift(), offset=(1, 2, 3)), "2-D transform cannot be combined"),
        (lambda: t.combine(shift(), np.eye(3)), "n rows and n . 1 columns"),
        (lambda: fn.coord_transform(np.ones((4, 3)), MT=shift()), "rows of 4 values"),
        (lambda: fn.coord_transform(np.ones((4, 3)), T=(1, 2)), "T must have 1 or 3"),
        (lambda: fn.coord_flip(np.ones((4, 2)), layout="xx"), "layout must name"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph)
