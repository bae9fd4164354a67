"""The windows that the random crops draw."""

import numpy as np
from PIL import Image

from dalliance import fn
from tests.augment.decoding.files import as_arrays, saved
from tests.running import make

COUNT = 24


def crop_windows(kind, size, **arguments):
    """Return the (top, left, height, width) of some samples, for pictures of one size."""
    picture = np.zeros((*size, 3), np.uint8)
    if kind == "random_resized_crop":
        function, arguments = fn.random_resized_crop, arguments | {"size": 4}
    else:
        function = fn.decoders.image_random_crop
        (picture,) = as_arrays([saved(Image.fromarray(picture), "BMP")])
    pipe = make(lambda x: function(x, **arguments, name="crop"), [picture] * COUNT)
    return np.array([pipe.replay(0, at).parameters["crop.window"] for at in range(COUNT)])
