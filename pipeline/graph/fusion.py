"""Decides which neighbouring pointwise steps share a kernel."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from dalliance.pipeline.operators.node import DataNode, Step

_MAX_FUSED = 32  # operators in one kernel; beyond it compiling costs more than fusing saves


def fuse_steps(
    steps: Sequence[Step],
    stored: Iterable[DataNode],
    on_gpu: Collection[Step],
    late: Collection[Step],
) -> dict[Step, Step]:
    """Return, for each step whose result need not be stored, the last step of its kernel."""
    consumers: dict[Step, list[Step]] = defaultdict(list)
    for step in steps:
        for node in step.inputs:
            consumers[node.step].append(step)
    stored_steps = {node.step for node in stored}
    fused: dict[Step, Step] = {}
    members: Counter[Step] = Counter()
    for step in reversed(steps):
        ends = {fused.get(consumer, consumer) for consumer in consumers[step]}
        if step in stored_steps or not step.operator.fuses or len(ends) != 1:
            continue
        (end,) = ends
        places = {(each.branch, each in on_gpu, each in late) for each in (step, end)}
        if end.operator.fuses and len(places) == 1 and members[end] + 1 < _MAX_FUSED:
            fused[step] = end
            members[end] += 1
    return fused
