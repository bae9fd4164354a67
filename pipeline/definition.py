"""`pipeline_def`: turns a function that writes a graph into one that makes a pipeline."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from dalliance.pipeline.operators.hints import is_hint
from dalliance.pipeline.pipeline import PIPELINE_ARGUMENTS, Pipeline

_Factory = Callable[..., Pipeline]
_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def pipeline_def(function: Callable[..., Any], /, **settings: Any) -> _Factory: ...
@overload
def pipeline_def(**settings: Any) -> Callable[[Callable[..., Any]], _Factory]: ...
def pipeline_def(function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
    """Decorate a function that returns graph nodes, so that calling it gives a `Pipeline`.

    `Pipeline`'s arguments may be given here or in the call, which wins. One that the function
    also names goes to both, but `device`, `shard_id`, `num_shards`, `repeats` and
    `samples_per_epoch` then go to the function alone. `enable_conditionals=True` lets `if` choose a
    branch for each sample.
    """
    if function is None:
        return functools.partial(pipeline_def, **settings)
    own = inspect.signature(function).parameters
    # DALI's pipelines lack these, so its scripts pass "mixed", or shard and repeat a source.
    shadowed = own.keys() & {"device", "shard_id", "num_shards", "repeats", "samples_per_epoch"}

    @functools.wraps(function)
    def factory(*args: Any, **kwargs: Any) -> Pipeline:
        given = {name: value for name, value in kwargs.items() if _is_setting(name)}
        kwargs = {name: v for name, v in kwargs.items() if name in own or name not in given}
        options = settings | {name: v for name, v in given.items() if name not in shadowed}
        define = function
        if options.pop("enable_conditionals", False):
            from dalliance.pipeline.graph.conditionals import with_conditionals

            define = with_conditionals(function)
        with Pipeline(**options) as pipeline:
            pipeline._set_result(define(*args, **kwargs))
        return pipeline

    return factory


def do_not_convert(function: _Function) -> _Function:
    """Mark a function that `enable_conditionals=True` must call as it is, without rewriting it."""
    vars(function)["autograph_info__"] = None  # diastatic-malt's mark
    return function


def _is_setting(name: str) -> bool:
    return name in PIPELINE_ARGUMENTS or name == "enable_conditionals" or is_hint("Pipeline", name)
