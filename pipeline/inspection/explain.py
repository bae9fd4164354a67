"""Describes a pipeline's plan and the code generated for it."""

from collections.abc import Iterable
from typing import Any

from dalliance.kernels.cpu import jit
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import Step


def _source(kernel: Kernel, on_gpu: bool) -> str:
    if on_gpu:
        from dalliance.kernels.cuda.render import render

        return render(kernel)
    return jit.source(kernel)


def explain(graph: Graph, used: Iterable[tuple[Step, Any]], code: bool) -> str:
    used = list(used)
    lines = []
    stages = {
        "Sample stage, in chunks on the threads:": graph.sample_stage,
        "Batch stage, once for each batch:": graph.batch_stage,
    }
    for title, steps in stages.items():
        lines += [title] if steps else []
        for step in steps:
            inputs = [graph.labels[node.step.identity] for node in step.inputs]
            inputs += [f"{k}={graph.labels[v.step.identity]}" for k, v in step.arguments.items()]
            notes = ["gpu" if step in graph.on_gpu else "cpu"]
            if step.branch is not None:
                selector = graph.labels[step.branch.selector.step.identity]
                notes.append(f"where {selector} is {step.branch.value}")
            kernels = [kernel.name for owner, kernel in used if owner is step]
            if kernels:
                notes.append(f"kernels: {', '.join(kernels)}")
            elif step in graph.fused_into:
                notes.append(f"fused into {graph.labels[graph.fused_into[step].identity]}")
            label = graph.labels[step.identity]
            lines.append(f"  {label}({', '.join(inputs)})  [{'; '.join(notes)}]")
    traced = {(k, step in graph.on_gpu): None for step, k in used if isinstance(k, Kernel)}
    for kernel, on_gpu in traced if code else ():
        lines += ["", f"Kernel {kernel.name}:", _source(kernel, on_gpu)]
    return "\n".join(lines)
