import subprocess
import sys

import pytest
from PIL import Image

from tests.running import ROOT


@pytest.mark.parametrize(
    ("script", "report", "previews"),
    [
        (
            "imagenet.py",
            "64 images in 2 batches",
            ["imagenet_train.png", "imagenet_validation.png"],
        ),
        ("two_views.py", "64 pairs of views", ["two_views.png"]),
    ],
)
def test_sample_runs_an_epoch_and_draws_its_stages(script, report, previews, tmp_path):
    command = [sys.executable, ROOT / "samples" / script]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(report) == len(previews)
    for name in previews:
        with Image.open(tmp_path / name) as preview:
            assert preview.getcolors(10_000) is None  # pictures, not an empty grid
