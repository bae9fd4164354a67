"""The native loop that takes samples through a recorded plan, and stops where it needs Python."""

from typing import Any

import numpy as np

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, TOO_LARGE
from dalliance.kernels.blocks import HOST_BLOCK_SIZE
from dalliance.kernels.cpu import floats as f
from dalliance.kernels.cpu.atomics import acquire, atomic_add
from dalliance.kernels.cpu.pointers import View, call, memmove, quotient, span, view
from dalliance.kernels.cpu.system_calls import nanoseconds
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.kernel import COLUMNS_SLOT, ROWS_SLOT
from dalliance.kernels.memory import ALIGNMENT
from dalliance.kernels.plan import instructions as i

_ANY = 1 << 40  # elements of a view whose indices the recorder has checked
_SIGN = -(1 << 63)


def _now(state: View) -> Any:
    return nanoseconds(span(state, i.TIMESPEC, 2))


def _floor_divide(a: int, b: int) -> int:
    """Divide as NumPy does: downwards, and to 0 if `b` is 0."""
    if b == 0 or b == -1:
        return a * b
    whole: int = quotient(a, b)
    return whole - (whole * b != a and (a ^ b) < 0)


def _load(address: int, width: int) -> Any:
    if width == 8 or width == -8:
        return view(address, 1, np.int64)[0]
    if width == -4:
        return view(address, 1, np.int32)[0]
    if width == 4:
        return view(address, 1, np.uint32)[0]
    if width == -2:
        return view(address, 1, np.int16)[0]
    if width == 2:
        return view(address, 1, np.uint16)[0]
    return view(address, 1, np.int8)[0] if width < 0 else view(address, 1, np.uint8)[0]


def _store(address: int, width: int, value: int) -> None:
    if width == 8:
        view(address, 1, np.int64)[0] = value
    elif width == 4:
        view(address, 1, np.int32)[0] = value
    elif width == 2:
        view(address, 1, np.int16)[0] = value
    else:
        view(address, 1, np.int8)[0] = value


def _allocate(state: View, number: int, nbytes: int) -> int:
    """Return an address in an arena, or 0 after telling Python what is lacking."""
    arena = view(state[i.ARENAS] + 8 * i.ARENA_FIELDS * number, i.ARENA_FIELDS, np.int64)
    address: int = arena[i.CURSOR]
    end = address + (max(nbytes, 1) + ALIGNMENT - 1 & -ALIGNMENT)
    if end > arena[i.END]:
        _stop(state, i.ALLOCATE, 0, nbytes, number)
        return 0
    arena[i.CURSOR] = end
    return address


def _allocate_result(state: View, number: int, nbytes: int) -> int:
    """Prefer the sample's place in the batch's dense buffer, if it has the size for it."""
    dense = view(state[i.SHARED] + 8 * (i.DENSE + 2 * number), 2, np.int64)
    each = acquire(span(dense, 1, 1))
    if each == nbytes:
        address: int = dense[0] + state[i.SAMPLE] * nbytes
        return address
    if each == i.UNDECIDED:
        _stop(state, i.ALLOCATE, 1, nbytes, number)
        return 0
    return _allocate(state, number, nbytes)


def _stage(state: View, number: int, nbytes: int) -> bool:
    """Give a site some staged memory, and note the site if this is its first use."""
    site = view(state[i.SITES] + 8 * i.SITE_FIELDS * number, i.SITE_FIELDS, np.int64)
    address = _allocate(state, i.STAGING_ARENA, nbytes)
    if not address:
        return False
    if not site[i.DEVICE_ADDRESS]:
        view(state[i.USED_SITES], _ANY, np.int64)[state[i.USED_COUNT]] = number
        state[i.USED_COUNT] += 1
    shift = view(state[i.ARENAS], _ANY, np.int64)[i.STAGING_ARENA * i.ARENA_FIELDS + i.SHIFT]
    site[i.HOST_ADDRESS], site[i.DEVICE_ADDRESS] = address, address + shift
    return True


def _enqueue(state: View, number: int, row: View, width: int) -> bool:
    site = view(state[i.SITES] + 8 * i.SITE_FIELDS * number, i.SITE_FIELDS, np.int64)
    if not site[i.ROWS] and not _stage(state, number, 8 * width * state[i.COUNT]):
        return False
    table = view(site[i.HOST_ADDRESS], width * state[i.COUNT], np.int64)
    memmove(span(table, site[i.ROWS] * width, width), span(row, 0, width), 8 * width)
    site[i.ROWS] += 1
    if table[ROWS_SLOT] != row[ROWS_SLOT] or table[COLUMNS_SLOT] != row[COLUMNS_SLOT]:
        site[i.IS_RAGGED] = 1
    return True


