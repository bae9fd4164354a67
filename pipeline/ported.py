"""The methods that only scripts ported from DALI call."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from dalliance.pipeline.execution.runtime import Runtime
from dalliance.pipeline.operators.enums import to_dali_type
from dalliance.pipeline.operators.node import DataNode, Identity, current_scope
from dalliance.pipeline.outputs import Declared
from dalliance.pipeline.serialization.document import parsed
from dalliance.pipeline.serialization.reading import GraphReader
from dalliance.pipeline.serialization.writing import written_document
from dalliance.pipeline.state import State

CPU_ONLY_DEVICE_ID = -99999  # DALI's number for `device_id=None`


class PortedCalls(ABC):
    _declared: Declared
    _settings: dict[str, Any]
    _written: list[Identity]

    @abstractmethod
    def __enter__(self) -> Self: ...
    @abstractmethod
    def __exit__(self, *_: object) -> None: ...
    @abstractmethod
    def _defined(self) -> State: ...
    @abstractmethod
    def _running(self) -> Runtime: ...
    @abstractmethod
    def _nested(self, outputs: tuple[Any, ...]) -> Any: ...
    @abstractmethod
    def _set_result(self, result: Any) -> None: ...
    @abstractmethod
    def run(self) -> Any: ...
    @abstractmethod
    def reader_meta(self, name: str | None = None) -> dict[str, Any]: ...

    def feed_input(
        self,
        data_node: str | DataNode | None = None,
        data: Any = None,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
        *,
        name: str | DataNode | None = None,
    ) -> None:
        """Queue a batch for an `external_source`, given its name or its node.

        A batch for a source that no output needs is dropped. `name` is the same as `data_node`,
        and `cuda_stream` and `use_copy_kernel` have no effect.
        """
        which = name if data_node is None else data_node
        feeds = {step.identity: feed for step, feed in self._running().schedule.feeds.items()}
        sources = [*feeds, *(each for each in self._written if each.operator.is_fed)]
        for identity in sources:
            by_node = isinstance(which, DataNode) and which.step.identity is identity
            if by_node or (isinstance(which, str) and which == identity.name):
                if identity in feeds:
                    feeds[identity].give(data, layout)
                return
        known = ", ".join(dict.fromkeys(repr(each.name) for each in sources if each.name))
        raise ValueError(f"no external_source is named {which!r}; the names are {known or 'none'}")

    def iter_setup(self) -> None:
        """A subclass may call `feed_input` here. StopIteration ends the epoch."""
        return

    @property
    def _has_iter_setup(self) -> bool:
        return getattr(self.iter_setup, "__func__", None) is not PortedCalls.iter_setup

    def input_feed_count(self, input_name: str) -> int:
        """Return how many batches an input needs before the first `run`."""
        return 1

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

    def empty(self) -> bool:
        """Whether no `schedule_run` awaits its `share_outputs`, which is always so."""
        return True

    @staticmethod
    def push_current(pipeline: PortedCalls) -> Any:
        """Begin what `with pipeline:` does, and return the pipeline that was current."""
        previous = current_scope().pipeline
        pipeline.__enter__()
        return previous

    @staticmethod
    def pop_current() -> None:
        """Undo `push_current`."""
        current_scope().pipeline.__exit__()

    def output_dtype(self) -> list[Any]:
        """Return the type that was declared for each output, or None."""
        self._defined()
        return [None if t is None else to_dali_type(t) for t in self._declared.lists["dtype"]]

    def output_ndim(self) -> list[int | None]:
        """Return the number of axes that was declared for each output, or None."""
        self._defined()
        return list(self._declared.lists["ndim"])

    def serialize(
        self, define_graph: Any = None, filename: str | os.PathLike[str] | None = None
    ) -> bytes:
        """Return the graph, the settings and the seed as JSON, and write that to `filename`.

        It holds neither the data that readers read, nor the place, which `checkpoint` gives. A
        graph that calls Python while it runs is refused, as is a reader with a credential.
        """
        if define_graph is not None:
            with self:
                self._set_result(define_graph())
        state = self._defined()
        graph, settings = state.planned(), self._settings | {"seed": state.request.seed}
        data = written_document(graph, self._written, self._nested(graph.outputs), settings).dumps()
        if filename is not None:
            Path(filename).write_bytes(data)
        return data

    @classmethod
    def deserialize(
        cls,
        serialized_pipeline: bytes | str | None = None,
        filename: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> Self:
        """Make the pipeline that `serialize` described. `settings` replace the stored ones."""
        if (serialized_pipeline is None) == (filename is None):
            raise ValueError("give either serialized_pipeline or filename")
        data = serialized_pipeline if filename is None else Path(filename).read_bytes()
        reader = GraphReader(parsed(data or b""))
        given = {name: value for name, value in settings.items() if value is not None}
        with cls(**reader.settings() | given) as pipeline:
            pipeline._set_result(reader.outputs())
        return pipeline

    def deserialize_and_build(self, serialized_pipeline: bytes | str) -> None:
        """Take the graph that `serialize` described, and keep this pipeline's settings."""
        with self:
            self._set_result(GraphReader(parsed(serialized_pipeline)).outputs())
        self._defined().settled()
