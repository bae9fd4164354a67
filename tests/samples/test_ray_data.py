import hashlib
import os
import subprocess
import sys
import tempfile

import pytest

from dalliance import fn, pipeline_def
from samples.pictures import draw_pictures
from tests.running import ROOT


@pytest.mark.peers
def test_ray_gives_a_pipelines_pictures_however_it_divides_the_rows(tmp_path):
    @pipeline_def(batch_size=12, seed=7)
    def alone():
        files, _ = fn.readers.file(file_root=tmp_path)
        image = fn.resize(fn.decoders.image_random_crop(files), size=(64, 64))
        return fn.flip(image, horizontal=fn.random.coin_flip())

    draw_pictures(tmp_path, per_class=3)
    pipe = alone()
    pipe.set_epoch(3)
    digest = hashlib.sha256(pipe.run()[0].as_array().tobytes()).hexdigest()
    command = [sys.executable, ROOT / "samples/ray_data.py", tmp_path, "--epoch", "3"]
    with tempfile.TemporaryDirectory() as short:  # `tmp_path` is too long for Ray's sockets
        environment = os.environ | {"RAY_TMPDIR": short}
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=400
        )
    assert result.returncode == 0, result.stderr
    for blocks in 2, 5:
        assert f"12 pictures in {blocks} blocks: {digest}" in result.stdout
