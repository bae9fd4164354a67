"""Runs small graphs for tests, and finds the shared pictures."""

import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pytest

from dalliance import Pipeline, fn

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the folder ../shared/data is absent")


def make(graph, *inputs, layout=None, **settings):
    """Return a pipeline that gives `graph` a node for each input, a list of samples.

    `layout` is one for all inputs or a list; by default 3-D samples are HWC.
    """
    layouts = layout if isinstance(layout, list | tuple) else [layout] * len(inputs)
    size = len(inputs[0]) if inputs else 4
    with Pipeline(**{"batch_size": size, "num_threads": 1, "seed": 1} | settings) as pipe:
        nodes = [_source(samples, each) for samples, each in zip(inputs, layouts, strict=True)]
        outputs = graph(*nodes)
        pipe.set_outputs(*(outputs if isinstance(outputs, list | tuple) else [outputs]))
    return pipe


def _source(samples, layout):
    def load(info):
        if info.idx_in_epoch >= len(samples):
            raise StopIteration
        return samples[info.idx_in_epoch]

    if layout is None and np.ndim(samples[0]) == 3:
        layout = "HWC"
    return fn.external_source(load, batch=False, layout=layout, no_copy=True)


def run(graph, *inputs, **settings):
    """Run one batch. Return the list of output samples, or such a list for each of several."""
    outputs = [each.as_cpu() for each in make(graph, *inputs, **settings).run()]
    samples = [[each.at(index) for index in range(len(each))] for each in outputs]
    return samples[0] if len(samples) == 1 else samples


def warnings_of(graph, *inputs):
    """Run one batch, and return the text of each warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run(graph, *inputs)
    return [str(each.message) for each in caught]


def python(script, *, check=True, timeout=120, **environment):
    """Run a script in a new interpreter, and return the finished process."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def pictures(dtype=np.uint8, channels=3, sizes=((37, 53), (64, 41), (19, 19), (45, 70), (33, 18))):
    """Return a ragged batch of noise pictures that span the dtype's range, or 0 to 1."""
    rng = np.random.default_rng(0)
    shapes = [(*size, channels) for size in sizes]
    if np.dtype(dtype).kind == "f":
        return [rng.random(shape).astype(dtype) for shape in shapes]
    limits = np.iinfo(dtype)
    return [rng.integers(limits.min, limits.max, shape, dtype, endpoint=True) for shape in shapes]


def tensors(dtype=np.float32):
    """Return a ragged 1-D batch with empty, one-element, odd-sized and long samples."""
    sizes = [(size, 1) for size in (5, 0, 1, 1031, 17, 256, 3)]
    return [sample.ravel() for sample in pictures(dtype, 1, sizes)]
