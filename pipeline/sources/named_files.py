"""`io.file.read`: the bytes of a file whose path another node gives."""

import numpy as np

from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I8, I64, U8
from dalliance.kernels.plan.numbers import Number
from dalliance.kernels.system import decode_path
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from dalliance.pipeline.sources.storage.urls import Url, is_url


@Translated
def _terminate(row: View) -> None:
    """Copy a path as a C string, and say whether anything but more NULs follows a NUL."""
    path, target = view(row[0], row[1], np.uint8), view(row[2], row[3], np.uint8)
    is_broken = view(row[4], 1, np.int64)
    is_broken[0], target[path.count] = 0, 0
    for at in range(path.count):
        target[at] = path[at]
        if at and path[at] and not path[at - 1]:
            is_broken[0] = 1


class _SamplePath(Paths):
    """The one path that a sample holds as a C string, under no root."""

    def __init__(self, ctx: Context, text: Sample):
        self._ctx, self._text = ctx, text

    def absolute(self, index: int) -> bytes:
        return self._ctx.peek(self._text).tobytes().rstrip(b"\0")

    def locate(self, ctx: Context, index: Number) -> tuple[int, Number]:
        return ctx.constant(np.zeros(1, np.uint8)).address, self._text.address


class FileRead(Operator, kind="io.file.read"):
    """Give the bytes of the file that each sample names.

    A path is a vector of bytes, such as `np.frombuffer(os.fsencode(path), np.uint8)`, which may be
    padded with zeros. A file that cannot be read counts as a bad file.
    """

    role_rules = Rules(Rule.DROPPED)
    host_only = True

    def run(self, ctx: Context, filepaths: Sample) -> Sample:
        if filepaths.ndim != 1 or filepaths.dtype not in (U8, I8):
            raise TypeError(
                f"a path must be a vector of bytes, not {filepaths.dtype} of shape "
                f"{filepaths.shape}"
            )
        text, is_broken = ctx.empty((filepaths.size + 1,), U8), ctx.empty((), I64)
        ctx.call(_terminate, filepaths, text, is_broken)
        path = _SamplePath(ctx, text)
        if ctx.load(is_broken):
            raise ValueError(f"a path must not contain the character NUL: {path.absolute(0)!r}")
        try:
            return read_file(ctx, path, 0)
        except BadSample as error:
            if is_url(name := decode_path(path.absolute(0))):
                raise ValueError(f"only readers take a URL, such as {Url(name, {})}") from None
            raise BadSample(f"{name}: {error}") from None
