"""Records instructions while Python code runs on the scalars of one real sample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan.scalar import Kind, Operand, Recording, Scalar, from_bits, wrapped

MAX_SLOTS = 1 << 17
"""The most slots that one recording may fill."""

_NOTHING: Operand = (i.ZERO, 0)


class Machine(Protocol):
    """Holds the sample that is being traced."""

    frame: memoryview

    def execute(self, words: Sequence[int]) -> None:
        """Run some instructions on the sample."""


class Paused(BaseException):
    """Ends a recording at the place where its sample must wait for the rest of the batch."""


class Recorder(Recording):
    """One path through some code's guards.

    Instructions run only when a value is asked for. A recording that is made because a guard has
    failed first repeats the path up to that guard. The sample has been through that part, so it
    is not run again: the frame still holds its values, in the same slots.
    """

    def __init__(self, machine: Machine, first_slot: int, failed_guard: int | None):
        self.words: list[int] = []
        self.entry = 0
        """The place of the first word that earlier recordings lack."""
        self.executed = 0
        """The place of the first word that the sample has yet to run."""
        self.next_slot = first_slot
        self.frame, self._execute = machine.frame, machine.execute
        self._last_slot = first_slot + MAX_SLOTS
        self._failed_guard, self._guards = failed_guard, 0
        self._computed: dict[tuple[Any, ...], int] = {}
        self._known: dict[int, int] = {}
        """The slots whose values the guards so far have fixed."""

    def reserve(self, count: int = 1) -> int:
        """Return the first of some new slots."""
        self.next_slot += count
        if self.next_slot > self._last_slot:
            raise ValueError(f"planning one sample takes more than {MAX_SLOTS:,} numbers")
        return self.next_slot - count

    def emit(
        self, op: int, target: int, a: Operand = _NOTHING, b: Operand = _NOTHING, *further: int
    ) -> None:
        self.words += (op, target, *a, *b, *further)

    def gather(self, operands: Sequence[Operand], slot: int | None = None) -> int:
        """Put operands in adjacent slots, and return the first.

        Without `slot`, they go to free slots that only the next instruction may rely on.
        """
        if slot is None:
            slot = self.next_slot = self.reserve(len(operands))
        further = [word for operand in operands for word in operand]
        self.emit(i.GATHER, slot, (i.ZERO, len(operands)), _NOTHING, *further)
        return slot

    def compute(self, op: int, kind: Kind, *operands: Operand) -> Scalar:
        key = op, operands
        if key not in self._computed:
            self._computed[key] = slot = self.reserve()
            a, b, *others = *operands, _NOTHING
            self.emit(op, slot, a, b, *(others[0] if op == i.SELECT else ()))
        return Scalar(self, self._computed[key], kind)

    def catch_up(self) -> None:
        """Run the sample through all that has been recorded."""
        if self._failed_guard is None and self.executed < len(self.words):
            start, self.executed = self.executed, len(self.words)
            self._execute(self.words[start:])

    def peek(self, scalar: Scalar) -> Any:
        self.catch_up()
        return from_bits(wrapped(self.frame[scalar.slot] + scalar.offset), scalar.kind)

    def known(self, scalar: Scalar) -> int | None:
        """Return an integer's value if the guards so far have fixed it."""
        value = self._known.get(scalar.slot)
        return None if value is None else value + scalar.offset

    def guard(self, scalar: Scalar) -> int:
        if scalar.kind == "float":
            raise TypeError("only an integer can be fixed")
        if scalar.slot not in self._known:
            self.catch_up()
            self._known[scalar.slot] = value = self.frame[scalar.slot]
            self._emit_guard((scalar.slot, 0), (i.ZERO, value))
            self.executed = len(self.words) if self._failed_guard is None else 0
        return self._known[scalar.slot] + scalar.offset

    def _emit_guard(self, a: Operand, b: Operand) -> None:
        if self._guards == self._failed_guard:
            self._failed_guard, self.entry = None, len(self.words)
            self.executed = self.entry
        self.emit(i.GUARD, self._guards, a, b, 0)
        self._guards += 1

    def pause(self, action: int) -> None:
        """Make the sample wait for an action on the whole batch.

        Python's stack cannot wait, so the recording ends with a guard that always fails. When the
        sample goes on, a second recording repeats this one and passes that guard.
        """
        self.emit(i.PAUSE, self.next_slot, (i.ZERO, action))
        has_waited = self._failed_guard is not None
        self._emit_guard(_NOTHING, (i.ZERO, 0 if has_waited else 1))
        if not has_waited:
            raise Paused

    def require_complete(self) -> None:
        """Raise if a recording for a failed guard has never reached that guard."""
        if self._failed_guard is not None:
            raise RuntimeError("the operator took another path when it was traced again")

    def close(self) -> None:
        """Drop the machine, so that a scalar which outlives the recording cannot keep it alive."""
        del self.frame, self._execute
