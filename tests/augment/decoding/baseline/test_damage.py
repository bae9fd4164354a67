"""A few seeded seconds of fuzzing, with bounds checks, on each path that this processor can run."""

import os
import subprocess
import sys

import pytest

from dalliance.augment.decoding.baseline import vectors
from tests.running import ROOT

_SCRIPT = """
from dalliance.augment.decoding.baseline import vectors
from tests.augment.decoding.baseline.fuzzing import DAMAGES, fuzz
assert vectors.vector_width() == {width}
decoded = fuzz(4000, {width}, [("RGB", 2), ("RGB", 999), ("RGB", 999), ("GRAY", 999)])
assert len(decoded) >= len(DAMAGES) - 1 and decoded.total() > 1000, decoded
"""
_PROCESSORS = {vectors.AVX512: "", vectors.AVX2: "x86-64-v3", vectors.PORTABLE: "x86-64-v2"}


@pytest.mark.parametrize("width", _PROCESSORS, ids=["AVX-512", "AVX2", "portable"])
def test_damaged_files_give_pillows_pixels_or_are_left_to_it(width):
    if width > vectors.vector_width():
        pytest.skip("this processor lacks the instructions")
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    if width < vectors.vector_width():
        environment["NUMBA_CPU_NAME"] = _PROCESSORS[width]
    command = [sys.executable, "-c", _SCRIPT.format(width=width)]
    subprocess.run(command, env=environment, cwd=ROOT, check=True)
