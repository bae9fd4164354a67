"""Describes a pipeline's recorded plan, and the code generated for it."""

from collections.abc import Iterator

from dalliance.kernels.cpu import jit
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.instructions import listing
from dalliance.pipeline.execution.actions import BatchAction, SampleAction
from dalliance.pipeline.execution.plan import Plan, Unit
from dalliance.pipeline.operators.node import Step

_TITLES = "Sample stage, shared among the threads:", "Batch stage, on one thread:"


def explain(plan: Plan, code: bool) -> str:
    graph, lines = plan.graph, []
    units = {unit.steps[-1]: unit for unit in plan.units if unit.steps}
    for title, steps in zip(_TITLES, (graph.sample_stage, graph.batch_stage), strict=True):
        lines += [title] if steps else []
        lines += [
            f"  {_call(plan, s)}  [{'; '.join(_notes(plan, s, units.get(s)))}]" for s in steps
        ]
    if code:
        lines += [line for unit in plan.units for line in _instructions(plan, unit)]
        used = [work for unit in plan.units for each in unit.variants for _, work in each.work]
        for kernel, device in dict.fromkeys(used):
            if isinstance(kernel, Kernel):
                lines += ["", f"Kernel {kernel.name}:", _source(kernel, device)]
    return "\n".join(lines)


def _call(plan: Plan, step: Step) -> str:
    labels = plan.graph.labels
    inputs = [labels[node.step.identity] for node in step.inputs]
    inputs += [f"{name}={labels[node.step.identity]}" for name, node in step.arguments.items()]
    return f"{labels[step.identity]}({', '.join(inputs)})"


def _notes(plan: Plan, step: Step, unit: Unit | None) -> Iterator[str]:
    graph = plan.graph
    yield "gpu" if step in graph.on_gpu else "cpu"
    if step.branch is not None:
        yield f"where {graph.labels[step.branch.selector.step.identity]} is {step.branch.value}"
    if step in graph.fused_into:
        yield f"fused into {graph.labels[graph.fused_into[step].identity]}"
    if unit is None:
        return
    used = [work for variant in unit.variants for _, (work, _) in variant.work]
    actions = [each for each in used if isinstance(each, SampleAction | BatchAction)]
    if kernels := dict.fromkeys(each.name for each in used if each not in actions):
        yield f"kernels: {', '.join(kernels)}"
    yield from dict.fromkeys(action.name for action in actions)
    count = len(unit.variants)
    yield f"{count} recorded variant{'s' * (count != 1)}"
    if unit.is_full:
        yield "no room for more, so samples that fit none are planned in Python"


def _instructions(plan: Plan, unit: Unit) -> Iterator[str]:
    name = plan.graph.labels[plan.last_step(unit).identity]
    name = f"the export of {name}" if unit.export else name
    for number, variant in enumerate(unit.variants):
        yield from ("", f"Plan of {name}, variant {number}:")
        yield from (f"  {line}" for line in listing(variant.code[variant.entry :].tolist()))


def _source(kernel: Kernel, device: str) -> str:
    if device == "gpu":
        from dalliance.kernels.cuda.render import render

        return render(kernel)
    return jit.source(kernel)
