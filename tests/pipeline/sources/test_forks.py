import os
import subprocess
import sys

import pytest

from tests.augment.decoding.files import saved, scene
from tests.augment.decoding.writers import noise, tiff
from tests.running import python

SCRIPT = """
import io, os, signal, sys, threading, time
import numpy as np
from PIL import Image
from dalliance import fn, pipeline_def, types

source, path, module = sys.argv[1:]
data, importing, parent = np.fromfile(path, np.uint8), threading.Event(), os.getpid()

def hold_up(event, arguments):
    if event == "exec" and getattr(arguments[0], "co_filename", "").endswith(module):
        if os.getpid() == parent and threading.current_thread() is not threading.main_thread():
            importing.set()
            time.sleep(0.5)  # the fork comes now

class Pictures:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return (Image.open(io.BytesIO(data)),)

@pipeline_def(batch_size=1, num_threads=2)
def pictures():
    if source == "dataset":
        return fn.readers.dataset(Pictures(), num_outputs=1)
    return fn.decoders.image(fn.readers.file(files=[path] * 4)[0], output_type=types.ANY_DATA)

sys.addaudithook(hold_up)
thread = threading.Thread(target=lambda: pictures().run())
thread.start()
while thread.is_alive() and not importing.wait(0.01):
    pass
if os.fork() == 0:
    signal.alarm(30)
    os._exit(pictures().run()[0].at(0).shape[:2] != (6, 8))
status = os.wait()[1]
thread.join()
print(importing.is_set(), status)
"""


@pytest.mark.parametrize("operator", ["decoders.image", "decoders.mask", "peek_image_shape"])
def test_what_guards_a_fork_is_imported_before_any_worker_starts(operator):
    script = f"""
    import sys
    from dalliance import fn
    fn.{operator}(fn.external_source(name="files"))
    print("dalliance.augment.decoding.pillow" in sys.modules)
    """
    assert python(script).stdout == "True\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_can_load_a_loop_while_its_parent_writes_one():
    script = """
    import os, signal, threading
    from dalliance.kernels.cpu.native import Native

    writing, forked, parent = threading.Event(), threading.Event(), os.getpid()

    class Slow(Native):
        def source(self):
            writing.set()
            assert os.getpid() != parent or forked.wait()
            return "define i32 @kernel() { ret i32 1 }"

    threading.Thread(target=lambda: Slow().address).start()
    writing.wait()
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(not Slow().address)
    forked.set()
    print(os.wait()[1])
    """
    assert python(script).stdout == "0\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("source", "name", "module"),
    [
        ("decoder", "a.webp", "WebPImagePlugin.py"),
        ("decoder", "a.tif", "tifffile.py"),
        ("dataset", "a.webp", "WebPImagePlugin.py"),
    ],
)
def test_a_child_can_decode_after_a_fork_in_the_middle_of_an_import(source, name, module, tmp_path):
    (tmp_path / "a.webp").write_bytes(saved(scene(6, 8), "WEBP"))
    (tmp_path / "a.tif").write_bytes(tiff(noise((6, 8, 5)), "minisblack"))
    command = [
        sys.executable,
        "-W",
        "ignore::DeprecationWarning",
        "-c",
        SCRIPT,
        source,
        name,
        module,
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.stderr) == ("True 0\n", "")
