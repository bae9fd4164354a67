"""Errors that say which operator failed, and where the user defined it."""

import inspect
import traceback
import warnings
from dataclasses import dataclass
from types import FrameType


@dataclass(frozen=True)
class BadFile:
    """A sample that could not be read or decoded."""

    path: str
    reason: str
    epoch: int
    position: int


class BadFileError(ValueError):
    """One or more files could not be read or decoded. `files` lists them."""

    def __init__(self, message: str, files: tuple[BadFile, ...] = ()):
        super().__init__(message)
        self.files = files
        self.user_error: Exception | None = None
        """What a user's own loading code raised. With `on_error="raise"` it is raised instead."""


class BadSample(Exception):
    """An operator raises this when the sample's file is at fault. The message says how.

    The user gets a `BadFileError` that names the file, unless `on_error` says otherwise.
    """

    def __init__(self, reason: str, user_error: Exception | None = None):
        super().__init__(reason)
        self.user_error = user_error
        """What a user's own loading code raised."""


def own_frames() -> list[FrameType]:
    """Return the calls in progress since the user's code last called this package."""
    frames, frame = [], inspect.currentframe()
    frame = frame and frame.f_back
    while frame and _is_ours(frame):
        frames.append(frame)
        frame = frame.f_back
    return frames


def _is_ours(frame: FrameType) -> bool:
    # The `__init__` that dataclasses writes for a user's operator has the user's globals.
    generated = (frame.f_code.co_filename, frame.f_code.co_name) == ("<string>", "__init__")
    return generated or frame.f_globals.get("__name__", "").split(".")[0] == "dalliance"


def user_line() -> str:
    """Return the file and line of the nearest caller outside this package."""
    frame = own_frames()[-1].f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "an unknown line"


def loggable(text: str) -> str:
    """Escape the bytes of a file's name that are not UTF-8, for which a log would drop the line."""
    return text.encode(errors="backslashreplace").decode()


def warn_user(message: str) -> None:
    """Warn at the line of the nearest caller outside this package."""
    warnings.warn(message, stacklevel=len(own_frames()) + 1)


def release_frames(error: BaseException) -> None:
    """Clear the variables of this package's finished calls that an error leads to.

    They refer back to the error, and that cycle would keep a pipeline's threads and memory until a
    garbage collection. Tracebacks print as before, and users' frames keep their variables.
    """
    waiting: list[BaseException | None] = [error]
    seen: set[int] = set()
    while waiting:
        each = waiting.pop()
        if each is None or id(each) in seen:
            continue
        seen.add(id(each))
        waiting += each.__cause__, each.__context__
        if isinstance(each, BadSample):
            each.user_error = None  # which was raised in its place, and so refers to it
        frame: FrameType | None
        for frame, _ in traceback.walk_tb(each.__traceback__):
            while frame and id(frame) not in seen and _cleared(frame):
                seen.add(id(frame))
                frame = frame.f_back


def _cleared(frame: FrameType) -> bool:
    """Clear a frame if it is ours. Return False if its call is still in progress."""
    is_ours = frame.f_globals.get("__name__", "").startswith("dalliance.")
    if is_ours and not frame.f_code.co_flags & inspect.CO_GENERATOR:  # which would be closed
        try:
            frame.clear()
        except RuntimeError:
            return False
    return True


def blame(error: BaseException, culprit: str, *, from_user: bool = False) -> None:
    """Name the operator in an error, once. Its type and traceback stay as they are."""
    if isinstance(error, BadFileError | BadSample) or vars(error).get("_blamed"):
        return
    vars(error)["_blamed"] = True
    plain = type(error) in (ValueError, TypeError, RuntimeError, FileNotFoundError)
    if plain and not from_user and len(error.args) == 1:
        error.args = (f"{culprit}: {error.args[0]}",)
    else:
        error.add_note(f"raised in {culprit}")
