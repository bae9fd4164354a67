"""Define a random operator of your own, run it in a pipeline, and write a preview.

python samples/custom_operator.py [FOLDER]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pictures import draw_pictures

from dalliance import fn, pipeline_def
from dalliance.rng import Arg, Expr, RNGBase, Stream, arg, as_function
from dalliance.rng.math import maximum, sqrt


class FilmGrain(RNGBase):
    """Add grain that is strongest in the midtones, and alike in a pixel's channels."""

    strength: Arg = arg(10.0, min=0)
    white: Arg = arg(255.0, above=0)

    def generate(self, rng: Stream, x: Expr) -> Expr:
        tone = x / self.white
        grain: Expr = rng.shared([-1]).normal() * self.strength
        return grain * 2 * sqrt(maximum(tone * (1 - tone), 0))

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return x + noise


film_grain = as_function(FilmGrain)


@pipeline_def(batch_size=8, seed=7, on_error="skip")
def grainy(root: Path) -> Any:
    files, _ = fn.readers.file(file_root=root, random_shuffle=True)
    x = fn.resize(fn.decoders.image(files), size=(224, 224))
    x = film_grain(x, strength=fn.random.uniform(range=(10, 40), name="strength"))
    return fn.coarse_dropout(x)


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, drawn pictures")
    parser.add_argument("--output", type=Path, default=Path("film_grain.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.folder or draw_pictures(scratch, per_class=2)
        alone = grainy(root, batch_size=1, num_threads=1).run()[0].at(0)
        pipe = grainy(root)
        pipe.preview(options.output)
        same = np.array_equal(pipe.run()[0].at(0), alone)
        pipe.close()
    print(f"The first picture is the same at batch sizes 1 and 8: {same}")
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