def _upload(state: View, number: int, address: int, nbytes: int, is_constant: int) -> Any:
    """Return the address on the GPU, or 0. What the site has just uploaded is used again."""
    site = view(state[i.SITES] + 8 * i.SITE_FIELDS * number, i.SITE_FIELDS, np.int64)
    owner = -address if is_constant else state[i.SAMPLE] + 1
    if site[i.UPLOADED_FOR] != owner:
        if not _stage(state, number, nbytes):
            return 0
        memmove(site[i.HOST_ADDRESS], address, nbytes)
        site[i.UPLOADED_FOR] = owner
    return site[i.DEVICE_ADDRESS]


def _pause(state: View, frame: View, slots: int) -> None:
    sample = state[i.SAMPLE]
    frame[i.SAVED_SLOTS] = slots
    memmove(state[i.SAVED] + 8 * state[i.SAVED_WIDTH] * sample, state[i.FRAME], 8 * slots)
    view(state[i.PAUSED], state[i.COUNT], np.int64)[state[i.PAUSED_COUNT]] = sample
    state[i.PAUSED_COUNT] += 1
    arena = view(state[i.ARENAS], i.ARENA_FIELDS, np.int64)
    arena[i.BASE] = arena[i.CURSOR]  # the sample's memory must outlast the others' turns


def _claim(state: View, frame: View) -> Any:
    """Return where the next sample goes on, or 0 if there is none."""
    arena = view(state[i.ARENAS], i.ARENA_FIELDS, np.int64)
    arena[i.CURSOR] = arena[i.BASE]
    if state[i.RESUMED_COUNT]:
        state[i.RESUMED_COUNT] -= 1
        state[i.SAMPLE] = view(state[i.RESUMED], _ANY, np.int64)[state[i.RESUMED_COUNT]]
        saved = state[i.SAVED] + 8 * state[i.SAVED_WIDTH] * state[i.SAMPLE]
        memmove(state[i.FRAME], saved, 8 * view(saved, i.RESERVED, np.int64)[i.SAVED_SLOTS])
        return frame[i.RESUME_AT]
    state[i.SAMPLE] = atomic_add(state[i.SHARED] + 8 * i.NEXT_SAMPLE, 1)
    return state[i.FIRST_UNIT] if state[i.SAMPLE] < state[i.COUNT] else 0


def _stop(state: View, reason: int, target: int, a: int, b: int) -> None:
    state[i.REASON], state[i.TARGET], state[i.A], state[i.B] = reason, target, a, b


