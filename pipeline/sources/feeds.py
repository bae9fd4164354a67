"""Pulls all of a pipeline's feeds for one batch, so that they stay aligned."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from dalliance.kernels.batch import Batch
from dalliance.pipeline.operators.errors import release_frames, warn_user
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import Feed
from dalliance.pipeline.sources.samples import Samples

Pulled: TypeAlias = tuple[Batch, ...] | None


def _leading(feeds: Mapping[Step, Feed]) -> list[Step]:
    """Return the feeds whose end is an epoch's. One that cycles gives way to anything else."""
    return [step for step, feed in feeds.items() if not feed.cycles]


def epoch_lengths(feeds: Mapping[Step, Feed], reader_steps: int | None) -> list[float | None]:
    """Return the number of batches, where it is known, of each thing that can end an epoch."""
    leaders = _leading(feeds)
    if not leaders and reader_steps is None and len({feed.length for feed in feeds.values()}) == 1:
        leaders = list(feeds)
    return [reader_steps, *(feeds[step].length for step in leaders)]


def _cut_to(count: int, pulled: Pulled, batch_size: int) -> Pulled:
    """Cut a full batch to the readers' short last one. DALI's readers never give a short one."""
    if not pulled or any(len(batch) != batch_size for batch in pulled):
        return pulled
    warn_user(
        f"the readers' last batch has {count} of {batch_size} samples, so the rest of an external "
        "source's batch is left out. A source that must stay in step with the readers has to start "
        "again with each epoch; to end this warning, give it batch=False"
    )
    return tuple(batch.take(slice(count)) for batch in pulled)


def pull_together(
    feeds: Mapping[Step, Feed],
    samples: Samples,
    iteration: int,
    batch_size: int,
    has_reader: bool,
    blame: Callable[[Exception, Step], None],
) -> dict[Step, Pulled]:
    """Return what each feed gave. A None among them ends the epoch."""
    pulled: dict[Step, Pulled] = {}
    errors = []
    # A feed that fails has used up its batch, so the others must use up theirs.
    for step, feed in feeds.items():
        try:
            pulled[step] = feed.pull(samples, iteration)
        except Exception as error:
            blame(error, step)
            errors.append(error)
    for each in errors[1:]:
        release_frames(each)
    if errors:
        raise errors[0]
    leaders = _leading(feeds)
    if has_reader and len(samples) < batch_size:
        for step in leaders:
            pulled[step] = _cut_to(len(samples), pulled[step], batch_size)
    if len(leaders) == len(feeds):
        return pulled
    counts = {step: len(batches[0]) if batches else 0 for step, batches in pulled.items()}
    # Feeds that all cycle have an epoch's end where they all end at once.
    wanted = len(samples) if has_reader else max(counts.values())
    wanted = min((counts[step] for step in leaders), default=wanted)
    for step in feeds:
        if step not in leaders and 0 < wanted != counts[step] <= batch_size:
            part = samples.take(slice(wanted))
            try:
                pulled[step] = feeds[step].fitted(pulled[step], part, iteration)
            except Exception as error:
                blame(error, step)
                raise
    return pulled
