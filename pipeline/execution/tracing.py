"""Traces one unit of a plan on the sample that needs it."""

from __future__ import annotations

import numpy as np

from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan.recorder import Machine, Paused, Recorder
from dalliance.pipeline.execution.emitting import Emitter
from dalliance.pipeline.execution.frames import run_step
from dalliance.pipeline.execution.plan import Plan, Unit, Variant
from dalliance.pipeline.execution.step_context import StepContext
from dalliance.pipeline.graph.graph import ancestry, input_branches
from dalliance.pipeline.operators.errors import blame
from dalliance.pipeline.operators.node import Branch, DataNode, Step


def trace(
    plan: Plan, unit: Unit, machine: Machine, guard: tuple[int, int] | None, unshared: list[Variant]
) -> int:
    """Add a variant to a unit, and return the address at which the sample goes on.

    `guard` is the number and the address of the guard that the sample failed, if there is one.
    If the unit is full, the variant goes to `unshared` and serves this sample alone.
    """
    recorder = Recorder(machine, plan.first_free_slot, guard[0] if guard else None)
    emitter = Emitter(plan, unit, recorder)
    try:
        _record(emitter)
        recorder.require_complete()
    except Paused:
        pass
    except Exception as error:
        step = emitter.step
        blame(error, plan.graph.culprit(step), from_user=step.operator.calls_user)
        raise
    finally:
        work, kept_alive = emitter.work, emitter.kept_alive
        # An action may refer to its context, which must not keep the plan or the worker alive.
        vars(emitter).clear()
        recorder.close()
    code = np.array(recorder.words, np.int64)
    variant = Variant(code, recorder.entry, work, kept_alive)
    if unit.is_full:
        unshared.append(variant)
    else:
        plan.add(unit, variant, guard[1] if guard else None)
    return address_of(code) + 8 * recorder.executed


def _record(emitter: Emitter) -> None:
    plan, unit = emitter.plan, emitter.unit
    emitter.step = plan.last_step(unit)
    if _takes(emitter, emitter.step.branch):
        for step in unit.steps:
            emitter.step = step
            _record_step(emitter, step)
        if unit.export:
            emitter.export(unit.export)
    if unit is plan.stages[unit.is_late].units[-1]:
        emitter.recorder.emit(i.CLAIM, 0)
    else:
        emitter.recorder.emit(i.ENTER, 0, (i.ZERO, unit.number + 1), (i.ZERO, bool(emitter.work)))


def _takes(emitter: Emitter, branch: Branch | None) -> bool:
    """Whether the sample takes a branch."""
    ctx = StepContext(emitter, emitter.step)
    for each in reversed(list(ancestry(branch))):
        selector = emitter.fetch(each.selector)
        if selector.size != 1:
            raise ValueError("a condition must be one value for each sample")
        if ctx.load(selector) != each.value:
            return False
    return True


def _record_step(emitter: Emitter, step: Step) -> None:
    ctx, operator = StepContext(emitter, step), step.operator
    if operator.is_fed:
        for index in range(operator.output_count):
            if (step.serial, index) in emitter.plan.rows:
                ctx.observe(index, emitter.fetch(DataNode(step, index)))
        return
    inputs = []
    for node, branch in zip(step.inputs, input_branches(step), strict=True):
        x = emitter.fetch(node) if branch is step.branch or _takes(emitter, branch) else None
        if x is not None and x.device == "gpu" != ctx.device and operator.reads_inputs:
            x = ctx.on_host(x)
        inputs.append(x)
    for index, output in enumerate(run_step(emitter, step, ctx, inputs)):
        emitter.keep((step.serial, index), output)
        ctx.observe(index, output)