@Translated
def interpret(state: View) -> None:
    """Run from `AT`. At a stop, `AT` is where to go on once Python has done its part."""
    frame, at = view(state[i.FRAME], _ANY, np.int64), state[i.AT]
    started = clock = _now(state)
    while True:
        code = view(at, _ANY, np.int64)
        op, target = code[0], code[1]
        a, b = frame[code[2]] + code[3], frame[code[4]] + code[5]
        following = at + 8 * i.WORDS
        if op == i.ADD:
            frame[target] = a + b
        elif op == i.SUB:
            frame[target] = a - b
        elif op == i.MUL:
            frame[target] = a * b
        elif op == i.FLOOR_DIVIDE:
            frame[target] = _floor_divide(a, b)
        elif op == i.MOD:
            frame[target] = a - _floor_divide(a, b) * b if b else 0
        elif op == i.AND:
            frame[target] = a & b
        elif op == i.OR:
            frame[target] = a | b
        elif op == i.XOR:
            frame[target] = a ^ b
        elif op == i.SHIFT_LEFT:
            frame[target] = a << (b & 63)
        elif op == i.SHIFT_RIGHT:
            frame[target] = a >> (b & 63)
        elif op == i.MIN:
            frame[target] = min(a, b)
        elif op == i.MAX:
            frame[target] = max(a, b)
        elif op == i.LESS:
            frame[target] = a < b
        elif op == i.LESS_EQUAL:
            frame[target] = a <= b
        elif op == i.EQUAL:
            frame[target] = a == b
        elif op == i.UNEQUAL:
            frame[target] = a != b
        elif op == i.SIZE:
            fits = 0 <= a <= MAX_SAMPLE_SIZE and 0 <= b <= MAX_SAMPLE_SIZE
            frame[target] = min(a * b, TOO_LARGE) if fits else TOO_LARGE
        elif op == i.F_ADD:
            frame[target] = f.add(a, b)
        elif op == i.F_SUB:
            frame[target] = f.subtract(a, b)
        elif op == i.F_MUL:
            frame[target] = f.multiply(a, b)
        elif op == i.F_DIVIDE:
            frame[target] = f.divide(a, b)
        elif op == i.F_MOD:
            frame[target] = f.remainder(a, b)
        elif op == i.F_COPYSIGN:
            frame[target] = a & ~_SIGN | b & _SIGN
        elif op == i.F_MIN:
            frame[target] = a if f.less(a, b) else b
        elif op == i.F_MAX:
            frame[target] = a if f.less(b, a) else b
        elif op == i.F_LESS:
            frame[target] = f.less(a, b)
        elif op == i.F_LESS_EQUAL:
            frame[target] = f.less_equal(a, b)
        elif op == i.F_EQUAL:
            frame[target] = f.equal(a, b)
        elif op == i.F_UNEQUAL:
            frame[target] = not f.equal(a, b)
        elif op == i.F_FLOOR:
            frame[target] = f.floor(a)
        elif op == i.F_CEIL:
            frame[target] = f.ceil(a)
        elif op == i.F_TRUNC:
            frame[target] = f.trunc(a)
        elif op == i.F_RINT:
            frame[target] = f.rint(a)
        elif op == i.F_SQRT:
            frame[target] = f.sqrt(a)
        elif op == i.F_COS:
            frame[target] = f.cos(a)
        elif op == i.F_SIN:
            frame[target] = f.sin(a)
        elif op == i.TO_FLOAT:
            frame[target] = f.to_float(a)
        elif op == i.TO_INT:
            frame[target] = f.to_int(a)
        elif op == i.TO_FLOAT32_BITS:
            frame[target] = f.to_float32_bits(a)
        elif op == i.FROM_FLOAT32_BITS:
            frame[target] = f.from_float32_bits(a)
        elif op == i.SELECT:
            frame[target] = a if frame[code[6]] + code[7] else b
            following += 16
        elif op == i.LOAD:
            frame[target] = _load(a, b)
        elif op == i.STORE:
            _store(a, target, b)
        elif op == i.GATHER:
            for k in range(a):
                frame[target + k] = frame[code[6 + 2 * k]] + code[7 + 2 * k]
            following += 16 * a
        elif op == i.READ:
            cell, pitch = state[i.TABLE] + 8 * state[i.SAMPLE], 8 * state[i.COUNT]
            for k in range(b):
                frame[target + k] = view(cell + (a + k) * pitch, 1, np.int64)[0]
        elif op == i.WRITE:
            cell, pitch = state[i.TABLE] + 8 * state[i.SAMPLE], 8 * state[i.COUNT]
            for k in range(b):
                view(cell + (a + k) * pitch, 1, np.int64)[0] = frame[target + k]
        elif op == i.ALLOCATE:
            is_result = b >= i.FIRST_RESULT_ARENA
            frame[target] = _allocate_result(state, b, a) if is_result else _allocate(state, b, a)
            if not frame[target]:
                break
        elif op == i.LAUNCH:
            size = frame[target + ROWS_SLOT] * (frame[target + COLUMNS_SLOT] + 3 & ~3)
            if size > 2 * HOST_BLOCK_SIZE and b and state[i.MAY_SPLIT]:
                _stop(state, i.SPLIT, target, a, size)
                at = following
                break
            if size > 0 and call(a, span(frame, target, 1), 0, size) & 1 == 0:
                _stop(state, i.OUT_OF_BOUNDS, target, a, size)
                break
        elif op == i.ENQUEUE:
            row = view(span(frame, target, b), b, np.int64)
            if row[ROWS_SLOT] > 0 and row[COLUMNS_SLOT] > 0 and not _enqueue(state, a, row, b):
                break
        elif op == i.UPLOAD:
            frame[target] = _upload(state, code[6], a, b, code[7])
            following += 16
            if not frame[target]:
                break
        elif op == i.GUARD:
            following = following + 8 if a == b else acquire(following)
            if not following:
                _stop(state, op, target, a, b)
                break
        elif op == i.ENTER:
            if b:
                now = _now(state)
                view(state[i.TIMES], _ANY, np.int64)[frame[i.UNIT]] += now - clock
                clock = now
            frame[i.UNIT], following = a, acquire(state[i.ENTRIES] + 8 * a)
            if not following:
                _stop(state, op, target, a, b)
                break
        elif op == i.PAUSE or op == i.CLAIM:
            if op == i.PAUSE:
                if target > state[i.SAVED_WIDTH]:
                    _stop(state, op, target, a, b)
                    break
                frame[i.RESUME_AT], frame[i.AWAITED] = following, a
                _pause(state, frame, target)
            following = _claim(state, frame)
            if not following:
                _stop(state, i.CLAIM, target, a, b)
                break
        else:
            _stop(state, op, target, a, b)
            at = following
            break
        at = following
    now = _now(state)
    view(state[i.TIMES], _ANY, np.int64)[frame[i.UNIT]] += now - clock
    state[i.AT], state[i.ELAPSED] = at, now - started
