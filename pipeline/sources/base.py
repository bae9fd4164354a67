"""The two ways in which samples enter a graph: by index, and by being pulled in turn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.keys import checked_seed
from dalliance.pipeline.operators.node import DataNode, Identity, Step, scope
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.sources.samples import Samples
from dalliance.pipeline.sources.storage.read_ahead import ReadAhead


class Classes(NamedTuple):
    names: tuple[str, ...]
    """The class folders' names, by label. It is empty if the labels come from elsewhere."""
    labels: Array
    """The int32 label of each item, in the reader's own order."""


class Interleaving(NamedTuple):
    """Asks for an order that goes through a few archives at a time."""

    sizes: Array
    """The number of items in each archive."""
    lanes: int
    """The number of archives that are read side by side. With 0, the order stays as it is."""
    remedy: str = "index_paths in place of samples_per_archive"
    """What to give the reader so that it can read its items in any order."""


class _Origin(Operator):
    host_only = True
    runs_at_once = False

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        with scope(branch=None):  # every sample is read, whichever branch it then takes
            return super().connect(identity, *inputs)


class Reader(_Origin):
    """A data set of known size. `run` loads the item at `ctx.index`.

    The pipeline owns the order; these fields only ask for one.
    """

    random_shuffle: bool = False
    shuffle_after_epoch: bool = False
    shard_id: int | None = arg(None, min=0)
    num_shards: int | None = arg(None, min=1)
    stick_to_shard: bool = False
    pad_last_batch: bool = False
    seed: int | None = None
    shuffle_after_epoch_seed: int | None = arg(None, min=0)

    # A checkpoint holds the order and the data apart from the graph.
    free_arguments = frozenset([
        "random_shuffle", "shuffle_after_epoch", "shard_id", "num_shards", "stick_to_shard",
        "pad_last_batch", "seed", "shuffle_after_epoch_seed",
    ])  # fmt: skip

    @property
    def is_drawing(self) -> bool:
        return False

    @property
    def fixed_items(self) -> int | None:
        return None if self.calls_user else self.size

    def validate(self) -> None:
        self.paired_with: Reader | None = None
        """The reader that this one has been paired with, or checked against."""
        if self.shuffle_after_epoch and self.shuffle_after_epoch_seed is not None:
            self.seed = checked_seed(self.shuffle_after_epoch_seed)

    @property
    def size(self) -> int:
        """The number of items."""
        raise NotImplementedError

    def describe(self, index: int) -> str:
        """Name an item for people, by its path if it has one."""
        raise NotImplementedError

    def fingerprint(self) -> str:
        """Digest the list of items, so that a checkpoint can refuse another data set.

        Moving the data set's folder must not change it.
        """
        raise NotImplementedError

    def classes(self) -> Classes | None:
        """Return the items' classes, if each item has one and all are known without reading."""
        return None

    def item_path(self, index: int) -> str | None:
        """Return the path by which an item is paired with another reader's, if items have one."""
        return None

    def requests_ahead(self) -> ReadAhead | None:
        """If its items are remote, return what must be told of the coming batches."""
        return None

    def interleaving(self) -> Interleaving | None:
        """Return its archives, if it can read them only as a whole."""
        return None

    def pairs_by_stem(self) -> bool | None:
        """Whether it asks for another reader's order. None asks for a warning if they disagree."""
        return None

    def select(self, indices: Sequence[int]) -> None:
        """If it `pairs_by_stem`: keep these items, in this order."""
        raise NotImplementedError


class Feed(ABC):
    """One pipeline's use of a `Source`. Only the thread that runs the pipeline calls it."""

    seekable = False
    """What it gives depends on the samples asked for alone, so it can resume and replay."""
    restartable = False
    """`rewind` brings back what was pulled, so an epoch that is left early may be dropped."""
    cycles = False
    """At its end, `run()` goes on into the next epoch, and does not raise StopIteration."""
    prefetches = True
    """It may be pulled before its batch is asked for."""
    length: float | None = None
    """The number of batches in an epoch, if that is known. A fraction is a short last batch."""
    place: Any = None
    """How far it has been pulled. Given an earlier value again, it gives the same batches again."""

    @abstractmethod
    def pull(self, samples: Samples, iteration: int) -> tuple[Batch, ...] | None:
        """Return a batch for each output, of at most `len(samples)`, or None at the epoch's end."""

    @abstractmethod
    def rewind(self) -> None:
        """Prepare for a new epoch."""

    def require_ready(self) -> None:  # noqa: B027
        """Raise if `pull` has nothing to give yet. No feed is pulled until all are ready."""

    def close(self, wait: bool) -> None:  # noqa: B027
        """Stop whatever works ahead for it. With `wait`, return only when that has stopped."""

    def give(self, data: Any, layout: str | None = None) -> None:
        """Take a batch from `run(name=data)` or `feed_input`."""
        raise ValueError("this input has a source of its own, so it cannot be fed")

    def fitted(
        self, pulled: tuple[Batch, ...] | None, samples: Samples, iteration: int
    ) -> tuple[Batch, ...] | None:
        """If it `cycles`: bring what it gave to `len(samples)`, starting again at its end."""
        raise NotImplementedError


class Source(_Origin):
    """Samples that are pulled in order, on the thread that runs the pipeline."""

    is_fed = True

    @property
    def gives_batches(self) -> bool:
        """False if it gives one sample at a time."""
        return True

    def open(self, batch_size: int) -> Feed:
        raise NotImplementedError

    def run(self, ctx: Context) -> NoReturn:
        raise TypeError("a source's samples arrive with the batch")


class _Input(Source, kind="input"):
    """An array that is given with each call, outside any pipeline."""


def input_node(device: str = "cpu") -> DataNode:
    """Return the node of an array that each call gives."""
    node: DataNode = _Input(device="gpu" if device == "gpu" else None)()
    return node


def has_own_samples(step: Step) -> bool:
    """Whether a step is a reader, or a source other than a call's input."""
    return isinstance(step.operator, _Origin) and not isinstance(step.operator, _Input)


def describe_sample(step: Step, position: int, index: int) -> str:
    """Name a sample for people: by its file, if the step's first input comes from a reader."""
    while step.inputs:
        step = step.inputs[0].step
    if isinstance(step.operator, Reader):
        return step.operator.describe(index)
    return f"the sample at position {position}"
