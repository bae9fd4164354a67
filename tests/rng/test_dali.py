"""Shapes, dtypes, layouts and default parameters beside real DALI's."""

import numpy as np
import pytest
from scipy import stats

import dalliance
from tests.rng import fit

pytestmark = pytest.mark.peers

MANY = (100, 100)
PICTURE = np.random.default_rng(0).integers(0, 256, (200, 250, 3), np.uint8)


def picture(types, dtype=np.uint8):
    return types.Constant(PICTURE.astype(dtype), layout="HWC")


def added(name, dtype, **arguments):
    return lambda fn, types: getattr(fn.noise, name)(picture(types, dtype), **arguments)


GRAPHS = {
    "uniform": lambda fn, _: fn.random.uniform(shape=MANY),
    "uniform scalar": lambda fn, _: fn.random.uniform(),
    "uniform shape=1": lambda fn, _: fn.random.uniform(shape=1),
    "uniform values": lambda fn, _: fn.random.uniform(values=[1, 5, 6], shape=MANY),
    "uniform float64": lambda fn, types: fn.random.uniform(dtype=types.FLOAT64, shape=MANY),
    "normal like": lambda fn, types: fn.random.normal(picture(types)),
    "normal int8": lambda fn, types: fn.random.normal(stddev=90, dtype=types.INT8, shape=MANY),
    "coin_flip": lambda fn, _: fn.random.coin_flip(shape=MANY),
    "coin_flip bool": lambda fn, types: fn.random.coin_flip(dtype=types.BOOL),
    "beta": lambda fn, _: fn.random.beta(shape=MANY),
    "beta skewed": lambda fn, _: fn.random.beta(alpha=0.5, beta=3, shape=MANY),
    "choice of a range": lambda fn, _: fn.random.choice(9, shape=MANY),
    "choice of floats": lambda fn, _: fn.random.choice([0.5, 2.0], p=[0.9, 0.1], shape=MANY),
    "choice like": lambda fn, types: fn.random.choice(np.uint8(4), picture(types)),
    "choice of a row": lambda fn, types: fn.random.choice(picture(types)[:2, :2]),
    "choice of rows": lambda fn, types: fn.random.choice(picture(types)[:2, :2], shape=5),
    "batch_permutation": lambda fn, _: fn.batch_permutation(),
    "permute_batch": lambda fn, types: fn.permute_batch(picture(types), indices=[1, 1, 0, 2]),
    **{
        f"{name} {np.dtype(dtype)}": added(name, dtype)
        for name in ("gaussian", "salt_and_pepper", "shot")
        for dtype in (np.uint8, np.int16, np.float32)
    },
    "salt for each channel": added("salt_and_pepper", np.uint8, per_channel=True, prob=0.5),
}


def output(library, graph):
    with library.Pipeline(batch_size=4, num_threads=1, device_id=None, seed=1) as pipe:
        pipe.set_outputs(graph(library.fn, library.types))
    (batch,) = pipe.run()
    return batch.layout(), np.array(batch.as_array())


@pytest.mark.parametrize("name", GRAPHS)
def test_as_in_dali(name):
    from nvidia import dali

    (layout, ours), (their_layout, theirs) = (
        output(each, GRAPHS[name]) for each in (dalliance, dali)
    )
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    # Ours takes a shape-like input's layout too, so that parameters can run along its channels.
    assert (layout, their_layout) == (("HWC", "") if name == "normal like" else (layout, layout))
    if ours.size < 1000:
        return
    if their_layout:  # compare the noise, and how often it is the same in a pixel's channels
        ours, theirs = (each.astype(np.float64) - PICTURE for each in (ours, theirs))
        whole = [(each != 0).all(axis=-1).mean() for each in (ours, theirs)]
        assert whole[0] == pytest.approx(whole[1], abs=0.01)
        ours, theirs = ours[..., 0], theirs[..., 0]
    assert stats.ks_2samp(ours.ravel(), theirs.ravel()).pvalue > fit.LEVEL
    assert ours.std() == pytest.approx(theirs.std(), rel=0.05)
