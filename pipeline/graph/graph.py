"""A checked graph: the steps that its outputs need, with their names, devices and stages."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dalliance.pipeline.graph.fusion import fuse_steps
from dalliance.pipeline.operators.node import Branch, DataNode, Identity, NodeKey, Step


def input_branches(step: Step) -> Sequence[Branch | None]:
    """Return, for each input, the branch whose samples the step takes from it."""
    return step.operator.input_branches or [step.branch] * len(step.inputs)


def ancestry(branch: Branch | None) -> Iterator[Branch]:
    """Yield a branch, and then those around it."""
    while branch is not None:
        yield branch
        branch = branch.parent


def _read_by_host(step: Step) -> list[DataNode]:
    """Return the nodes that the host reads to plan a step."""
    branches = {step.branch, *input_branches(step)}
    selectors = [each.selector for branch in branches for each in ancestry(branch)]
    return [*step.arguments.values(), *selectors]


def needs(step: Step) -> list[DataNode]:
    return [*step.inputs, *_read_by_host(step)]


class Graph:
    """The steps that the outputs need, divided into two stages.

    Several threads share a batch's sample stage. One thread then runs the batch stage, which
    holds whatever mixes samples or uses the GPU, and all that follows from it.
    """

    def __init__(
        self,
        outputs: Sequence[DataNode],
        written: Iterable[Identity] = (),
        *,
        device: str = "cpu",
        fuse: bool = True,
        cpu_only: bool = False,
    ):
        self.outputs = tuple(outputs)
        written = set(written)
        self.steps = self._reachable([step for identity in written for step in identity.sinks])
        self.labels: dict[Identity, str] = {}
        self.streams: dict[Identity, tuple[int | None, str]] = {}
        """The seed, unless it is the pipeline's, and the name that key an operator's draws."""
        self._name({*written, *(step.identity for step in self.steps)})
        self._check_branches()
        self.on_gpu: set[Step] = set()
        """The steps that compute on the GPU."""
        self._gives_gpu: set[Step] = set()
        if cpu_only:
            device = "cpu"
        else:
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
        self.consumers: dict[NodeKey, list[Step]] = {}
        """By its key, the steps that take a node which the user does not get."""
        given = {node.key for node in outputs}
        for step in self.steps:
            for key in {node.key for node in needs(step)} - given:
                self.consumers.setdefault(key, []).append(step)
        stored = [*outputs, *(node for step in self.steps for node in _read_by_host(step))]
        self.fused_into = fuse_steps(self.steps, stored, self.on_gpu, late) if fuse else {}
        """For a step that is not stored, the last step of the kernel that it joins."""

    def unfused(self) -> Graph:
        """Return the same graph with every step's result stored."""
        graph = copy.copy(self)
        graph.fused_into = {}
        return graph

    def culprit(self, step: Step) -> str:
        """Return a step's label and the user's line, with which its errors begin."""
        return f"{self.labels[step.identity]} ({step.identity.location})"

    def _reachable(self, sinks: list[Step]) -> list[Step]:
        found, stack = set(), [*sinks, *(node.step for node in self.outputs)]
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
                self.streams[identity] = identity.seed, identity.operator.stream_name
            elif parent is None or identity.name:
                self.streams[identity] = None, label
            else:
                seed, name = self.streams[parent]
                self.streams[identity] = seed, f"{name}/{own}"

    def _check_branches(self) -> None:
        uses: list[tuple[DataNode, Branch | None]] = [(node, None) for node in self.outputs]
        for step in self.steps:
            uses += zip(step.inputs, input_branches(step), strict=True)
            uses += [(node, step.branch) for node in _read_by_host(step)]
        for node, branch in uses:
            if node.step.branch is not None and node.step.branch not in ancestry(branch):
                raise ValueError(
                    f"{self.culprit(node.step)} runs only for the samples that take its branch, "
                    "but its result is used outside it; give the value in every branch"
                )

    def _place(self, device: str) -> None:
        # What the host must read is computed there, so that planning never waits for the GPU.
        host_steps: set[Step] = set()
        for step in reversed(self.steps):
            operator = step.operator
            host_steps.update(node.step for node in _read_by_host(step))
            pinned = operator.host_only or (step in host_steps and operator.device != "gpu")
            if operator.reads_inputs and (pinned or operator.device == "cpu"):
                host_steps.update(node.step for node in step.inputs)
        for step in self.steps:
            operator = step.operator
            inherits = operator.reads_inputs and any(
                node.step in self._gives_gpu for node in step.inputs
            )
            if operator.device is not None:
                wants_gpu = operator.device != "cpu"
            else:
                automatic = inherits or (device == "gpu" and step not in host_steps)
                wants_gpu = automatic and not operator.host_only
            if wants_gpu:
                self._gives_gpu.add(step)
                if not operator.host_only:
                    self.on_gpu.add(step)
