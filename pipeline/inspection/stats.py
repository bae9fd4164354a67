"""Where a pipeline's time went."""

from collections import defaultdict
from dataclasses import dataclass

from dalliance.pipeline.execution.runtime import Runtime


@dataclass(frozen=True)
class Stats:
    """Totals since the pipeline started. `print` shows them as a table."""

    batches: int
    """Batches delivered."""
    waited: float
    """Seconds that the consumer spent waiting for batches, pulling sources included."""
    operators: dict[str, float]
    """Seconds of worker time by operator, prefetched batches and compiling included.

    A fused kernel counts under its last operator. For the GPU this is the time to queue the work.
    """

    def __str__(self) -> str:
        total = sum(self.operators.values()) or 1.0
        width = max(map(len, self.operators), default=0)
        rows = sorted(self.operators.items(), key=lambda row: -row[1])
        return "\n".join([
            f"{self.batches} batches; the consumer waited {self.waited:.3f} s",
            *(f"{label:{width}}  {time:8.3f} s  {time / total:4.0%}" for label, time in rows),
        ])  # fmt: skip


def stats_of(runtime: Runtime | None) -> Stats:
    if runtime is None:
        return Stats(0, 0.0, {})
    labels = runtime.executor.graph.labels
    seconds: dict[str, float] = defaultdict(float)
    for step, spent in runtime.executor.seconds():
        seconds[labels[step.identity.written]] += float(spent)
    return Stats(runtime.schedule.delivered, runtime.schedule.waited, dict(seconds))
