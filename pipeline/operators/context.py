"""What an operator sees while it is traced: one sample, its arguments, and a device.

An operator's `run` is Python for one sample, but it does not run for each one. It is recorded, and
the record runs for every later sample that passes the same guards (see `Scalar`). So `run` must
take the same path whenever its guards fall alike, and have no effect except through its context.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.sample import Sample

T = TypeVar("T")


class Region(NamedTuple):
    """A rectangle that lies inside a picture."""

    top: Number
    left: Number
    height: Number
    width: Number


class Described(NamedTuple):
    """An array that a function for `Context.python` returns, with what its shape cannot tell."""

    array: Array
    layout: str = ""
    role: Any = None


class Items(NamedTuple):
    """A reader's output whose content depends on `Context.index` alone."""

    key: Hashable
    size: int


class Context(ABC):
    """One step of the graph, on one sample."""

    device: str
    """Where this step's kernels run: "cpu" or "gpu"."""
    label: str
    """The step's name, for messages."""
    in_list: bool
    """Whether the user gave the operator a list of nodes, such as `[image, mask]`."""
    is_fused: bool
    """Whether the result joins the kernel of a later step, and is not stored."""

    # The sample

    @property
    @abstractmethod
    def position(self) -> Number:
        """The sample's place in the epoch's order, which keys its draws."""

    @property
    @abstractmethod
    def index(self) -> Number:
        """The sample's place in the data set."""

    @property
    @abstractmethod
    def epoch(self) -> Number: ...

    @property
    @abstractmethod
    def key(self) -> Number:
        """The 64 bits that key this operator's draws in this epoch, as an int64."""

    # Arguments and values on the host

    @abstractmethod
    def arg(self, name: str) -> Any:
        """Return an `Arg`'s checked value, or None if it was not given.

        An argument that is declared `scalar` is a number. Any other is a NumPy array of objects,
        which are numbers, and the operator is traced again for each shape that it comes in.
        Numbers are int64 or float64, whatever their node's type.
        """

    @abstractmethod
    def arg_sample(self, name: str) -> Sample:
        """Return a given `Arg`'s checked values as a sample on the host, of any size."""

    @abstractmethod
    def is_node(self, name: str) -> bool:
        """Whether a graph node gives an `Arg`, which is otherwise a constant."""

    @abstractmethod
    def load(self, x: Sample, index: Number = 0) -> Number:
        """Read one element, counted in C order. The index is not checked.

        A uint64 that is too large for an int64 comes as a float.
        """

    @abstractmethod
    def values(self, x: Sample) -> Array:
        """Read all elements of a small sample, in the form that `arg` gives."""

    @abstractmethod
    def peek(self, x: Sample) -> Array:
        """Return the elements of the sample that is being traced. Use it only to word an error."""

    def for_clip(self, key: Hashable, function: Callable[[Sequence[Context]], T]) -> T:
        """Compute, once for each key, what depends on the arguments of all of a clip's frames.

        The function gets a context for each frame, or just this one if no argument is per frame.
        """
        return function([self])

    # Memory

    @abstractmethod
    def constant(self, array: Array, layout: str = "") -> Sample:
        """View an array that is the same for all samples, and never changes."""

    @abstractmethod
    def row(self, array: Array, index: Number, layout: str = "") -> Sample:
        """View `array[index]`. The index is not checked, and a row must be C-contiguous."""

    @abstractmethod
    def tensor(self, values: Any, dtype: DType, layout: str = "") -> Sample:
        """Make a sample on the host from a number, or from nested lists or an array of them.

        They are converted as kernels convert.
        """

    @abstractmethod
    def converted(self, x: Sample, dtype: DType) -> Sample:
        """Return a sample on the host in another type, converted as kernels convert."""

    @abstractmethod
    def output(
        self, shape: Sequence[Number], dtype: DType, layout: str = "", index: int = 0
    ) -> Sample:
        """Allocate the step's output number `index`. If the user gets it, it is never copied."""

    @abstractmethod
    def empty(
        self, shape: Sequence[Number], dtype: DType, layout: str = "", *, on_host: bool = False
    ) -> Sample:
        """Allocate memory that lasts until this sample is done, on this step's device."""

    @abstractmethod
    def place(self, x: Sample) -> Sample:
        """Return a sample on this step's device."""

    @abstractmethod
    def on_host(self, x: Sample) -> Sample:
        """Return a sample on the host. If it is on the GPU, the batch waits for it."""

    @abstractmethod
    def generalized(self, x: Sample) -> Sample:
        """Return a sample whose signature says nothing of its extents or of its memory.

        Later steps then need no variant for each of the ways in which it may have been made.
        """

    # Work

    @abstractmethod
    def launch(self, kernel: Kernel, rows: Number, columns: Number, /, **values: Any) -> None:
        """Run a kernel over a grid, giving its buffers and scalars by name."""

    @abstractmethod
    def launch_on_host(
        self, kernel: Kernel, rows: Number, columns: Number, /, **values: Any
    ) -> None:
        """Run a kernel on the CPU whatever the device, so that `load` can read its results."""

    @abstractmethod
    def call(self, native: Native, *arguments: Any) -> None:
        """Run a hand-written loop on the host.

        A number fills one place of the loop's row, a float with its bits. A sample fills two: its
        address and its number of elements.
        """

    @abstractmethod
    def python(self, function: Callable[..., Any], *arguments: Any, outputs: int = 1) -> Any:
        """Call Python for every sample. This holds the GIL, so keep it for other people's code.

        The function gets arrays for samples, and numbers for scalars, also inside lists. The
        arrays are valid only during the call. It returns an array or a `Described` one, or a
        sequence of these if `outputs` is not 1, and they come back from here as samples.
        """

    @abstractmethod
    def across(self, function: Callable[..., Any], *arguments: Any, outputs: int = 1) -> Any:
        """Wait for all samples of the batch, and call Python once. It needs `mixes_samples`.

        The function gets a `Batch` for each sample, on the device where that is, and an array for
        each number. It returns a `Batch`, or a sequence of them if `outputs` is not 1, and this
        sample's part of each comes back from here. All samples must make the same calls.
        """

    @abstractmethod
    def warn(self, message: str) -> None:
        """Warn the user once, when the first sample gets here."""

    @abstractmethod
    def report(self, name: str, value: Any, shown: Callable[[Array], Any] | None = None) -> None:
        """Tell `replay` and `preview` of a parameter drawn here. Elsewhere it costs nothing.

        The value is a number, a list of them or a sample, and `shown` may convert its array.
        """

    # What other steps declare

    @abstractmethod
    def is_needed(self, index: int) -> Number:
        """Whether any step will look at an output, which it may not if it `remembers` it."""

    @abstractmethod
    def is_decoded_upright(self, index: int) -> bool:
        """False if a step that takes an output, a file's bytes, `keeps_orientation`."""

    @abstractmethod
    def region_read(self, output: Sample) -> Region | None:
        """Return all of the step's picture that can reach the user, or None if any of it may."""

    @abstractmethod
    def items(self) -> Items | None:
        """Describe the first input, if it comes straight from a reader whose items never vary."""
