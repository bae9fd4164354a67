"""What an operator declares: its arguments, its roles, and all that a graph must know of it."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, dataclass_transform

from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, Limits
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class _Declared:
    """Makes every subclass a dataclass with keyword-only fields."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)


class Declaration(_Declared):
    """Fields declare the arguments, and the parameters of `run` the inputs.

    Once checked, an `Arg` field holds None, a NumPy array or a node; `Context.arg` gives its
    value. Threads share an operator, so `run` must not change it.
    """

    name: str | None = None
    device: Literal["cpu", "gpu", "mixed"] | None = None

    kind: ClassVar[str] = "Operator"
    """The dotted type, as in `fn`. It names random streams, so it never changes."""
    positional: ClassVar[tuple[str, ...]] = ()
    """Arguments that may follow the inputs without a keyword."""
    result_form: ClassVar[ResultForm] = ResultForm()
    """What a call returns. If the arguments decide the number of outputs, define `output_count`."""
    role_rules: ClassVar[Rules] = Rules(Rule.KEPT)
    """What becomes of an input that is a mask, boxes or their labels."""
    frames: ClassVar[Frames] = Frames.WHOLE
    """Whether `run` gets a whole clip, or its frames one at a time."""
    host_only: ClassVar[bool] = False
    """It runs on the CPU whatever the device, and its results are uploaded as needed."""
    mixes_samples: ClassVar[bool] = False
    """It sees the whole batch, through `Context.across`."""
    calls_user: ClassVar[bool] = False
    """Its errors come from users' code, and their messages stay untouched."""
    is_fed: ClassVar[bool] = False
    """Its outputs arrive with the batch, so it has no `run`."""
    fuses: ClassVar[bool] = False
    """It may share a kernel with neighbours that fuse too."""
    runs_at_once: ClassVar[bool] = True
    """Called on arrays outside a pipeline, it computes its result, and gives no node."""
    batch_fields: ClassVar[tuple[str, ...]] = ()
    """Arguments that hold a batch, like an input, when the operator runs at once."""
    free_arguments: ClassVar[frozenset[str]] = frozenset(["name", "device"])
    """Arguments that may change between a checkpoint and its use. Subclasses add to them."""
    is_syntax: ClassVar[bool] = False
    """It stands for an `if`, a literal or `.gpu()`, so a checkpoint knows it by its `spelling`."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls.kind = kind or cls.__name__
        if "output_count" in vars(cls) and "result_form" not in vars(cls):
            cls.result_form = ResultForm("any")
        inherited = (vars(base).get("free_arguments", ()) for base in cls.__mro__)
        cls.free_arguments = frozenset().union(*inherited)
        super().__init_subclass__()

    def __post_init__(self) -> None:
        self.given = dict(vars(self))
        """The arguments before they were checked and converted."""

    @classmethod
    @functools.cache
    def annotations(cls) -> dict[str, Any]:
        return typing.get_type_hints(cls, include_extras=True)

    @classmethod
    @functools.cache
    def per_sample(cls) -> dict[str, Limits]:
        """Return the limits of each `Arg` field."""
        return {
            field.name: field.metadata.get("limits", Limits())
            for field in dataclasses.fields(cls)
            if cls.annotations()[field.name] == Arg
        }

    @classmethod
    def offered_fields(cls) -> list[dataclasses.Field[Any]]:
        """Return the fields that the operator's function takes."""
        return [field for field in dataclasses.fields(cls) if not field.name.startswith("_")]

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return list(inspect.signature(cls.run).parameters.values())[2:]

    @property
    def output_count(self) -> int:
        usual = self.result_form.usual
        return usual if isinstance(usual, int) else 1

    @property
    def reads_inputs(self) -> bool:
        """False if only the inputs' shapes matter, so they need not be on this device."""
        return True

    @property
    def secret_arguments(self) -> list[str]:
        """The arguments that may hold a credential, and so must not be serialized."""
        return []

    @property
    def own_seed(self) -> int | None:
        """The seed that the user gave to this operator, if it has the field `seed`."""
        seed: int | None = vars(self).get("seed")
        return seed

    @property
    def is_drawing(self) -> bool:
        """Whether it draws random numbers. By default it does if it has the field `seed`."""
        return "seed" in self.given

    @property
    def stream_name(self) -> str:
        """The name that keys its draws, together with its own seed."""
        return self.kind

    @property
    def input_branches(self) -> Sequence[Any] | None:
        """If it joins branches, the one whose samples it takes from each input."""
        return None

    @property
    def fixed_items(self) -> int | None:
        """If its outputs depend on `Context.index` alone, the number of indices."""
        return None

    @property
    def geometry_change(self) -> Literal["scale", "window"] | None:
        """What it changes of a picture, if it cannot take boxes along, as a decoder cannot."""
        return None

    @property
    def keeps_orientation(self) -> bool:
        """Whether it decodes a picture as that is stored, whatever its EXIF tag says."""
        return False

    def remembers(self, ctx: Context) -> Number:
        """Whether it can compute this sample without looking at its first input."""
        return False

    def region_of_interest(self, ctx: Context, x: Sample) -> Region | None:
        """Return all that it will read of a picture whose shape alone is known, unless that is all.

        Draws are a pure function of the sample, so it can be asked before its turn.
        """
        return None

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        """Return the input whose role an output may take. By default it is the first."""
        return inputs[0]

    def spared(self, ctx: Context, x: Sample) -> Sample:
        """Return the output for an input that its rules spare."""
        return x

    def spelling(self, inputs: list[Any], plain: Callable[[Any], Any]) -> tuple[Any, bool]:
        """If it `is_syntax`, return it as JSON, and whether a checkpoint holds only its digest.

        The inputs are JSON already, and `plain` converts other values.
        """
        return inputs[0], False

    def details(self) -> Any:
        """Return what else a checkpoint must find unchanged, if the arguments' values omit it.

        A checkpoint takes 2 and 2.0 for one value, and does not look at private fields.
        """
        return None

    def validate(self) -> None:
        """Check what the fields' own declarations cannot, when the graph is built."""

    def run(self, *args: Any, **kwargs: Any) -> Sample | Sequence[Sample]:
        """As `run(ctx, *inputs)`, compute one sample. It is traced, as `Context` describes."""
        raise NotImplementedError(f"{type(self).__name__} does not define run")
