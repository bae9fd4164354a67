"""Operators as users write them."""

import inspect
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import stats

from dalliance import fn
from dalliance.rng import Arg, RNGBase, arg, as_function, exponential, gamma, where
from dalliance.rng.math import clamp
from tests.rng import fit
from tests.rng.reference import Draws, key
from tests.running import ROOT, make, pictures, run


class Laplace(RNGBase):
    """Add noise with heavy tails."""

    scale: Arg = arg(1.0, min=0)
    signed: bool = True

    def generate(self, rng, x):
        size = self.scale * exponential(rng)
        return where(rng.bernoulli(0.5), size, -size) if self.signed else size

    def apply(self, x, noise):
        return x + noise


laplace = as_function(Laplace)
ZEROS = np.zeros((2, 2**16), np.float32)


def generator(generate, **arguments):
    operator = type("Own", (RNGBase,), {"generate": generate})
    return as_function(operator)(**{"shape": 2**16, "batch_size": 2, "seed": 0} | arguments)


def test_it_has_a_signature_help_and_checks():
    names = "x noise return_noise scale signed seed name device batch_size layout"
    assert set(inspect.signature(laplace).parameters) == set(names.split())
    assert laplace.__doc__ == "Add noise with heavy tails."
    with pytest.raises(
        ValueError, match=r"Laplace \(.*test_custom.py:\d+\): scale must be at least"
    ):
        laplace(ZEROS, scale=-1)
    with pytest.raises(TypeError, match="did you mean scale"):
        laplace(ZEROS, scales=1)


def test_fields_choose_the_distribution():
    fit.assert_fits(laplace(ZEROS, scale=3, seed=0), stats.laplace(0, 3))
    fit.assert_fits(laplace(ZEROS, signed=False, seed=0), stats.expon())


def test_it_is_fused_and_reproducible():
    def graph(x):
        return fn.dropout(laplace(x, scale=fn.random.uniform(range=(1, 30))), 0.1)

    pipe = make(graph, pictures(), batch_size=2, num_threads=2)
    fused = [batch.at(at) for (batch,) in pipe for at in range(len(batch))]
    assert "Laplace + dropout" in str(pipe.explain())
    np.testing.assert_equal(fused, run(graph, pictures(), fuse=False))


def test_its_name_keys_its_stream():
    class Named(RNGBase, kind="mine"):
        def generate(self, rng):
            return rng.uniform()

    (draws,) = run(lambda: as_function(Named)(shape=9), batch_size=1, seed=2)
    assert_array_equal(draws, Draws(key(2, 0, "mine#0"), 0, range(9)).uniform())


def test_tables_and_shared_draws():
    class Stripes(RNGBase):
        levels: Arg = arg(table=True)

        def generate(self, rng):
            index = rng.shared(1).integer(self.levels.size)
            return self.levels[clamp(index, 0, self.levels.size - 1)] + rng.at(0).uniform()

    (rows,) = as_function(Stripes)(levels=[10, 20], shape=(40, 7), batch_size=1, seed=0)
    assert (rows == rows[:, :1]).all()
    assert np.diff(np.unique(rows)) == pytest.approx([10])


def test_values_derived_in_validate_are_never_stale():
    class Doubled(RNGBase):
        level: Arg = 0.0

        def validate(self):
            super().validate()
            self.twice = 2 * float(self.level)

        def generate(self, rng):
            return self.twice

    assert [as_function(Doubled)(level=level, batch_size=1)[0] for level in (1, 4)] == [2, 8]


def test_rejection_sampling():
    def attempt(stream):
        x, y = 2 * stream.uniform() - 1, stream.uniform()
        return x * x + y * y < 1, x

    fit.assert_fits(generator(lambda self, rng: rng.retry(attempt, 0.0)), stats.semicircular())


@pytest.mark.parametrize(
    ("draw", "dtype"), [(lambda s: s.uniform(np.float64), "f8"), (lambda s: s.bits64(), "u8")]
)
def test_a_plain_fallback_does_not_narrow_the_draws(draw, dtype):
    def generate(self, rng):
        return rng.retry(lambda stream: (True, draw(stream)), 0)

    (found,) = generator(generate, shape=(), batch_size=1, dtype=dtype)
    high, low = Draws(key(0, 0, "Own"), 0, [0]).block(0, attempt=1)[:2].tolist()
    assert found == (high << 32 | low if dtype == "u8" else (high << 21 | low >> 11) / 2**53)


def test_a_loop_that_never_accepts_ends():
    draws = generator(lambda self, rng: rng.retry(lambda s: (s.uniform() < 0, 1.0), 7.0), shape=50)
    assert (draws == 7).all()


@pytest.mark.parametrize(
    ("generate", "error", "message"),
    [
        (lambda self, rng: 1.0 if rng.uniform() < 0.5 else 0.0, TypeError, r"where\(x > 0, a, b\)"),
        (lambda self, rng: max(rng.normal(), 0), TypeError, "maximum"),
        (lambda self, rng: math.exp(rng.normal()), TypeError, r"dalliance\.rng\.math"),
        (lambda self, rng: None, TypeError, "must return a value"),
        (lambda self, rng, x: x, TypeError, r"apply\(self, x, noise\)"),
        (lambda self, rng: rng.shared([3]).normal(), ValueError, "axes"),
        (lambda self, rng: rng.retry(lambda s: (True, gamma(s, 2)), 0.0), ValueError, "nested"),
        (lambda self, rng: rng.retry(lambda s: (True, rng.normal()), 0), ValueError, "is given"),
        (lambda self, rng: rng.shared("C").normal(), ValueError, "layout"),
        (lambda self, rng: self.site.coordinate(1), ValueError, "no axis 1"),
        (lambda self, rng: rng.integer(2**32 + 1), ValueError, "count"),
        (lambda self, rng: rng.uniform(np.int32), TypeError, "float32 or float64"),
    ],
)
def test_mistakes_are_explained(generate, error, message):
    with pytest.raises(error, match=message):
        generator(generate)


def test_a_field_cannot_take_a_name_that_the_base_uses():
    with pytest.raises(TypeError, match="name kind"):

        class Clash(RNGBase):
            kind: str = "soft"


def test_the_sample_runs(tmp_path):
    command = [sys.executable, ROOT / "samples" / "custom_operator.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "batch sizes 1 and 8: True" in result.stdout
    assert np.asarray(Image.open(tmp_path / "film_grain.png")).std() > 20
