"""What the readers of files share: the arguments that say how URLs are read, and their use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Array
from dalliance.kernels.cached import cached_property
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import PathArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from dalliance.pipeline.sources.storage.credentials import has_secret_option, has_signed_url
from dalliance.pipeline.sources.storage.disk_cache import DiskCache
from dalliance.pipeline.sources.storage.read_ahead import Range, ReadAhead
from dalliance.pipeline.sources.storage.urls import Url, located, refuse_broken_url

_ALIGNMENT = 64  # bytes, as `read_file` gives


class StoredReader(Reader):
    """Once it is validated, each of its `PathArg` fields that holds a URL is a `Url`."""

    storage_options: Any = None

    free_arguments = frozenset(["storage_options"])

    def validate(self) -> None:
        super().validate()
        if not isinstance(self.storage_options, Mapping | None):
            kind = type(self.storage_options).__name__
            raise TypeError(f"storage_options must be a dict, not a {kind}")
        self.storage_options = dict(self.storage_options or {})
        for name, annotation in self.annotations().items():
            if annotation == PathArg and getattr(self, name):
                setattr(self, name, self.located(getattr(self, name)))

    def located(self, path: str) -> str:
        """Return a `Url` with this reader's options, or a local path as it is."""
        refuse_broken_url(path)
        return located(path, self.storage_options)

    @property
    def secret_arguments(self) -> list[str]:
        names = [name for name, value in self.given.items() if has_signed_url(value)]
        return names + ["storage_options"] * has_secret_option(self.storage_options)


class RangeReader(StoredReader):
    """Its items are files or ranges of files, so remote ones can be requested before their turn."""

    read_ahead_bytes: int = arg(1 << 29, min=0)
    cache_dir: PathArg = None
    cache_bytes: int | None = arg(None, min=1)

    free_arguments = frozenset(["read_ahead_bytes", "cache_bytes"])

    def validate(self) -> None:
        super().validate()
        if (self.cache_dir is None) != (self.cache_bytes is None):
            raise ValueError("give both cache_dir and cache_bytes, which limits it, or neither")
        if isinstance(self.cache_dir, Url):
            raise ValueError(f"cache_dir must be a local folder, not {self.cache_dir}")

    @property
    def sample_files(self) -> Paths:
        """The files that hold the items."""
        raise NotImplementedError

    def ranges(self, indices: Array) -> Iterable[Range]:
        """Give what `read` will be asked for on some items. By default each is a whole file."""
        return [(index, 0, -1) for index in indices.tolist()]

    @cached_property
    def _read_ahead(self) -> ReadAhead:
        cache = DiskCache(self.cache_dir, self.cache_bytes) if self.cache_bytes else None
        return ReadAhead(
            lambda file: self.sample_files.url(file), self.ranges, self.read_ahead_bytes, cache
        )

    def requests_ahead(self) -> ReadAhead | None:
        return self._read_ahead if self.sample_files.is_remote else None

    def read(self, ctx: Context, file: Number, offset: Number = 0, length: Number = -1) -> Sample:
        """Return some bytes of one of `sample_files`, as `read_file` does."""
        if not self.sample_files.is_remote:
            return read_file(ctx, self.sample_files, file, offset, length)
        data: Sample = ctx.python(self._copy, file, offset, length)
        return data

    def fetched(self, file: int, offset: int = 0, length: int = -1) -> memoryview:
        """Wait for some bytes of a remote file."""
        try:
            return self._read_ahead.take((file, offset, length))
        except (FileNotFoundError, PermissionError) as error:
            raise BadSample(str(error.strerror)) from None

    def _copy(self, file: int, offset: int, length: int) -> Array:
        data = self.fetched(file, offset, length) if 0 != length <= MAX_SAMPLE_SIZE else b""
        if (size := max(len(data), length)) > MAX_SAMPLE_SIZE:
            raise BadSample(f"it has {size:,} bytes, and a sample's limit is {MAX_SAMPLE_SIZE:,}")
        if len(data) < length:
            raise BadSample(f"it is truncated: {offset + length:,} bytes are needed")
        room = np.empty(size + _ALIGNMENT, np.uint8)
        copy = room[-address_of(room) % _ALIGNMENT :][:size]
        copy[:] = np.frombuffer(data, np.uint8)
        return copy


class WholeFileReader(RangeReader):
    """Each of its items is one file. A subclass lists them in `paths` when it is validated."""

    paths = cast(Paths, None)  # without an annotation, which would make it an argument

    @property
    def sample_files(self) -> Paths:
        return self.paths

    @property
    def size(self) -> int:
        return len(self.paths)

    def describe(self, index: int) -> str:
        return self.paths[index]

    def item_path(self, index: int) -> str:
        return self.paths[index]
