"""What the readers of files share: the arguments that say how URLs are read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dalliance.pipeline.operators.arguments import PathArg
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.storage.urls import located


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
        return located(path, self.storage_options)
