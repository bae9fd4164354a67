"""Plans a graph: the steps that its outputs need, their names, devices, stages and fusion."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dalliance.pipeline.graph.branches import Merge
from dalliance.pipeline.operators.node import Branch, DataNode, Identity, Step

_MAX_FUSED = 32  # operators in one kernel; beyond it compiling costs more than fusing saves


def input_branches(step: Step) -> Sequence[Branch | None]:
    """Return, for each input, the branch whose samples the step takes from it."""
    operator = step.operator
    return operator.branches if isinstance(operator, Merge) else [step.branch] * len(step.inputs)


def _ancestry(branch: Branch | None) -> Iterator[Branch]:
    while branch is not None:
        yield branch
        branch = branch.parent


def _steering(step: Step) -> list[DataNode]:
    """Return the nodes that the host reads to plan a step."""
    branches = {step.branch, *input_branches(step)}
    selectors = [each.selector for branch in branches for each in _ancestry(branch)]
    return [*step.arguments.values(), *selectors]


def needs(step: Step) -> list[DataNode]:
    return [*step.inputs, *_steering(step)]


class Graph:
    """A graph's plan. The sample stage runs in chunks on the threads; then the batch stage, which
    holds whatever mixes samples or uses the GPU and all that follows from it, runs once.
    """

    def __init__(
        self,
        outputs: Sequence[DataNode],
        written: Iterable[Identity] = (),
        *,
        device: str = "cpu",
        fuse: bool = True,
    ):
        self.outputs = tuple(outputs)
        self.steps = self._reachable()
        self.labels: dict[Identity, str] = {}
        self.streams: dict[Identity, tuple[int | None, str]] = {}
        """The seed, unless it is the pipeline's, and the name that key an operator's draws."""
        self._name({*written, *(step.identity for step in self.steps)})
        self._check_branches()
        self.on_gpu: set[Step] = set()
        """The steps that compute on the GPU."""
        self._gives_gpu: set[Step] = set()
        self._place(device)
        self.output_devices = [
            "gpu" if device == "gpu" or node.step in self._gives_gpu else "cpu" for node in outputs
        ]
        self.uses_gpu = bool(self._gives_gpu) or device == "gpu"
        late: set[Step] = set()
        for step in self.steps:
            follows = any(node.step in late for node in needs(step))
            if follows or step in self.on_gpu or step.operator.mixes_samples:
                late.add(step)
        self.sample_stage = [step for step in self.steps if step not in late]
        self.batch_stage = [step for step in self.steps if step in late]
        wanted = [node for step in self.batch_stage for node in needs(step)] + list(outputs)
        self.crossing = {node.key for node in wanted if node.step not in late}
        """The keys of the sample stage's nodes that are needed after it."""
        self.takers: dict[tuple[int, int], list[Step]] = {}
        """By its key, the steps that take a node which the user does not get."""
        given = {node.key for node in outputs}
        for step in self.steps:
            for key in {node.key for node in needs(step)} - given:
                self.takers.setdefault(key, []).append(step)
        self.fused_into = self._fuse(late) if fuse else {}
        """For a step that is not stored, the last step of the kernel that it joins."""

    def unfused(self) -> Graph:
        """Return the same plan with every step's result stored."""
        graph = copy.copy(self)
        graph.fused_into = {}
        return graph

    def culprit(self, step: Step) -> str:
        return f"{self.labels[step.identity]} ({step.identity.location})"

    def _reachable(self) -> list[Step]:
        found, stack = set(), [node.step for node in self.outputs]
        while stack:
            step = stack.pop()
            if step not in found:
                found.add(step)
                stack.extend(node.step for node in needs(step))
        return sorted(found, key=lambda step: step.serial)

    def _name(self, identities: set[Identity]) -> None:
        for identity in list(identities):
            while identity.parent is not None:
                identity = identity.parent
                identities.add(identity)
        ordinals: Counter[tuple[Identity | None, str]] = Counter()
        owners: dict[str, Identity] = {}
        for identity in sorted(identities, key=lambda identity: identity.serial):
            parent, kind = identity.parent, identity.kind
            own = f"{kind}#{ordinals[parent, kind]}"
            ordinals[parent, kind] += 1
            label = identity.name or (f"{self.labels[parent]}/{own}" if parent else own)
            if owners.setdefault(label, identity) is not identity:
                raise ValueError(
                    f"the operators at {owners[label].location} and {identity.location} are both "
                    f"named {label!r}; rename one, or give them one seed= to make them draw alike"
                )
            self.labels[identity] = label
            if identity.seed is not None:
                self.streams[identity] = identity.seed, kind
            elif parent is None or identity.name:
                self.streams[identity] = None, label
            else:
                seed, name = self.streams[parent]
                self.streams[identity] = seed, f"{name}/{own}"

    def _check_branches(self) -> None:
        uses: list[tuple[DataNode, Branch | None]] = [(node, None) for node in self.outputs]
        for step in self.steps:
            uses += zip(step.inputs, input_branches(step), strict=True)
            uses += [(node, step.branch) for node in _steering(step)]
        for node, branch in uses:
            if node.step.branch is not None and node.step.branch not in _ancestry(branch):
                raise ValueError(
                    f"{self.culprit(node.step)} runs only for the samples that take its branch, "
                    "but its result is used outside it; give the value in every branch"
                )

    def _place(self, device: str) -> None:
        # What the host must read is computed there, so that planning never waits for the GPU.
        steers: set[Step] = set()
        for step in reversed(self.steps):
            operator = step.operator
            steers.update(node.step for node in _steering(step))
            pinned = operator.host_only or (step in steers and operator.device != "gpu")
            if operator.reads_inputs and (pinned or operator.device == "cpu"):
                steers.update(node.step for node in step.inputs)
        for step in self.steps:
            operator = step.operator
            inherits = operator.reads_inputs and any(
                node.step in self._gives_gpu for node in step.inputs
            )
            if operator.device is not None:
                wants_gpu = operator.device != "cpu"
            else:
                automatic = inherits or (device == "gpu" and step not in steers)
                wants_gpu = automatic and not operator.host_only
            if wants_gpu:
                self._gives_gpu.add(step)
                if not operator.host_only:
                    self.on_gpu.add(step)

    def _fuse(self, late: set[Step]) -> dict[Step, Step]:
        consumers: dict[Step, list[Step]] = defaultdict(list)
        stored = {node.step for node in self.outputs}
        for step in self.steps:
            stored.update(node.step for node in _steering(step))
            for node in step.inputs:
                consumers[node.step].append(step)
        fused: dict[Step, Step] = {}
        members: Counter[Step] = Counter()
        for step in reversed(self.steps):
            ends = {fused.get(consumer, consumer) for consumer in consumers[step]}
            if step in stored or not step.operator.fuses or len(ends) != 1:
                continue
            (end,) = ends
            places = {(each.branch, each in self.on_gpu, each in late) for each in (step, end)}
            if end.operator.fuses and len(places) == 1 and members[end] + 1 < _MAX_FUSED:
                fused[step] = end
                members[end] += 1
        return fused
