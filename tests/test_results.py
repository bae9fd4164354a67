"""Every case of the catalog still gives the bytes that it gave when it was released.

Like the golden streams, these digests come from the code under test. Add a new case's digests with
`python -m tests.test_results`, which never changes a stored one.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tests.test_catalog import CASES, samples_of

STORED = Path(__file__).parent / "catalog" / "digests.json"
RUNS = {
    f"{case.name} {np.dtype(dtype) if dtype else ''}".strip(): (case, dtype)
    for case in CASES
    for dtype in case.dtypes or [None]
}


def digest(case, dtype):
    samples = samples_of(case, case.data(dtype))
    outputs = [output for _, sample in sorted(samples.items()) for output in sample]
    text = repr([(layout, str(kind), shape, data) for layout, kind, shape, data in outputs])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", RUNS)
def test_a_case_gives_its_released_bytes(name):
    assert digest(*RUNS[name]) == json.loads(STORED.read_text())[name]


if __name__ == "__main__":
    stored = json.loads(STORED.read_text()) if STORED.exists() else {}
    stored |= {name: digest(*run) for name, run in RUNS.items() if name not in stored}
    STORED.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")
