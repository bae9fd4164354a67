import atexit
import functools
import io
import os
import tempfile

import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures


def _npy_files():
    streams = [io.BytesIO() for _ in pictures()]
    for stream, picture, order in zip(streams, pictures(), "CFCFC", strict=True):
        np.save(stream, np.array(picture, order=order))
    return [[np.frombuffer(stream.getvalue(), np.uint8) for stream in streams]]


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    for number, picture in enumerate(pictures()):
        picture.tofile(f"{folder.name}/{number}")
    return folder.name


def _paths():
    return [[np.frombuffer(os.fsencode(f"{_folder()}/{k}"), np.uint8) for k in range(5)]]


CASES = [
    Case("decoders.numpy", lambda x: fn.decoders.numpy(x, dtype=types.FLOAT), _npy_files),
    Case("get_property", lambda x: fn.get_property(x, key="layout"), lambda: [pictures()]),
    Case("io.file.read", fn.io.file.read, _paths),
]
