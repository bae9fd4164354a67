"""Chooses how many samples a worker takes through the graph at a time."""

import math

_LONGEST = 0.1
"""CPU seconds in a chunk: long enough to spread Python's cost, short enough to stop promptly.

If waiting for the GIL counted, it would shorten the chunks, and so add to itself.
"""
_STEP_SECONDS = 2e-4
"""About how long an operator holds the GIL to plan a chunk, whatever the chunk's size."""
_FIRST = 4  # samples, until some have been timed


class Chunking:
    def __init__(self, in_flight: int, threads: int, steps: int):
        """`in_flight` is the number of samples that the threads have to share."""
        self._in_flight = in_flight
        self._share = max(1, in_flight // threads)
        self._planning = steps * _STEP_SECONDS
        self.size = min(_FIRST, self._share)

    def note(self, samples: int, cpu_seconds: float, operator_seconds: float) -> None:
        """Learn from a finished chunk. The operators' time includes waiting for files."""
        work = max(operator_seconds - self._planning, 1e-6) / samples
        # With chunks of n, planning allows n / planning samples a second, and the in_flight / n
        # busy threads about in_flight / (n * work). Below where these meet, both lose.
        balanced = math.sqrt(self._in_flight * self._planning / work)
        longest = _LONGEST * samples / max(cpu_seconds, 1e-6)
        self.size = max(1, int(min(longest, max(self._share, balanced))))
