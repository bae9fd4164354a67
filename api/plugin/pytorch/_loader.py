"""`Loader`: a pipeline in the place of a PyTorch DataLoader."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import torch

from dalliance.kernels.cached import cached_property
from dalliance.pipeline import ranks
from dalliance.pipeline.execution.interrupts import GoBack, all_or_nothing
from dalliance.pipeline.operators.arguments import static_value
from dalliance.pipeline.operators.roles import Boxes, Instances, Keypoints, Labels, Mask
from dalliance.pipeline.pipeline import Pipeline
from dalliance.pipeline.sources.tensors import TensorList
from dalliance.plugin.pytorch._group import Membership
from dalliance.plugin.pytorch._sampler import Sampler
from dalliance.plugin.pytorch._tensors import BatchSamples, as_torch, pinned


class Loader:
    """Yields a pipeline's batches as tensors, nested as its outputs are, an epoch for each loop.

    The tensors share the batches' memory, which is theirs for as long as they live. Under
    torch.distributed, a pipeline that was given no shard takes its rank's, and all take rank 0's
    seed, so every rank must make its loader. If the process group starts later, as Lightning's
    does, that happens at the first batch. `num_shards=1` on the pipeline keeps it out of that.

    Args:
        pipeline: The pipeline. The places of nested outputs are counted from left to right.
        labels: The places of the outputs to make ready for `cross_entropy`: int64, and without a
            channel axis of length 1. By default these are the integer outputs that hold one number
            for each sample, and those marked as masks.
        ragged: The places of outputs to give as a list of tensors in every batch. Boxes, their
            labels, keypoints and stacks of masks always are; any other is where its shapes differ.
        group: The process group whose ranks are the shards. The default is all ranks.
        pin_memory: Copy the CPU's tensors into pinned memory, so that `to(non_blocking=True)`
            does not wait. Without a GPU it only warns.
    """

    batch_sampler: Any = None
    """Lightning looks for it wherever there is a `sampler`."""

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        labels: Sequence[int] | None = None,
        ragged: Sequence[int] = (),
        group: Any = None,
        pin_memory: bool = False,
    ):
        if not isinstance(pipeline, Pipeline):
            raise TypeError(f"give a Pipeline, such as a pipeline_def's result, not {pipeline!r}")
        self.pipeline = pipeline
        self.batch_size = pipeline.batch_size
        self._labels = None if labels is None else self._places("labels", labels)
        self._ragged = self._places("ragged", ragged)
        self._samples: BatchSamples | None = None
        self._squeezed: dict[int, bool] = {}
        self.pin_memory: bool = static_value("pin_memory", pin_memory, bool)
        if self.pin_memory and not torch.cuda.is_available():
            warnings.warn("pin_memory has no effect, since PyTorch finds no GPU", stacklevel=2)
            self.pin_memory = False
        self._membership = Membership([pipeline], group, takes_shard=True)
        self._membership.join()
        self._sampler = Sampler(pipeline, self._membership)

    def _places(self, name: str, given: Sequence[int]) -> set[int]:
        count = self.pipeline.num_outputs
        places = static_value(name, given, tuple[int, ...])
        if not all(-count <= place < count for place in places):
            raise ValueError(f"{name} must hold places among the {count} outputs, not {given}")
        return {place % count for place in places}

    def __len__(self) -> int:
        self._membership.find_rank()
        return len(self.pipeline)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        self._membership.find_rank()
        return _Loop(self.pipeline, self._begin, self._converted)

    def _begin(self) -> None:
        self._membership.join()
        self._membership.warn_if_not_started()
        self._sampler.begin_loop()

    @cached_property  # so that a subclass may have a `sampler` of its own
    def sampler(self) -> Sampler:
        """Lightning, and loops written for a `DistributedSampler`, call its `set_epoch`."""
        return self._sampler

    @property
    def samples(self) -> BatchSamples:
        """Which samples the batch that was last yielded holds, and which of them are padding."""
        if self._samples is None:
            raise RuntimeError("no batch has been yielded yet")
        return self._samples

    @property
    def epoch(self) -> int:
        """The epoch of the next batch."""
        return self.pipeline.epoch if self._sampler.due is None else self._sampler.due

    def set_epoch(self, epoch: int) -> None:
        """Make the next batch the first of `epoch`. A restored epoch keeps its place."""
        self._membership.find_rank()
        self.pipeline.set_epoch(epoch)
        self._sampler.due = None

    def state_dict(self) -> dict[str, str]:
        """Return the place of the next batch. Any rank's serves all ranks."""
        return {"checkpoint": self.pipeline.checkpoint()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from `state_dict`'s place, also with another batch size or number of ranks."""
        self._membership.find_rank()
        self.pipeline.restore(ranks.checkpoint_in(state))
        self._sampler.due = None

    def _converted(self, result: Any) -> Any:
        outputs = self.pipeline._flat(result)
        self._samples = BatchSamples(outputs[0], len(outputs[0]))
        self._sampler.note_batch(outputs[0].epoch)
        tensors = map(self._output, range(len(outputs)), outputs)
        return self.pipeline._nested(tuple(map(pinned, tensors) if self.pin_memory else tensors))

    def _output(self, place: int, batch: TensorList) -> Any:
        rows = place in self._ragged or isinstance(batch.role, Boxes | Labels | Instances)
        rows = rows or (isinstance(batch.role, Keypoints) and batch.role.per_box)
        result = as_torch(batch, rows)
        is_list = isinstance(result, list)
        is_label: bool | None
        if self._labels is not None:
            is_label = place in self._labels
        elif batch.dtype.kind not in "iu" or isinstance(batch.role, Instances):
            is_label = False
        elif isinstance(batch.role, Mask | Labels):
            is_label = True
        else:
            is_label = (
                True if not is_list and result.ndim == 1 else None
            )  # None: only if of length 1
        layout = batch.layout()
        axis = layout.find("C") - len(layout) if "C" in layout else -1
        tensors = result if is_list else [result]
        if is_label is None:
            is_label = squeezes = self._squeezes(place, not is_list and result.shape[1:] == (1,))
        else:
            # A tensor's only axis stays: it counts a batch's samples, or a sample's boxes.
            may = is_label and tensors[0].ndim > 1 and not isinstance(batch.role, Instances)
            is_stack = is_list and layout.startswith("C")
            fits = may and not is_stack and all(x.shape[axis] == 1 for x in tensors)
            squeezes = may and self._squeezes(place, fits)
        if not is_label:
            return result
        tensors = [(x.squeeze(axis) if squeezes else x).long() for x in tensors]
        return tensors if is_list else tensors[0]

    def _squeezes(self, place: int, fits: bool) -> bool:
        """Whether an output loses an axis of length 1. It never does after it was once longer."""
        if not fits and self._squeezed.get(place):
            warnings.warn(
                f"output {place} lost an axis of length 1 in earlier batches, but now that axis "
                f"has another length, and stays from here on; give ragged=[{place}] and labels= "
                "without it, or mark a stack of masks with fn.as_mask(x, instances=True)",
                stacklevel=2,
            )
        self._squeezed[place] = fits and self._squeezed.get(place, True)
        return self._squeezed[place]


class _Loop:
    """An epoch of converted batches. Ctrl-C in a conversion leaves its batch in the pipeline."""

    def __init__(
        self, pipeline: Pipeline, begin: Callable[[], None], convert: Callable[[Any], Any]
    ):
        self._pipeline, self._batches = pipeline, map(convert, pipeline)
        self._begin, self._has_begun = begin, False

    def _bookmark(self) -> GoBack:
        if not self._has_begun:  # before the bookmark, since it may replace the schedule
            self._begin()
            self._has_begun = True
        return self._pipeline._bookmark()

    def __iter__(self) -> Self:
        return self

    @all_or_nothing
    def __next__(self) -> Any:
        return next(self._batches)
