import numpy as np

from dalliance import fn, math
from tests.catalog import Case
from tests.running import pictures

SIZES = [(17, 23)] * 5


def _mixed(x, masks, labels):
    masks = fn.as_mask(masks)
    return [
        *fn.mixup_cutmix(x, labels, cutmix_alpha=1, prob=0.8, mode="elem", num_classes=5),
        *fn.mixup_cutmix(x, masks, mixup_alpha=0, cutmix_minmax=(0.2, 0.8), mode="pair"),
        *fn.cutmix(x, masks),
    ]


CASES = [
    Case(
        "where and round",
        lambda x: (math.where(x > x[::-1], x, 7), math.round(x * 2.5 - 9)),
        lambda dtype: [pictures(dtype)],
        dtypes=(np.uint8, np.float32, np.float64),
    ),
    Case(
        "indexing by a list",
        lambda x: (x[..., [2, 0, 0, 1]], x[[-1, 0]], x[::2, [0, -1, 0]]),
        lambda dtype: [pictures(dtype)],
        dtypes=(np.uint8, np.float16),
    ),
    Case(
        "mixup_cutmix",
        _mixed,
        lambda dtype: [
            pictures(dtype, sizes=SIZES),
            pictures(channels=1, sizes=SIZES),
            list(np.arange(5, dtype=np.int32)),
        ],
        dtypes=(np.float32, np.uint8),
        mixes=True,
    ),
]
