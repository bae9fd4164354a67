"""A type checker must report each line that ends in `# wrong`, and no other."""

from dalliance import DataNode, fn, math, ops
from dalliance.auto_aug import rand_augment


def graph(x: DataNode) -> list[object]:
    n: int = fn.rotate(x, angle=3.0)  # wrong
    m: int = math.sqrt(x)  # wrong
    k: int = rand_augment.rand_augment(x, 2, 9)  # wrong
    j: int = ops.Rotate(angle=3.0)(x)  # wrong
    one: DataNode = fn.readers.file(file_root="photos")  # wrong
    _first, _second = fn.flip(x)  # wrong
    fn.gaussian_blur()  # wrong
    fn.gausian_blur(x)  # wrong
    fn.cast(x)  # wrong
    fn.flip(x, x)  # wrong
    fn.noise.gaussian(x, stdev=2)  # wrong
    fn.rotate(x, angle="3")  # wrong
    fn.rotate(x, angle=3, border_mode="mirror")  # wrong
    fn.rotate(x, angle=3, keep_size=x)  # wrong
    fn.random.normal(seed=1.5)  # wrong
    fn.random_erasing(x, value="noise")  # wrong
    math.clamp(x, 0)  # wrong
    ops.Rotate(angel=3)  # wrong
    return [n, m, k, j, one]
