"""Pillow's own memory is not traced, so a new process reports the peak that the system saw."""

import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from tests.augment.decoding.files import saved, scene
from tests.augment.decoding.writers import tiff

SCRIPT = """
import re, sys
from pathlib import Path
import numpy as np
from dalliance import types
from dalliance.augment.decoding.pillow import decode_picture

def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

for case in sys.argv[1:]:
    path, colors, dtype = case.split(",")
    arguments = getattr(types, colors), None, np.dtype(dtype), True, 10**8
    decode_picture(np.fromfile(path + ".small", np.uint8), *arguments)  # imports what it needs
    data = np.fromfile(path, np.uint8)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = kilobytes("VmRSS")
    size = decode_picture(data, *arguments).nbytes
    print((kilobytes("VmHWM") - before) * 1024 / size)
"""
EVERY = ["RGB,u1", "BGR,u1", "GRAY,u1", "YCbCr,u1", "ANY_DATA,u1", "YCbCr,f4", "GRAY,u2"]
FILES = {
    "JPEG": (lambda x: saved(Image.fromarray(x), orientation=6), EVERY),
    "grey JPEG": (lambda x: saved(Image.fromarray(x[..., 0])), EVERY),
    "PNG": (lambda x: imagecodecs.png_encode(x, level=0), EVERY),
    "16-bit PNG": (lambda x: imagecodecs.png_encode(np.uint16(x), level=0), ["GRAY,u1", "RGB,u2"]),
    "BMP": (lambda x: saved(Image.fromarray(x), "BMP"), ["GRAY,u1", "RGB,u1"]),
    "PPM": (lambda x: saved(Image.fromarray(x), "PPM"), ["GRAY,u1", "RGB,u1"]),
    "TIFF": (lambda x: tiff(x, "rgb"), ["GRAY,u1", "RGB,u1"]),
    "planar TIFF": (lambda x: tiff(np.uint16(x), "rgb", planar=True), ["RGB,u2"]),
}


needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
NATIVE_SCRIPT = SCRIPT.replace(
    "from dalliance.augment.decoding.pillow import decode_picture",
    """from dalliance import fn
def decode_picture(data, colors, *_):
    return fn.decoders.image(memoryview(data).tobytes(), output_type=colors)""",
)


@needs_proc
@pytest.mark.parametrize("progressive", [False, True])
def test_nor_do_the_jpeg_loops(progressive, tmp_path):
    for name, size in (("file", (4000, 3000)), ("file.small", (60, 50))):
        picture = scene(300, 400).resize(size)
        (tmp_path / name).write_bytes(saved(picture, progressive=progressive, subsampling=0))
    for colors in ("YCbCr", "GRAY"):  # a process for each, since results come from a pool
        command = [sys.executable, "-c", NATIVE_SCRIPT, f"file,{colors},u1"]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert 0.9 < float(output.stdout) < 3


@needs_proc
def test_no_output_type_needs_more_than_three_times_its_result(tmp_path, monkeypatch):
    small, cases = np.asarray(scene(50, 60)), []
    for name, (write, requests) in FILES.items():
        (tmp_path / name).write_bytes(write(np.tile(small, (40, 50, 1))))
        (tmp_path / f"{name}.small").write_bytes(write(small))
        cases += [f"{name},{request}" for request in requests]
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")  # freed memory cannot hide a peak
    command = [sys.executable, "-c", SCRIPT, *cases]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    ratios = dict(zip(cases, map(float, output.stdout.split()), strict=True))
    assert min(ratios.values()) > 0.9 and max(ratios.values()) <= 3, ratios
