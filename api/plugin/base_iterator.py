"""The epochs of DALI's iterators, apart from any framework."""

from __future__ import annotations

import enum
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

from dalliance.pipeline import ranks
from dalliance.pipeline.epochs.order import LastBatch
from dalliance.pipeline.execution.interrupts import GoBack, all_or_nothing
from dalliance.pipeline.operators.arguments import static_value
from dalliance.pipeline.pipeline import Pipeline
from dalliance.pipeline.sources.tensors import TensorList

__all__ = ["LastBatchPolicy"]

Outputs: TypeAlias = tuple[TensorList, ...]


class LastBatchPolicy(enum.Enum):
    """What becomes of an epoch's short last batch."""

    FILL = 0
    """It is filled with the epoch's first samples or, if the pipeline wraps, the next epoch's."""
    DROP = 1
    PARTIAL = 2
    """It stays short. A shard with no sample left repeats one, so that ranks stay in step."""


_LAST_BATCH: dict[LastBatchPolicy, LastBatch] = {
    LastBatchPolicy.FILL: "pad",
    LastBatchPolicy.DROP: "drop",
    LastBatchPolicy.PARTIAL: "partial",
}


class BaseIterator:
    """Steps some pipelines together. A subclass turns their batches into its tensors."""

    _first_batch = None  # scripts' subclasses look here for a batch that DALI fetched early

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int,
        reader_name: str | None,
        auto_reset: bool | str | None,
        fill_last_batch: bool | None,
        last_batch_policy: LastBatchPolicy | None,
        last_batch_padded: bool = False,
    ):
        self._pipes = list(pipelines) if isinstance(pipelines, Sequence) else [pipelines]
        if not self._pipes or not all(isinstance(pipe, Pipeline) for pipe in self._pipes):
            raise TypeError(f"pipelines must be a Pipeline or a list of them, not {pipelines!r}")
        if len({pipe.batch_size for pipe in self._pipes}) > 1:
            raise ValueError("the pipelines must have one batch_size")
        if auto_reset not in (True, False, None, "yes", "no"):
            raise ValueError(f'auto_reset must be True, False, "yes" or "no", not {auto_reset!r}')
        self.batch_size = self._pipes[0].batch_size
        self._auto_reset = auto_reset in (True, "yes")
        self._reader_name = reader_name
        self._size = int(size)  # DALI's ResNet script reads this name
        if self._size == 0 or (self._size > 0 and reader_name):
            raise ValueError("give reader_name, or a size above 0, but not both")
        if fill_last_batch is not None:
            last_batch_policy = LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
        # Scripts' subclasses read this and the next four attributes by DALI's names.
        self._last_batch_policy = self._chosen(last_batch_policy)
        self._num_gpus, self._last_batch_padded = len(self._pipes), last_batch_padded
        pipe = self._pipes[0]
        if reader_name:
            self._size = self._shard_size(reader_name)
            meta = pipe.reader_meta(reader_name)
            self._size_no_pad, self._shards_num = meta["epoch_size"], meta["number_of_shards"]
            self._last_batch_padded = meta["pad_last_batch"]
        is_filled = self._last_batch_policy is LastBatchPolicy.FILL and not self._last_batch_padded
        self._wraps = is_filled and ranks.wraps(pipe)
        """Whether the samples that fill an epoch's last step count towards the next epoch."""
        for pipe in self._pipes:
            self._settle_last_batch(pipe)
        self._loops: list[Iterator[Outputs]] = []
        self._epoch = 0
        self._ended = self._cut_off = False
        self._step, self._lead = self._place()
        """The steps done in this epoch, and its samples that the epoch before has taken."""
        self._resize()

    def _chosen(self, policy: LastBatchPolicy | None) -> LastBatchPolicy:
        if policy is not None:
            static_value("last_batch_policy", policy, LastBatchPolicy)
            return policy
        own = ranks.requested_last_batch(self._pipes[0]) or "pad"
        named = (policy for policy, name in _LAST_BATCH.items() if name == own)
        return next(named, LastBatchPolicy.FILL)

    def _shard_size(self, reader_name: str) -> int:
        metas = [pipe.reader_meta(reader_name) for pipe in self._pipes]
        sizes = {(meta["epoch_size"], meta["number_of_shards"]) for meta in metas}
        if len(sizes) > 1:
            raise ValueError(
                f"the pipelines' readers must have one length and num_shards, not {sorted(sizes)}"
            )
        size, shards = sizes.pop()
        if self._last_batch_policy is LastBatchPolicy.DROP:
            return int(size // shards)
        unit = 1 if metas[0]["pad_last_batch"] else self.batch_size
        return int(-(-size // (shards * unit)) * unit)

    def _settle_last_batch(self, pipe: Pipeline) -> None:
        if not pipe.reader_meta():
            return
        last_batch = _LAST_BATCH[self._last_batch_policy]
        if last_batch == "pad" and pipe._defined().settled().last_batch == "wrap":
            last_batch = "wrap"
        sharded = (ranks.requested_shard(pipe)[1] or 1) > 1
        if last_batch == "partial" and (sharded or self._counts_steps):
            last_batch = "pad"  # and trimmed on delivery
        ranks.adopt(pipe, last_batch=last_batch)

    @property
    def _counts_steps(self) -> bool:
        """Whether `size`, and not a reader or a source, ends an epoch."""
        return self._size > 0 and not self._reader_name

    @property
    def _step_size(self) -> int:
        return self.batch_size * len(self._pipes)

    def _place(self) -> tuple[int, int]:
        """Work out `_step` and `_lead` from the pipelines' place, if `size` ends the epochs."""
        if not self._counts_steps:
            return 0, 0
        if not len(self):
            raise ValueError(f"size {self._size} is less than one step, which DROP would drop")
        state = self._pipes[0]._defined()
        order, (epoch, position) = state.settled(), state.cursor
        stride = self.batch_size * order.num_shards
        if order.last_batch == "wrap":
            position += epoch * (order.size or 0)
        if self._wraps:
            return divmod(position // stride * self._step_size % self._size, self._step_size)
        return position // stride % len(self), 0

    def _resize(self) -> None:
        """Make `size` that of the epoch which the pipelines are in, as DALI does."""
        if self._wraps and self._reader_name:
            state = self._pipes[0]._defined()
            order, cursor = state.settled(), state.cursor
            steps = order.steps_left(order.start_of(cursor.epoch, cursor).position)
            self._size = (steps or 0) * self.batch_size

    @property
    def size(self) -> int:
        """The samples in an epoch as DALI counts them: a shard's, or `size` as it was given."""
        return self._size

    def __len__(self) -> int:
        """Return the number of steps in an epoch."""
        if self._counts_steps:
            steps, rest = divmod(self._size, self._step_size)
            return steps + (rest > 0 and self._last_batch_policy is not LastBatchPolicy.DROP)
        if self._wraps and self._reader_name:
            return self._size // self.batch_size
        if not self._reader_name and self._pipes[0].reader_meta():
            raise TypeError("this iterator is endless; give it reader_name or size")
        return min(map(Pipeline.__len__, self._pipes))  # a script's subclass may have its own

    def __bool__(self) -> bool:
        return True

    @property
    def _at_end(self) -> bool:
        if self._counts_steps and self._wraps:
            return self._ended or self._counted >= self._size
        if self._counts_steps:
            return self._ended or self._step >= len(self)
        return self._ended or (bool(self._loops) and self._pipeline_epoch() != self._epoch)

    @property
    def _counted(self) -> int:
        return self._lead + self._step * self._step_size

    @property
    def _next_lead(self) -> int:
        runs_over = self._wraps and self._counts_steps and self._counted >= self._size
        return self._counted % self._size if runs_over else 0

    def _pipeline_epoch(self) -> int:
        return self._pipes[0]._defined().cursor.epoch

    def reset(self) -> None:
        """Go on to the next epoch. As in DALI, this does nothing before an epoch's end."""
        if self._at_end:
            self._restart()
        elif self._step and self._size > 0:
            logging.getLogger("dalliance").warning(
                "the epoch is not finished, so the iterator goes on with it; "
                "to leave an epoch early, call set_epoch"
            )

    def _restart(self) -> None:
        self._cut_off = self._counts_steps and not self._ended
        self._loops, self._step, self._lead, self._ended = [], 0, self._next_lead, False
        self._resize()

    def set_epoch(self, epoch: int) -> None:
        """Make the next batch the first of the pipelines' epoch `epoch`, as `Pipeline` does."""
        for pipe in self._pipes:
            pipe.set_epoch(epoch)
        self._resume()

    def _resume(self) -> None:
        self._restart()
        (self._step, self._lead), self._cut_off = self._place(), False

    def checkpoints(self) -> list[str]:
        """Return each pipeline's checkpoint."""
        return [pipe.checkpoint() for pipe in self._pipes]

    def state_dict(self) -> dict[str, Any]:
        """Return the place of the next batch, in plain strings and numbers."""
        step, lead = (0, self._next_lead) if self._at_end else (self._step, self._lead)
        state = {"checkpoint": self._pipes[0].checkpoint(), "step": step}
        return state | {"lead": lead} if self._wraps else state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from `state_dict`'s place, also with another number of pipelines or ranks."""
        for pipe in self._pipes:
            pipe.restore(ranks.checkpoint_in(state))
        self._resume()
        self._step = state.get("step", self._step)
        self._lead = state.get("lead", self._lead)

    def __iter__(self) -> Self:
        if self._step or self._at_end:  # as in DALI, a subclass's reset is not called at the start
            self.reset()
        return self

    def _bookmark(self) -> GoBack:
        bookmarks, place = [pipe._bookmark() for pipe in self._pipes], vars(self).copy()

        def go_back() -> None:
            vars(self).update(place)
            for each in bookmarks:
                each()

        return go_back

    @all_or_nothing
    def __next__(self) -> Any:
        try:
            if self._at_end:
                raise StopIteration
            batches = self._pull()
        except StopIteration:
            self._ended = self._ended or not self._at_end
            if self._auto_reset:
                self._restart()
            raise
        counts = [self._kept(place, outputs[0]) for place, outputs in enumerate(batches)]
        return self._deliver([pair for pair in zip(batches, counts, strict=True) if pair[1] > 0])

    def next(self) -> Any:
        return next(self)

    def _pull(self) -> list[Outputs]:
        if self._reader_name and not self._loops:
            self._loops = list(map(Pipeline.__iter__, self._pipes))
            self._epoch = self._pipeline_epoch()
        cut_off, self._cut_off = self._cut_off, False
        self._step += 1
        batches, errors = [], []
        # Every pipeline takes its step, whatever the others raise, so that they stay together.
        for place, pipe in enumerate(self._pipes):
            try:
                result = next(self._loops[place]) if self._loops else _run(pipe, cut_off)
                batches.append(pipe._flat(result))
            except Exception as error:
                errors.append(error)
        if errors:
            raise min(errors, key=lambda error: isinstance(error, StopIteration))
        return batches

    def _kept(self, place: int, batch: TensorList) -> int:
        """Count the samples to deliver from one pipeline's batch."""
        if self._last_batch_policy is not LastBatchPolicy.PARTIAL:
            return len(batch)
        if self._counts_steps:
            before = ((self._step - 1) * len(self._pipes) + place) * self.batch_size
            return min(len(batch), self._size - before)
        return max(len(batch) - int(batch.padded.sum()), 1)

    def _checked_names(self, output_map: Sequence[str]) -> list[str]:
        counts = {pipe.num_outputs for pipe in self._pipes}
        distinct = len(set(output_map)) == len(output_map)
        if isinstance(output_map, str) or not distinct or counts != {len(output_map)}:
            raise ValueError(
                f"output_map must be a list with a name of its own for each of the "
                f"{max(counts)} outputs, not {output_map!r}"
            )
        return list(output_map)

    def _deliver(self, batches: list[tuple[Outputs, int]]) -> Any:
        """Convert the first so many samples of each pipeline's outputs."""
        raise NotImplementedError


def _run(pipe: Pipeline, cut_off: bool) -> Any:
    """If `size` cut the last epoch off just before a source's own end, that end is passed over."""
    try:
        return pipe.run()
    except StopIteration:
        if not cut_off:
            raise
        return pipe.run()
