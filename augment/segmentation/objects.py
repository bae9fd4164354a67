"""`random_object_bbox`."""

from __future__ import annotations

from typing import Literal

from dalliance.augment.draws import uniform_draws
from dalliance.augment.segmentation import object_loops as loops
from dalliance.augment.segmentation.components import Objects, find_objects
from dalliance.kernels.expr import F64, I32, I64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_LOWEST, _HIGHEST = -(2**31), 2**31 - 1


class RandomObjectBox(Operator, kind="segmentation.random_object_bbox"):
    """Draw an object from a mask of integers, and return the int32 box around it.

    An object is a stretch of one label whose elements share faces, in any number of axes. First a
    class is drawn, among those with an object that meets `threshold`, and then one such object.
    If there is none, the box is the whole mask. Several outputs come in a list.

    Args:
        foreground_prob: The chance of looking for an object. Else the box is the whole mask.
        background: The label that makes no objects. By default it is 0, or if that is among the
            `classes`, one less than their lowest.
        classes: The labels to draw from. By default, all but the background.
        class_weights: The classes' relative chances. Without `classes`, they belong to the labels
            from 0 up, skipping the background.
        ignore_class: Draw evenly among the objects of all classes.
        threshold: The least extent of an object's box, along each axis.
        k_largest: Draw only among this many objects, whose boxes have the largest volumes.
        format: "anchor_shape" and "start_end" give two outputs. "box" gives the start and the end
            in one. The end lies just past the object.
        output_class: Also give the object's label, or the background's for the whole mask.
        cache_objects: Accepted from DALI scripts. Nothing is cached.
    """

    foreground_prob: Arg = arg(1.0, min=0, max=1, scalar=True)
    background: Arg = arg(None, min=_LOWEST, max=_HIGHEST, integer=True, scalar=True)
    classes: Arg = arg(None, min=_LOWEST, max=_HIGHEST, integer=True)
    class_weights: Arg = arg(None, min=0, max=1e300)
    ignore_class: bool = False
    threshold: Arg = arg(None, min=0, max=_HIGHEST, integer=True)
    k_largest: int | None = arg(None, min=1, max=_HIGHEST)
    format: Literal["anchor_shape", "start_end", "box"] = "anchor_shape"
    output_class: bool = False
    cache_objects: bool = False
    seed: int | None = None

    role_rules = Rules(Rule.REFUSED, mask=Rule.DROPPED)
    free_arguments = frozenset(["cache_objects"])
    host_only = True
    result_form = ResultForm("any", as_list=True)

    @property
    def output_count(self) -> int:
        return 1 + (self.format != "box") + self.output_class

    def validate(self) -> None:
        lists_classes = self.classes is not None or self.class_weights is not None
        if self.ignore_class and (lists_classes or self.output_class):
            raise ValueError("ignore_class takes no classes, class_weights or output_class")

    def _classes(self, ctx: Context) -> tuple[Number, list[tuple[Number, Number]] | None]:
        """Return the background, and any list of labels with their weights."""
        given, listed, weights = map(ctx.arg, ("background", "classes", "class_weights"))
        background = 0 if given is None else n.to_int(given)
        if listed is None:
            if weights is None:
                return background, None
            skips = [(background >= 0) & (background <= k) for k in range(weights.size)]
            labels = [n.where(skip, k + 1, k) for k, skip in enumerate(skips)]
        else:
            labels = list(map(n.to_int, listed.flat))
            lowest, is_listed = 0, False
            for label in labels:
                lowest, is_listed = n.minimum(lowest, label), (label == background) | is_listed
            if given is not None and is_listed:
                raise ValueError(f"the background, {background}, must not be among {labels}")
            background = n.where(is_listed, lowest - 1, background)
            if background < _LOWEST:  # so count down from the highest label to a free one
                background = _HIGHEST
                for _ in labels:
                    is_taken = sum(n.where(label == background, 1, 0) for label in labels) > 0
                    background = n.where(is_taken, background - 1, background)
        if weights is None:
            return background, [(label, 1) for label in labels]
        if weights.size != len(labels):
            raise ValueError(
                f"class_weights must have one value for each of the {len(labels)} classes, "
                f"not {weights.size}"
            )
        return background, list(zip(labels, weights.flat, strict=True))

    def _least_extents(self, ctx: Context, ndim: int) -> Sample | None:
        if (given := ctx.arg("threshold")) is None:
            return None
        if given.size not in (1, ndim):
            raise ValueError(
                f"threshold must be one value, or one for each of the {ndim} axes, not {given.size}"
            )
        return ctx.tensor(list(given.flat) * (ndim // given.size), I64)

    def _pick(
        self,
        ctx: Context,
        objects: Objects,
        classes: list[tuple[Number, Number]] | None,
        draws: list[Number],
    ) -> Number | None:
        """Return an object's number, if any may be drawn."""
        if objects.labels.size == 0 or classes == []:
            return None
        keys, result = ctx.empty(objects.labels.shape, I64), ctx.empty((2,), I64)
        words, label = [n.to_int(draw * 2.0**32) for draw in draws], 0
        if not self.ignore_class:
            if classes is None:
                ctx.call(loops.pick_any_class, *objects, keys, result, words[0])
            else:
                labels, weights = map(list, zip(*classes, strict=True))
                given = ctx.tensor(labels, I64), ctx.tensor(weights, F64), ctx.tensor(draws, F64)
                ctx.call(loops.pick_weighted_class, *objects, *given, result)
            is_found, label = ctx.values(result)
            if not is_found:
                return None
        chosen, ndim = ctx.empty((2,), I64), objects.boxes.shape[1] // 2
        settings = words[1], ndim, self.ignore_class, label, self.k_largest or 0
        ctx.call(loops.pick_object, *objects, keys, chosen, *settings)
        return ctx.load(chosen, 1)

    def run(self, ctx: Context, mask: Sample) -> list[Sample]:
        if mask.dtype.kind == "f":
            raise TypeError(f"the mask must have integers, not {mask.dtype}; convert it by fn.cast")
        if (ndim := mask.ndim) == 0:
            raise ValueError("the mask must have at least one axis")
        (label, classes), least = self._classes(ctx), self._least_extents(ctx, ndim)
        (coin, *draws), box = uniform_draws(ctx, 3), [0] * ndim + list(mask.shape)
        if (coin < ctx.arg("foreground_prob")) & (mask.size > 0):
            objects = find_objects(ctx, mask, label)
            if least is not None:
                ctx.call(loops.drop_small, *objects, least, kept := ctx.empty((), I64))
                objects = objects._replace(labels=objects.labels.view(0, (ctx.load(kept),)))
            if (number := self._pick(ctx, objects, classes, draws)) is not None:
                box = [ctx.load(objects.boxes, number * 2 * ndim + k) for k in range(2 * ndim)]
                label = ctx.load(objects.labels, number)
        ctx.report("box", box)
        start, end = box[:ndim], box[ndim:]
        if self.format == "anchor_shape":
            end = [high - low for low, high in zip(start, end, strict=True)]
        outputs = [box] if self.format == "box" else [start, end]
        return [ctx.tensor(each, I32) for each in outputs + [label] * self.output_class]
