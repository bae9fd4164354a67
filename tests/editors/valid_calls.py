"""A user's program, which must run, and in which a strict type checker must find nothing."""

from pathlib import Path
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import dalliance
from dalliance import DataNode, Pipeline, fn, math, ops, pipeline_def, types
from dalliance.auto_aug import auto_augment, rand_augment, trivial_augment

Pair = tuple[DataNode, DataNode]


@pipeline_def(batch_size=2)
def graph(root: Path, flag: bool) -> DataNode:
    files, labels = assert_type(fn.readers.file(file_root=root, prefetch_queue_depth=2), Pair)
    x = assert_type(fn.decoders.image(files, output_type=types.RGB), DataNode)
    angle = assert_type(fn.random.uniform(range=(-9, 9)), DataNode)

    assert_type(fn.rotate(x, angle=3.0), DataNode)
    assert_type(fn.rotate(x, angle=angle * 2, interp_type=types.INTERP_NN), DataNode)
    assert_type(fn.resize(x, size=(angle + 40, 32)), DataNode)
    assert_type(fn.resize(x, size=np.array([32, 32]), dtype=np.float32), DataNode)
    assert_type(fn.crop_mirror_normalize(x, mean=[1, 2, 3], dtype=types.FLOAT), DataNode)
    assert_type(fn.random_erasing(x, value="random"), DataNode)
    assert_type(fn.dropout(x, 0.1, seed=np.int64(1)), DataNode)
    assert_type(fn.cat(x, x, axis=0), DataNode)
    assert_type(fn.reductions.mean(x, axes=(0, 1)), DataNode)

    assert_type(fn.flip([x, fn.as_mask(x)], horizontal=1), list[DataNode])
    image, mask = fn.flip((x, fn.as_mask(x)), horizontal=fn.random.coin_flip())
    assert_type(fn.mixup(x, fn.one_hot(labels, num_classes=3)), Pair)
    assert_type(fn.noise.gaussian(x), DataNode)
    assert_type(fn.noise.gaussian(x, return_noise=True), Pair)
    fn.noise.gaussian(x, return_noise=flag)
    assert_type(fn.external_source(name="one"), DataNode)
    assert_type(fn.external_source(lambda: ([], []), num_outputs=2), tuple[DataNode, ...])

    assert_type(math.clamp(math.sqrt(x), 0, angle), DataNode)
    assert_type(rand_augment.rand_augment(x, 2, 9, excluded=["rotate"]), DataNode)
    assert_type(auto_augment.auto_augment(x, shape=fn.peek_image_shape(files)), DataNode)
    assert_type(trivial_augment.trivial_augment_wide(x), DataNode)
    assert_type(ops.Rotate(fill_value=0)(x, angle=angle), DataNode)
    assert_type(ops.readers.File(file_root=root)(name="reader"), list[DataNode])
    assert_type(fn.image_decoder(files), DataNode)
    fn.experimental.decoders.image(files)
    fn.cat(image, mask)
    return x


@pipeline_def(batch_size=2, enable_conditionals=True)
def branching() -> DataNode:
    x = fn.random.normal(shape=3)
    if fn.random.coin_flip():
        x = -x
    return x


@dalliance.Transform(seed=1)
def augment(image: DataNode) -> DataNode:
    return fn.gaussian_blur(image, sigma=1.0)


assert_type(graph(Path("photos"), False), Pipeline)
branching()
batch: NDArray[np.uint8] = np.zeros((2, 8, 8, 3), np.uint8)
augment(batch[0])
assert_type(fn.rotate(batch, angle=90, layout="NHWC"), NDArray[Any])
assert_type(math.sqrt(batch), NDArray[Any])
assert len(fn.noise.gaussian([batch[0], batch[1]], stddev=2)) == 2
assert fn.random.normal(shape=3, batch_size=2).mean() < 9
