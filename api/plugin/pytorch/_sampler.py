"""Takes the epoch's number from a trainer, which gives it to a loader's `sampler`."""

import warnings

from dalliance.pipeline import ranks
from dalliance.pipeline.pipeline import Pipeline
from dalliance.plugin.pytorch._group import Membership


class Sampler:
    """As with a `DistributedSampler`, `set_epoch` leaves a loop that has begun alone.

    That matters for a loader without a length: Lightning takes its very first batch ahead of
    `set_epoch`, and would get that batch twice.
    """

    def __init__(self, pipeline: Pipeline, membership: Membership):
        self._pipeline, self._membership = pipeline, membership
        self.due: int | None = None
        """The epoch that the next loop is to give."""

    def set_epoch(self, epoch: int) -> None:
        """Make `epoch` that of the next loop to take its first batch. Every rank must call this."""
        self._membership.require_one_count()
        if ranks.can_restart(self._pipeline):
            self.due = epoch

    def begin_loop(self) -> None:
        if self.due is not None:
            self._pipeline.set_epoch(self.due)
            self.due = None

    def note_batch(self, epoch: int) -> None:
        """Warn if a loop goes on with another epoch than the trainer has just named."""
        due, self.due = self.due, None
        if due not in (None, epoch):
            warnings.warn(
                f"the trainer named epoch {due} after it had taken a batch of epoch {epoch}, so "
                f"this loop stays in epoch {epoch}. Lightning does that when it resumes a loader "
                "without a length; use a reader, such as fn.readers.dataset",
                stacklevel=2,
            )
