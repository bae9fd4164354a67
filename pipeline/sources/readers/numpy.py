"""`readers.numpy`: an array from each .npy file, or a region of it."""

from __future__ import annotations

import mmap
import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from dalliance.kernels.batch import Array, checked_size
from dalliance.kernels.convert import converted
from dalliance.kernels.system import READ_FLAGS
from dalliance.pipeline.operators.arguments import Arg, PathArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.file_list import read_list
from dalliance.pipeline.sources.readers.file_listing import name_filter, walk
from dalliance.pipeline.sources.readers.npy import view_npy
from dalliance.pipeline.sources.readers.stored import WholeFileReader
from dalliance.pipeline.sources.storage.files import require_folder
from dalliance.pipeline.sources.storage.urls import parent

_STARTS = ("roi_start", "rel_roi_start")
_ENDS = ("roi_end", "rel_roi_end", "roi_shape", "rel_roi_shape")
_FAR = 2.0**40  # beyond any axis, and exact in the arithmetic on bounds


class NumpyReader(WholeFileReader, kind="readers.numpy"):
    """Read an array from each .npy file, in its own dtype and shape.

    Any byte order and Fortran order are read. A file of objects counts as a bad file: nothing is
    unpickled. Without a region, a file may have up to 2 GiB. With one, only the pages that the
    region touches are read, from a local file of any size. A URL is read as a whole.

    Args:
        file_root: A folder that is searched to any depth. With `file_list` or `files`, what
            their paths are relative to.
        file_list: A text file with a path on each line. Without `file_root`, the paths are
            relative to its folder.
        files: A list of paths.
        file_filter: A glob pattern for the names of the files to find under `file_root`.
        roi_start, rel_roi_start: Where the region starts on each of `roi_axes`, in elements or as
            a fraction of the axis. The default is 0.
        roi_end, rel_roi_end, roi_shape, rel_roi_shape: Where it ends, or how long it is. The
            default is the axis's end.
        roi_axes: The axes that those values are for. The default is all, in order.
        out_of_bounds_policy: What a region that leaves the array does: "error", "pad" with
            `fill_value`, or "trim_to_shape".
        fill_value: The value of padding.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        pair_by_stem: True takes, for each item of the graph's other reader, the file with its stem:
            1_mask.png for 1.jpg. By default readers are paired by position, with a warning if
            their stems disagree. False pairs by position without the warning.
        random_shuffle: Take the files in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    file_root: PathArg = None
    file_list: PathArg = None
    files: Any = None
    file_filter: str = "*.npy"
    roi_start: Arg = arg(None, min=-_FAR, max=_FAR, integer=True)
    rel_roi_start: Arg = arg(None, min=-_FAR, max=_FAR)
    roi_end: Arg = arg(None, min=-_FAR, max=_FAR, integer=True)
    rel_roi_end: Arg = arg(None, min=-_FAR, max=_FAR)
    roi_shape: Arg = arg(None, min=0, max=_FAR, integer=True)
    rel_roi_shape: Arg = arg(None, min=0, max=_FAR)
    roi_axes: tuple[int, ...] = ()
    out_of_bounds_policy: Literal["error", "pad", "trim_to_shape"] = "error"
    fill_value: float = 0.0
    file_list_encoding: str = "utf-8"
    pair_by_stem: bool | None = None

    free_arguments = frozenset(["files", "file_filter", "file_list_encoding", "pair_by_stem"])

    def validate(self) -> None:
        super().validate()
        self._region = [name for name in _STARTS + _ENDS if getattr(self, name) is not None]
        for names in _STARTS, _ENDS:
            if len(set(names) & set(self._region)) > 1:
                raise ValueError(f"give only one of {', '.join(names)}")
        if self.files is not None and self.file_list is not None:
            raise ValueError("give files or file_list, not both")
        root = self.file_root or ""
        require_folder("file_root", root)
        if self.files is not None:
            self.paths = Paths.given("files", self.files, root, self.storage_options)
        elif self.file_list is not None:
            root = root or parent(self.file_list)
            self.paths = read_list(
                self.file_list, root, self.file_list_encoding, self.storage_options
            )
        elif self.file_root is not None:
            self.paths = Paths(walk(root, "", name_filter([self.file_filter], False)), root, {})
            if not len(self.paths):
                raise ValueError(f"{root} has no files named {self.file_filter}")
        else:
            raise ValueError("give file_root, file_list or files")
        if not len(self.paths):
            raise ValueError(f"{self.file_list or 'files'} lists no files")

    def pairs_by_stem(self) -> bool | None:
        return self.pair_by_stem

    def select(self, indices: Sequence[int]) -> None:
        self.paths = self.paths.subset(indices)

    def fingerprint(self) -> str:
        return self.paths.fingerprint()

    def run(self, ctx: Context) -> Sample:
        region = [ctx.arg_sample(name) for name in self._region]
        # Of a file with a region, only that part is read.
        contents = None if region else self.read(ctx, ctx.index)
        array: Sample = ctx.python(self._load, ctx.index, contents, region)
        return array

    def _load(self, index: int, contents: Array | None, region: list[Array]) -> Array:
        if contents is None and self.paths.is_remote:
            contents = np.frombuffer(self.fetched(index), np.uint8)
        try:
            array = view_npy(_mapped(self.paths.absolute(index)) if contents is None else contents)
        except (OSError, ValueError) as error:
            raise BadSample(getattr(error, "strerror", None) or str(error)) from None
        values = {
            k: v.astype(np.float64).ravel() for k, v in zip(self._region, region, strict=True)
        }
        try:
            return self._cut(array, values) if region else array
        except ValueError as error:
            raise ValueError(f"{self.describe(index)}: {error}") from None

    def _bounds(self, shape: tuple[int, ...], values: dict[str, Array]) -> tuple[Array, Array]:
        """Return the region's start and end on every axis."""
        rank = len(shape)
        axes = [axis + rank if axis < 0 else axis for axis in self.roi_axes or range(rank)]
        if len(set(axes) & set(range(rank))) != len(axes):
            raise ValueError(f"roi_axes must be distinct axes of {shape}, not {self.roi_axes}")
        bounds = np.array([[0] * rank, shape], np.float64)
        extents = bounds[1, axes]
        for name, value in values.items():
            if len(value) != len(axes):
                raise ValueError(f"{name} must have {len(axes)} values, not {len(value)}")
            if name.startswith("rel_"):
                value = value.astype(np.float32) * extents  # DALI's fractions are float32
            if name == "rel_roi_shape" and "rel_roi_start" in values:
                value = value + bounds[0, axes]
            elif name.endswith("shape"):
                value = value + _rounded(bounds[0, axes])
            bounds[int(name in _ENDS), axes] = value
        start, end = _rounded(bounds.clip(-2 * _FAR, 2 * _FAR)).astype(np.int64)
        if (end < start).any():
            raise ValueError(
                f"the region ends at {end.tolist()}, before its start {start.tolist()}"
            )
        return start, end

    def _cut(self, array: Array, values: dict[str, Array]) -> Array:
        """Return a copy of the region."""
        start, end = self._bounds(array.shape, values)
        first, last = start.clip(0, array.shape), end.clip(0, array.shape)
        inside = np.asarray(array[tuple(map(slice, first, last))])
        dtype = array.dtype.newbyteorder("=")
        fits = np.array_equal([first, last], [start, end])
        if fits or self.out_of_bounds_policy == "trim_to_shape":
            return np.array(inside, dtype, order="C")
        if self.out_of_bounds_policy == "error":
            raise ValueError(
                f"the region from {start.tolist()} to {end.tolist()} leaves the array of shape "
                f'{array.shape}; to allow it, give out_of_bounds_policy="pad" or "trim_to_shape"'
            )
        shape = (end - start).tolist()
        checked_size(shape)
        result = np.full(shape, converted(np.array(self.fill_value), dtype))
        if inside.size:
            result[tuple(map(slice, first - start, last - start))] = inside
        return result


def _rounded(values: Any) -> Any:
    """Round to nearest, with ties away from zero."""
    return np.trunc(values + np.copysign(0.5, values))


def _mapped(path: bytes) -> Array:
    descriptor = os.open(path, READ_FLAGS)
    try:
        if not os.fstat(descriptor).st_size:
            return np.empty(0, np.uint8)
        return np.frombuffer(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ), np.uint8)
    finally:
        os.close(descriptor)
