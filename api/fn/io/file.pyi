# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that read the files that other nodes name."""

from typing import Any, TypedDict, Unpack
from dalliance._typing import Data, Device, IntLike

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    dont_use_mmap: Any
    preserve: Any
    use_o_direct: Any

def read(filepaths: Data, /, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the bytes of the file that each sample names.

    A path is a vector of bytes, such as `np.frombuffer(os.fsencode(path), np.uint8)`, which may be
    padded with zeros. A file that cannot be read counts as a bad file.
    """
