"""How much memory a pipeline takes, and what happens when there is no more."""

import sys

import numpy as np
import pytest
from PIL import Image

from tests.running import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

START = """
    import re, resource
    from pathlib import Path
    import numpy as np
    from dalliance import fn, pipeline_def

    def size(name):
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.search(name + r":\\s*(\\d+)", status)[1])
"""


@pytest.mark.parametrize("shape", ["(224, 224, 3)", "(fn.random.choice([223, 224]), 224, 3)"])
def test_running_out_is_a_memory_error_with_advice_and_a_smaller_batch_works(shape):
    script = f"""{START}
    define = pipeline_def(lambda: fn.random.uniform(shape={shape}), num_threads=2, seed=1)
    define(batch_size=1).run()
    resource.setrlimit(resource.RLIMIT_AS, (size("VmSize") + 2**29, resource.RLIM_INFINITY))
    for batch_size in 4096, 10**10:
        try:
            define(batch_size=batch_size).run()
        except MemoryError as error:
            print(error)
    print(len(define(batch_size=8).run()[0]))
    """
    *messages, last = python(script).stdout.splitlines()
    assert last == "8"
    for message, count in zip(messages, ["4,096", "10,000,000,000"], strict=True):
        assert f"a batch of {count} samples" in message
        assert "Lower batch_size, prefetch_queue_depth (2), num_threads (2)" in message


def test_the_peak_is_one_picture_for_each_thread_whatever_came_before(tmp_path):
    side, threads = 1500, 2
    for name, extent in ("small.png", 16), ("large.png", side):
        Image.fromarray(np.zeros((extent, extent, 3), np.uint8)).save(tmp_path / name)
    script = f"""{START}
    @pipeline_def(batch_size=16, num_threads={threads}, seed=1)
    def thumbnails(small, large):
        names = ["small.png"] * small + ["large.png"] * large
        files, _ = fn.readers.file(file_root={str(tmp_path)!r}, files=names)
        return fn.resize(fn.decoders.image(files), size=(8, 8))

    for small, large in (1, 1), (0, 16), (256, 16):  # the first compiles the kernels
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, pipe = size("VmRSS"), thumbnails(small, large)
        assert sum(len(x) for (x,) in pipe) == small + large
        pipe.close()
        print(size("VmHWM") - before)
    """
    output = python(script, MALLOC_MMAP_THRESHOLD_="65536").stdout  # freed memory hides no peak
    _, alone, after_small = (int(each) / (side * side * 3) for each in output.split())
    # Decoding takes up to three times its result. The whole batch would be 16 pictures.
    assert 0.9 < alone <= 3 * threads and 0.9 < after_small <= 3 * threads, (alone, after_small)
