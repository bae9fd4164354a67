"""DALI's PyTorch iterators, for ported scripts."""

from collections.abc import Sequence
from typing import Any, Self

from dalliance.pipeline.pipeline import Pipeline
from dalliance.plugin.base_iterator import BaseIterator, LastBatchPolicy, Outputs
from dalliance.plugin.pytorch._group import Membership
from dalliance.plugin.pytorch._tensors import BatchSamples, as_torch


class DALIGenericIterator(BaseIterator):
    """Yields a list with a dict of tensors for each pipeline, in the pipelines' shapes and dtypes.

    If the shards are these pipelines, or the ranks of torch.distributed, all take the first one's
    seed. After each step, `samples` tells for each pipeline which samples its batch holds.

    Args:
        pipelines: A pipeline, or a list of them with one batch size.
        output_map: A name for each output.
        size: Without `reader_name`, the samples in an epoch, over all of `pipelines`. With
            neither, an epoch ends where an external source does, and a reader never ends.
        reader_name: The reader whose data set is one epoch.
        auto_reset: Go on into the next epoch after StopIteration. Otherwise `reset()` or a new
            `for` loop does. A loop that was left early is continued by the next.
        fill_last_batch: An older way to choose FILL (True) or PARTIAL (False).
        last_batch_policy: By default the pipeline's `last_batch`, if it was given, and else FILL.
        last_batch_padded: With `size` and a pipeline that wraps, whether each epoch counts its
            samples afresh. Otherwise those that filled the last step count towards the next.
        dynamic_shape, prepare_first_batch: Accepted, and without effect.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy | None = None,
        prepare_first_batch: bool = True,
    ):
        super().__init__(
            pipelines, size, reader_name, auto_reset, fill_last_batch, last_batch_policy,
            last_batch_padded,
        )  # fmt: skip
        self.output_map = self._checked_names(output_map)
        self.samples: list[BatchSamples] = []
        self._as_list = [False] * len(output_map)
        self._membership = Membership(self._pipes)
        self._membership.join()

    def __iter__(self) -> Self:
        self._membership.join()
        return super().__iter__()

    def _deliver(self, batches: list[tuple[Outputs, int]]) -> list[dict[str, Any]]:
        self.samples = [BatchSamples(outputs[0], count) for outputs, count in batches]
        return [
            {
                name: as_torch(batch, as_list)[:count]
                for name, batch, as_list in zip(
                    self.output_map, outputs, self._as_list, strict=True
                )
            }
            for outputs, count in batches
        ]


class DALIClassificationIterator(DALIGenericIterator):
    """A `DALIGenericIterator` whose two outputs are named "data" and "label"."""

    def __init__(self, pipelines: Pipeline | Sequence[Pipeline], *args: Any, **options: Any):
        super().__init__(pipelines, ["data", "label"], *args, **options)


class DALIRaggedIterator(DALIGenericIterator):
    """A `DALIGenericIterator` with `output_types`: DENSE_TAG or SPARSE_LIST_TAG for each output.

    The second gives a list of tensors in every batch, even where the samples have one shape.
    """

    DENSE_TAG, SPARSE_LIST_TAG = "dense", "sparse_list"

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        output_types: Sequence[str] | None = None,
        *args: Any,
        **options: Any,
    ):
        super().__init__(pipelines, output_map, size, reader_name, *args, **options)
        tags = output_types or [self.DENSE_TAG] * len(output_map)
        if len(tags) != len(output_map) or not {*tags} <= {self.DENSE_TAG, self.SPARSE_LIST_TAG}:
            raise ValueError(
                f"output_types must hold DENSE_TAG or SPARSE_LIST_TAG for each output, not {tags}"
            )
        self._as_list = [tag == self.SPARSE_LIST_TAG for tag in tags]
