"""What the tests of colour operators and recipes share."""

import numpy as np
from PIL import Image

from tests.running import DATA, make, pictures


def dull_pictures(channels=3):
    """Return ragged uint8 pictures with skewed histograms that do not span the range."""
    scales = np.array([150, 210, 90, 120])[:channels]
    return [(20 + scales * each**2).astype(np.uint8) for each in pictures(np.float32, channels)]


def photographs(count=4):
    paths = sorted((DATA / "photos").glob("*/*"))[::37][:count]
    return [np.array(Image.open(path).convert("RGB")) for path in paths]


def through_pillow(function, sample):
    picture = Image.fromarray(sample[..., 0] if sample.shape[2] == 1 else sample)
    return np.atleast_3d(function(picture))


def assert_close(found, wanted, tolerance):
    for ours, theirs in zip(found, wanted, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=0, atol=tolerance)


def replays(graph, *inputs, **settings):
    """Return each sample's outputs, and what was drawn for it by the parameter's short name."""
    pipe = make(graph, *inputs, **settings)
    batch = pipe.run()
    return [
        (
            [output.at(at) for output in batch],
            {name.rpartition(".")[2]: v for name, v in pipe.replay(0, at).parameters.items()},
        )
        for at in range(len(inputs[0]))
    ]
