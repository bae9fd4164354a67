"""Takes back a step that Ctrl-C cuts short, so that going on neither loses nor repeats a batch."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from dalliance.pipeline.operators.errors import release_frames

GoBack: TypeAlias = Callable[[], None]
_Method = TypeVar("_Method", bound=Callable[..., Any])


def all_or_nothing(method: _Method) -> _Method:
    """Wrap a method that delivers a batch. Its object's `_bookmark()` returns a `GoBack`.

    An ordinary error takes its batch's place, so the step stands. Python handles signals at calls
    and loops, and there is neither between the method's end and the user's next instruction. That
    is why this is no context manager.
    """

    @functools.wraps(method)
    def step(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        go_back = None
        try:
            try:
                go_back = self._bookmark()
                return method(self, *args, **kwargs)
            except Exception as error:
                release_frames(error)
                raise
        except Exception:
            raise
        except BaseException as error:
            if go_back and not vars(error).get("_is_of_batch"):
                go_back()
            raise
        finally:
            del go_back  # it leads to the batch's error, whose traceback leads here

    return cast(_Method, step)
