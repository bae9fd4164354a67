"""The checkpoint format: a position, the seeds, and digests of the graph and the data set.

Stored checkpoints must open in later releases, so the graph's digest covers only what the user
wrote: not the insides of composite operators, and not arguments left at their defaults.
"""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import json
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.pipeline.graph import Graph
from dalliance.pipeline.node import DataNode, Identity
from dalliance.pipeline.operator import Constant
from dalliance.pipeline.order import Cursor, Order
from dalliance.pipeline.sharding import readers_of
from dalliance.pipeline.sources import Reader, Source

_FORMAT, _VERSION = "dalliance-checkpoint", 1
_FREE_TO_CHANGE = frozenset(["cache_size", "device", "max_pixels", "name", "no_copy", "parallel"])
_ORDER_FIELDS = frozenset(field.name for field in dataclasses.fields(Reader))


@dataclass(frozen=True)
class Checkpoint:
    epoch: int
    position: int
    seed: int
    order_seed: int | None
    size: int | None
    data: str
    weights: str | None
    operators: dict[str, str]

    def dumps(self) -> str:
        content = {"format": _FORMAT, "version": _VERSION} | dataclasses.asdict(self)
        return json.dumps(content, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str | bytes) -> Checkpoint:
        if not isinstance(text, str | bytes):
            raise TypeError(f"a checkpoint is the string from pipe.checkpoint(), not {text!r:.80}")
        try:
            content = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        except ValueError as error:
            raise ValueError(f"the checkpoint is cut short or is not JSON: {error}") from None
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise ValueError("this is not a dalliance checkpoint; pass pipe.checkpoint()'s string")
        if content.get("version") != _VERSION:
            raise ValueError(
                f"the checkpoint has format version {content.get('version')}, and this release "
                f"reads {_VERSION}; upgrade dalliance"
            )
        for name, kind in _FIELD_TYPES.items():
            value = content.get(name, ...)
            wrong = isinstance(value, bool) or not isinstance(value, kind)
            if wrong or (isinstance(value, int) and value < 0):
                raise ValueError(f"the checkpoint is damaged: {name} is missing or invalid")
        return cls(**{name: content[name] for name in _FIELD_TYPES})

    def require_match(self, other: Checkpoint) -> None:
        """Raise unless `other` was taken of the same graph and data set."""
        saved, found = self.operators, other.operators
        reasons = [
            *(f"the graph has no {label} any more" for label in saved if label not in found),
            *(f"the graph has gained {label}" for label in found if label not in saved),
            *(
                f"the arguments or inputs of {label} have changed"
                for label in saved
                if found.get(label, saved[label]) != saved[label]
            ),
        ]
        if self.size != other.size:
            reasons.append(f"the data set had {self.size} items and now has {other.size}")
        elif self.data != other.data:
            reasons.append("the data set has other items or labels, or has them in another order")
        if self.weights != other.weights:
            reasons.append("sample_weights has changed")
        if (self.order_seed is None) != (other.order_seed is None):
            reasons.append("random_shuffle has changed")
        if reasons:
            raise ValueError(f"the checkpoint is of another pipeline: {'; '.join(reasons)}")


_FIELD_TYPES: dict[str, Any] = {
    "epoch": int,
    "position": int,
    "seed": int,
    "order_seed": int | None,
    "size": int | None,
    "data": str,
    "weights": str | None,
    "operators": dict,
}


def describe_start(graph: Graph, order: Order, seed: int) -> Checkpoint:
    """Return the checkpoint of a pipeline's first batch."""
    written = {step.identity.written for step in graph.steps}
    operators = {
        graph.labels[identity]: _digest(_declaration(graph, identity))
        for identity in sorted(written, key=lambda identity: identity.serial)
    }
    operators["the outputs"] = _digest(_plain(graph, graph.outputs))
    data = _digest([reader.fingerprint() for reader in readers_of(graph).values()])
    weights = order.cumulative_weights
    digest = None if weights is None else _digest(_plain(graph, weights))
    return Checkpoint(*Cursor(), seed, order.seed, order.size, data, digest, operators)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def _declaration(graph: Graph, identity: Identity) -> Any:
    operator, arguments = identity.operator, {}
    for field in dataclasses.fields(operator):
        value = operator.given[field.name]
        # A source's data, and where a reader finds it, are not part of the graph.
        if isinstance(operator, Reader | Source) and (
            field.name in _ORDER_FIELDS or not isinstance(value, numbers.Number)
        ):
            continue
        if field.name not in _FREE_TO_CHANGE and not field.name.startswith("_"):
            plain = _plain(graph, value)
            if plain != _plain(graph, field.default):
                arguments[field.name] = plain
    return [identity.kind, arguments, _plain(graph, identity.inputs)]


def _plain(graph: Graph, value: Any) -> Any:
    """Reduce an argument to JSON. Functions and other objects count as None."""
    if isinstance(value, DataNode):
        step = value.step
        if isinstance(step.operator, Constant):
            return _plain(graph, step.operator.value)
        written = step.identity.written
        return [graph.labels.get(written), value.index if written is step.identity else 0]
    if isinstance(getattr(value, "dtype", None), np.dtype) and isinstance(value, enum.Enum):
        value = value.dtype  # type: ignore[attr-defined]
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    if isinstance(value, enum.Enum):
        return float(value.value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        if value.size > 64:
            return [value.shape, hashlib.sha256(value.astype("<f8").tobytes()).hexdigest()]
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(graph, item) for item in value]
    if isinstance(value, int | float):
        return float(value) if abs(value) < 2**53 else repr(value)
    return value if isinstance(value, str) else None
