import numpy as np

from dalliance import fn
from tests.catalog import Case
from tests.running import pictures

ROWS = np.arange(5 * 7 * 3, dtype=np.uint8).reshape(5, 7, 3)


def _shifted(x, rng):
    return np.roll(x, rng.integers(9), axis=1), x.sum(dtype=np.int32)


CASES = [
    Case(
        "python_function",
        lambda x: fn.python_function(x, function=_shifted, num_outputs=2, rng=True),
        lambda: [pictures()],
    ),
    Case("readers.dataset", lambda: fn.readers.dataset((ROWS, ROWS[:, 0, 0]), random_shuffle=True)),
]
