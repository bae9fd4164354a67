"""The instruction set of a recorded plan, and the memory that the interpreter works on.

A sample's numbers live in a frame of int64 slots, where a float is held as its bits. An
instruction is six words: the operation, a target, and the operands `a` and `b`. An operand is two
words, a slot and an offset that is added to it, so a constant is an offset from the slot `ZERO`.
Some instructions have further words, which `length` counts.

A unit is the code of one step, or of several fused ones. An arena is a block of memory that is
filled from its start. A site is a place in the code that uploads to the GPU or launches on it.
"""

from collections.abc import Sequence

# These put a function of `a` and `b` in the target slot.
ADD, SUB, MUL, FLOOR_DIVIDE, MOD, AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT = range(10)
MIN, MAX, LESS, LESS_EQUAL, EQUAL, UNEQUAL = range(10, 16)
SIZE = 16
"""A product of extents, which is `TOO_LARGE` if either is negative or the product is too large."""
F_ADD, F_SUB, F_MUL, F_DIVIDE, F_MOD, F_COPYSIGN = range(17, 23)
F_MIN, F_MAX, F_LESS, F_LESS_EQUAL, F_EQUAL, F_UNEQUAL = range(23, 29)
F_FLOOR, F_CEIL, F_TRUNC, F_RINT, F_SQRT, F_COS, F_SIN = range(29, 36)
TO_FLOAT, TO_INT, TO_FLOAT32_BITS, FROM_FLOAT32_BITS = range(36, 40)
SELECT = 40
"""Gives `a` where a third operand is not 0, and else `b`."""

LOAD = 41
"""Reads an integer of `abs(b)` bytes at the address `a`. It is signed if `b` is negative."""
STORE = 42
"""Writes `b` at the address `a`, in as many bytes as the target says."""
GATHER = 43
"""Puts `a` further operands in the slots from the target on."""
READ, WRITE = 44, 45
"""Copy `b` slots from or to the sample's column of the batch's table, from its row `a` on."""
ALLOCATE = 46
"""Gives the address of `a` bytes from the arena `b`."""
LAUNCH = 47
"""Calls the host function `a` on the row at the target. If `b` is set, threads may share it."""
ENQUEUE = 48
"""Adds the row at the target, of `b` slots, to the table of the GPU launch at the site `a`."""
UPLOAD = 49
"""Stages `b` bytes at `a` for the GPU. Two words follow: a site, and whether they are constant."""
GUARD = 50
"""Goes on if `a` equals `b`, and else jumps to the address in a further word.

That address is 0 until another variant is linked. The target is the guard's number in its unit.
"""
ENTER = 51
"""Goes to the code of unit `a`. If `b` is set, the time so far counts for the current unit."""
PYTHON = 52
"""Returns to Python for the action `a`."""
PAUSE = 53
"""Saves as many slots as the target says, and leaves the sample until the action `a` has run."""
CLAIM = 54
"""Takes up a paused sample that may go on, or else the batch's next one."""
STOP = 55

NAMES = {value: name for name, value in dict(globals()).items() if isinstance(value, int)}

WORDS = 6

OUT_OF_BOUNDS, SPLIT = -1, -2
"""Why a launch returns to Python. Any other reason is the operation that could not go on."""

# The frame's first slots.
ZERO, UNIT, RESUME_AT, AWAITED, SAVED_SLOTS, RESERVED = range(6)

# An arena's fields. Where it holds staged uploads, `SHIFT` leads to their place on the GPU.
BASE, CURSOR, END, SHIFT, ARENA_FIELDS = range(5)
SAMPLE_ARENA, DEVICE_ARENA, STAGING_ARENA, FIRST_RESULT_ARENA = range(4)
"""The first arena starts again with each sample. The others last as long as the batch."""

# What a batch's workers share: the next sample, and for each arena a dense buffer's address and
# its bytes for each sample.
NEXT_SAMPLE, DENSE = 0, 8
UNDECIDED, RAGGED = -1, -2
"""In place of a dense buffer's bytes: Python has yet to allocate it, or there is none."""

# A site's fields: its launch table or its last upload, and the address of that on the GPU.
HOST_ADDRESS, DEVICE_ADDRESS, ROWS, IS_RAGGED, SITE_FIELDS = range(5)
UPLOADED_FOR = ROWS

# The interpreter's state. A stop leaves its reason, target and operands in the first four.
REASON, TARGET, A, B, AT, SAMPLE, FRAME, ENTRIES, ARENAS, TIMES, MAY_SPLIT = range(11)
SITES, USED_SITES, USED_COUNT, SAVED, SAVED_WIDTH, PAUSED, PAUSED_COUNT = range(11, 18)
RESUMED, RESUMED_COUNT, FIRST_UNIT, SHARED, TABLE, COUNT, ELAPSED, TIMESPEC = range(18, 26)
STATE_FIELDS = TIMESPEC + 2


def length(words: Sequence[int], at: int) -> int:
    """Return the number of words in the instruction that starts at `at`."""
    further = {SELECT: 2, GATHER: 2 * words[at + 3], UPLOAD: 2, GUARD: 1}
    return WORDS + further.get(words[at], 0)


def listing(words: Sequence[int]) -> list[str]:
    """Return some code in readable form, with one instruction on each line."""
    lines, at = [], 0
    while at < len(words):
        end = at + length(words, at)
        last = at + WORDS if words[at] in (UPLOAD, GUARD) else end
        operands = [_spelled(*words[place : place + 2]) for place in range(at + 2, last, 2)]
        lines.append(f"{NAMES[words[at]].lower()} {words[at + 1]}: {', '.join(operands)}")
        at = end
    return lines


def _spelled(slot: int, offset: int) -> str:
    number = f"{offset:+}" if abs(offset) < 1 << 32 else f"{offset:+#x}"
    return f"${slot}{number if offset else ''}" if slot else number.removeprefix("+")
