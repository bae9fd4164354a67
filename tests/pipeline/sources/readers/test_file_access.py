"""Files are found and read in the same way on every system."""

import hashlib
import os

import numpy as np
import pytest

from dalliance import BadFileError, fn
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from tests.running import run

NO_TEXT = b"\r\n\x1a\0\n"  # Windows' text mode would drop the first byte and stop at the third


def contents(**arguments):
    return [each.tobytes() for each in run(lambda: fn.readers.file(**arguments)[0])]


def test_names_in_any_script_and_bytes_that_are_no_text(tmp_path):
    root, names = tmp_path / "données", ["a.jpg", "Ж.jpg", "猫.jpg", "🐈.jpg"]
    (root / "犬").mkdir(parents=True)
    wanted = [NO_TEXT + name.encode() for name in names]
    for name, content in zip(names, wanted, strict=True):
        (root / "犬" / name).write_bytes(content)
    assert contents(file_root=root) == wanted


def test_a_missing_file_whose_name_is_not_utf8_is_named(tmp_path, caplog):
    with pytest.raises(BadFileError, match=r"caf.+\.jpg.*(No such file|its path is not UTF-8)"):
        contents(file_root=tmp_path, files=[b"caf\xe9.jpg"])
    assert rb"caf\udce9.jpg" in caplog.text.encode()


def test_an_absolute_name_ignores_the_root(tmp_path):
    (tmp_path / "root").mkdir()
    (path := tmp_path / "a").write_bytes(NO_TEXT)
    names = [path, path.as_posix(), os.path.splitdrive(path)[1], "../a"]
    assert contents(file_root=tmp_path / "root", files=names) == [NO_TEXT] * 4


def test_the_fingerprint_of_some_names_is_that_of_their_spelling_with_slashes():
    names = [os.path.join("data", "train", folder, "0.jpg") for folder in "ab"]
    assert Paths(names).fingerprint() == hashlib.sha256(b"\0a/0.jpg\0b/0.jpg\0").hexdigest()


def test_offsets_beyond_32_bits(tmp_path):
    offset = 2**32 + 5
    with open(tmp_path / "large", "wb") as file:
        file.seek(offset)
        file.write(NO_TEXT)
    paths = Paths([tmp_path / "large"])

    class Tail(Operator):
        host_only = True

        def run(self, ctx):
            return read_file(ctx, paths, 0, offset)

    np.testing.assert_array_equal(run(as_function(Tail)), [list(NO_TEXT)] * 4)
    (tmp_path / "large").unlink()  # Windows has stored every zero
