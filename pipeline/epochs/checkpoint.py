"""The checkpoint format: a position, the seeds, and digests of the graph and the data set."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

from dalliance.pipeline.epochs.order import MAX_PLACE, Cursor, Order
from dalliance.pipeline.epochs.sharding import readers_of
from dalliance.pipeline.graph.digests import DetailedDigests, GraphDigests, array_digest, digest
from dalliance.pipeline.graph.graph import Graph

_FORMAT, _VERSION = "dalliance-checkpoint", 1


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
    details: dict[str, str] | None = None
    """Finer digests, for the operators that have more to tell. The first release wrote none."""
    repeats: int | None = None
    samples_per_epoch: int | None = None
    """Each is None unless it changes the order."""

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
            raise ValueError(
                f"the checkpoint is cut short or is not JSON ({error}); "
                "give pipe.checkpoint()'s string itself, not a file's name"
            ) from None
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise ValueError("this is not a dalliance checkpoint; pass pipe.checkpoint()'s string")
        if content.get("version") != _VERSION:
            raise ValueError(
                f"the checkpoint has format version {content.get('version')!r}, and this release "
                f"reads {_VERSION}; upgrade dalliance"
            )
        for name in "details", "repeats", "samples_per_epoch":
            content.setdefault(name, None)
        for name, kind in _FIELD_TYPES.items():
            value = content.get(name, ...)
            wrong = isinstance(value, bool) or not isinstance(value, kind)
            if wrong or (isinstance(value, int) and value < 0):
                raise ValueError(f"the checkpoint is damaged: {name} is missing or invalid")
        saved = cls(**{name: content[name] for name in _FIELD_TYPES})
        if max(saved.epoch, saved.position) > MAX_PLACE:
            raise ValueError(
                f"the checkpoint is damaged: no run reaches position {saved.position} of epoch "
                f"{saved.epoch}"
            )
        if saved.samples_per_epoch and saved.position > saved.samples_per_epoch:
            raise ValueError(
                f"the checkpoint is damaged: its position {saved.position} lies past an epoch's "
                f"{saved.samples_per_epoch} samples"
            )
        if not saved.samples_per_epoch and saved.size is not None and saved.position > saved.size:
            raise ValueError(
                f"the checkpoint is damaged: its position {saved.position} lies past the data "
                f"set's {saved.size} items"
            )
        return saved

    def require_match(self, other: Checkpoint) -> None:
        """Raise unless `other` was taken of the same graph and data set."""
        saved, found = self.operators, other.operators
        if self.details is not None:
            saved, found = saved | self.details, found | (other.details or {})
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
        for name in "repeats", "samples_per_epoch":
            if getattr(self, name) != getattr(other, name):
                reasons.append(f"{name} was {getattr(self, name) or 'not given'}, and has changed")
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
    "details": dict | None,
    "repeats": int | None,
    "samples_per_epoch": int | None,
}


def describe_start(graph: Graph, order: Order, seed: int) -> Checkpoint:
    """Return the checkpoint of a pipeline's first batch."""
    data = digest([reader.fingerprint() for reader in readers_of(graph).values()])
    weights = None if order.cumulative_weights is None else array_digest(order.cumulative_weights)
    operators = GraphDigests(graph).by_label()
    detailed = DetailedDigests(graph).by_label()
    details = {label: each for label, each in detailed.items() if each != operators[label]}
    return Checkpoint(
        *Cursor(),
        seed,
        order.seed,
        order.items,
        data,
        weights,
        operators,
        details,
        repeats=None if order.repeats == 1 else order.repeats,
        samples_per_epoch=None if order.size == order.items else order.size,
    )
