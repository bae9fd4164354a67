"""The one place that applies operators' rules for roles."""

from collections.abc import Sequence
from typing import Any

from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.declaration import Declaration
from dalliance.pipeline.operators.roles import Rule
from dalliance.pipeline.operators.sample import Sample


def is_spared(operator: Declaration, ctx: Context, inputs: Sequence[Any]) -> bool:
    """Whether the first input passes through the operator unchanged."""
    if not inputs or inputs[0] is None or inputs[0].role is None:
        return False
    rule = operator.role_rules[inputs[0].role]
    return rule is Rule.SPARED or (rule is Rule.SPARED_IN_LIST and ctx.in_list)


def run_with_roles(operator: Declaration, ctx: Context, inputs: Sequence[Any]) -> list[Sample]:
    """Run an operator, unless it spares its input, and give the outputs their roles."""
    roles = [x.role for x in inputs if x is not None and x.role is not None]
    rules = [operator.role_rules[role] for role in roles]
    if Rule.REFUSED in rules:
        raise ValueError(
            "an input must not be masks, keypoints, boxes or their labels, but one is marked as "
            f"{roles[rules.index(Rule.REFUSED)].kind}"
        )
    if is_spared(operator, ctx, inputs):
        return [operator.spared(ctx, inputs[0].stored())]
    result: Any = operator.run(ctx, *inputs)
    outputs = list(result) if isinstance(result, tuple | list) else [result]
    if not roles or Rule.ASSIGNED in rules:
        return outputs
    return [
        output.marked(_role_of(operator, index, output, inputs))
        for index, output in enumerate(outputs)
    ]


def _role_of(operator: Declaration, index: int, output: Sample, inputs: Sequence[Sample]) -> Any:
    source = operator.role_source(index, output, inputs)
    if source is None or source.role is None:
        return None
    role, rule = source.role, operator.role_rules[source.role]
    if rule is Rule.MOVED:
        return role
    if rule is Rule.SELECTED:
        return role.adapted(source, output) if role.fits(output) else None
    is_kept = rule is not Rule.DROPPED and role.is_kept(source, output)
    return role.adapted(source, output) if is_kept else None
