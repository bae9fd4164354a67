import os

import numpy as np
import pytest

from dalliance import BadFileError, fn
from tests.running import make, run


def encoded(path, padding=0):
    return np.frombuffer(os.fsencode(path) + bytes(padding), np.uint8)


def test_each_named_file_is_read_natively(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {"é.bin": b"abc", "empty": b"", "long": np.random.default_rng(0).bytes(600_000)}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    paths = [encoded("é.bin", 3), encoded(tmp_path / "empty"), encoded("long")]
    pipe = make(lambda x: fn.io.file.read(x, dont_use_mmap=True), paths)
    (found,) = pipe.run()
    assert [found.at(k).tobytes() for k in range(3)] == list(contents.values())
    assert "Python for each" not in pipe.explain()


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        (encoded("no such file"), BadFileError, "no such file: No such file"),
        (encoded(b"no caf\xe9"), BadFileError, "no caf.*: (No such file|its path is not UTF-8)"),
        (encoded("."), BadFileError, "it is a folder"),
        (encoded("a" * 5000), BadFileError, "too long"),
        (encoded(""), BadFileError, "No such file"),
        (encoded(__file__ + "\0.jpg"), ValueError, "NUL"),
        (np.float32([1]), TypeError, "vector of bytes"),
    ],
)
def test_a_path_that_cannot_be_read_is_an_error(path, error, message):
    with pytest.raises(error, match=message):
        run(fn.io.file.read, [path])


@pytest.mark.peers
def test_the_bytes_are_dalis():
    from nvidia import dali

    from tests.pipeline.sources.readers.record_files import assert_as_dali

    found = make(fn.io.file.read, [encoded(__file__)]).run()
    assert_as_dali(found, lambda: [dali.fn.io.file.read(encoded(__file__))])
