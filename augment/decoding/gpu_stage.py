"""The second step of a decoder with `gpu_decoding`. The first runs on the worker threads."""

from dalliance.augment.decoding import jpeg
from dalliance.augment.decoding.baseline import gpu, parcel
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.kernels.expr import I32, U8
from dalliance.kernels.plan.numbers import fixed
from dalliance.pipeline.operators.arguments import DTypeArg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.sample import Sample


class GpuStage(Operator, kind="decoders.gpu_stage"):
    """Decodes a parcel, or uploads a picture that the host has had to decode."""

    output_type: DALIImageType
    dtype: DTypeArg

    def region_of_interest(self, ctx: Context, x: Sample) -> Region | None:
        return ctx.region_read(x)

    def run(self, ctx: Context, x: Sample) -> Sample:
        if x.ndim == 3:
            return ctx.place(x)
        height, width, segments, size, rows, columns = (
            ctx.load(x, field)
            for field in (
                parcel.HEIGHT, parcel.WIDTH, parcel.SEGMENTS, parcel.PLANES_SIZE,
                parcel.JOB + w.ROWS, parcel.JOB + w.COLUMNS,
            )
        )  # fmt: skip
        channels = fixed(ctx.load(x, parcel.RECORD + r.CHANNELS))
        output = ctx.output((height, width, channels), self.dtype, "HWC")
        levels, count = jpeg.levels_for(ctx, output), segments * r.SEGMENT_BLOCKS
        blocks, planes = ctx.empty((count, 2), I32), ctx.empty((size,), U8)
        ctx.launch(gpu.find_blocks(), 1, segments, parcel=x, blocks=blocks)
        ctx.launch(gpu.decode_blocks(), 1, count, parcel=x, blocks=blocks, planes=planes)
        write = gpu.write_pixels(jpeg.variant_for(self.output_type).colors, channels)
        ctx.launch(write, rows, columns, parcel=x, planes=planes, target=levels)
        jpeg.rescale(ctx, levels, output)
        return output
