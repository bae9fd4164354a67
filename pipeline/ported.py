"""The methods that only scripts ported from DALI call."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NoReturn


class PortedCalls(ABC):
    @abstractmethod
    def run(self) -> Any: ...

    @abstractmethod
    def reader_meta(self, name: str | None = None) -> dict[str, Any]: ...

    def epoch_size(self, name: str | None = None) -> Any:
        """Return the samples in an epoch of the named reader, or those of all readers by name."""
        if name is not None:
            return self.reader_meta(name)["epoch_size"]
        return {label: meta["epoch_size"] for label, meta in self.reader_meta().items()}

    def share_outputs(self) -> Any:
        """The same as `run`."""
        return self.run()

    outputs = share_outputs

    def reset(self) -> None:
        """Do nothing: batches are computed ahead and freed, and epochs begun, without a call."""
        return

    schedule_run = release_outputs = start_py_workers = reset

    def serialize(*_: Any, **__: Any) -> NoReturn:
        """Refuse, since graphs have no stored form."""
        raise NotImplementedError(
            "a pipeline cannot be serialised: call its pipeline_def function wherever it is "
            "needed, and keep its place with checkpoint()"
        )

    deserialize = serialize
