import subprocess
import sys

from PIL import Image

from tests.running import ROOT


def test_it_runs_without_arguments_and_writes_a_preview(tmp_path):
    command = [sys.executable, ROOT / "samples" / "segmentation.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "images (8, 3, 256, 256), masks (8, 1, 256, 256)" in result.stdout
    assert min(Image.open(tmp_path / "segmentation.png").size) > 4 * 200

    result = subprocess.run([*command, tmp_path], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.startswith("error: ") and "annotations.json" in result.stderr
