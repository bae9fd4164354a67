"""AutoAugment and AugMix against torchvision and DALI, on photographs."""

import numpy as np
import pytest

from dalliance import fn
from dalliance.augment.recipes import found_policies
from dalliance.auto_aug import auto_augment
from tests.augment.color.comparing import photographs, replays, through_pillow
from tests.augment.color.test_color_peers import nearest_of, run_dali
from tests.running import needs_data, run

pytestmark = [pytest.mark.peers, needs_data]


@pytest.fixture(scope="module")
def photo():
    return photographs(1)[0][40:160, 50:201].copy()


def camel(name):
    return name.title().replace("_", "")


def errors_from_torchvision(found, peer, name, magnitude, x):
    """Compare with an operation of either sign.

    A slope or a threshold may fall exactly on a tie, which torchvision's float32 breaks either way,
    so each pixel may agree with an amount just above or just below.
    """
    scale, signed = peer._AUGMENTATION_SPACE[camel(name)]
    sizes = scale(10, *x.shape[:2])
    size = 0 if sizes is None else sizes[magnitude].item()
    nudges = (-5e-5, 5e-5) if name.startswith(("shear", "solarize")) else (0,)

    def errors(amount):
        given = camel(name), amount, peer.interpolation, peer._fill
        wanted = through_pillow(lambda x: peer._apply_image_or_video_transform(x, *given), x)
        return np.abs(found.astype(int) - wanted)

    signs = (1, -1) if signed else (1,)
    return min((np.min([errors(s * size + k) for k in nudges], 0) for s in signs), key=np.sum)


@pytest.mark.parametrize("name", ["IMAGENET", "CIFAR10", "SVHN"])
def test_auto_augment_has_torchvisions_policies_and_ranges(name, photo):
    from torchvision.transforms import v2

    peer, policy = v2.AutoAugment(v2.AutoAugmentPolicy[name]), getattr(found_policies, name)
    ours = [[(camel(operation), *rest) for operation, *rest in each] for each in policy]
    assert ours == [[step for step in each if step[1]] for each in peer._policies]
    steps = list({op: (op, 1, magnitude) for each in policy for op, _, magnitude in each}.values())
    results = run(lambda x: [fn.auto_augment(x, [[step]]) for step in steps], [photo])
    for (operation, _, magnitude), (found,) in zip(steps, results, strict=True):
        errors = errors_from_torchvision(found, peer, operation, magnitude, photo)
        # Pillow rotates in fixed point, so it takes the other neighbour near a tie.
        assert (errors > 1).mean() <= 0.02 * (operation == "rotate"), operation


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("image_net", ()),
        ("reduced_image_net", ()),
        ("svhn", (False, 40)),
        ("reduced_cifar10", (True,)),
    ],
)
def test_dalis_import_path_has_its_policies_and_ranges(name, arguments, photo):
    from nvidia.dali.auto_aug import auto_augment as peer

    ours, theirs = (
        getattr(each, f"get_{name}_policy")(*arguments) for each in (auto_augment, peer)
    )
    listed = [[(op.name.split("__")[0], *rest) for op, *rest in s] for s in theirs.sub_policies]
    assert ours.sub_policies == listed
    steps = {op.name.split("__")[0]: (op, m) for each in theirs.sub_policies for op, _, m in each}
    for operation, (op, magnitude) in steps.items():
        variants = [op.augmentation(randomly_negate=False)]
        if op.randomly_negate:
            variants.append(variants[0].augmentation(tuple(-end for end in op.mag_range)))
        given = {"magnitude_bin": magnitude, "num_magnitude_bins": 11, "shape": photo.shape[:2]}
        candidates = [run_dali(lambda x: each(x, **given), [photo])[0] for each in variants]  # noqa: B023
        single = ours._replace(sub_policies=[[(operation, 1, magnitude)]])
        (found,) = run(lambda x: auto_augment.apply_auto_augment(single, x), [photo])  # noqa: B023
        inner = np.s_[1:-1, 1:-1] if operation == "sharpness" else np.s_[:]
        assert nearest_of(found[inner], [each[inner] for each in candidates]).max() <= 1, operation


def test_aug_mix_blends_chains_of_torchvisions_operations_within_its_ranges(photo):
    import torch
    from torchvision.transforms import v2

    peer, seen = v2.AugMix(), set()
    original = torch.from_numpy(photo).permute(2, 0, 1)
    for (found,), drawn in replays(lambda x: fn.aug_mix(x, 10), [photo] * 12):
        wanted = drawn["weights"][0] * original
        steps = zip(drawn["operations"].reshape(3, 3), drawn["amounts"].reshape(3, 3), strict=True)
        for weight, (names, amounts) in zip(drawn["weights"][1:], steps, strict=True):
            x = original
            for name, amount in zip(map(camel, names), amounts.tolist(), strict=True):
                if name in ("Brightness", "Color", "Contrast", "Sharpness"):
                    amount -= 1
                amount /= 255 if name == "Solarize" else 1
                if name not in ("Identity", "AutoContrast", "Equalize"):
                    sizes = peer._AUGMENTATION_SPACE[name][0](10, *photo.shape[:2]).numpy()
                    sizes = np.trunc(sizes + 1e-4) if name.startswith("Translate") else sizes
                    assert np.abs(sizes - abs(amount)).min() < 1e-4, name
                x = peer._apply_image_or_video_transform(
                    x, name, amount, peer.interpolation, peer._fill
                )
                seen.add(name)
            wanted = wanted + weight * x
        # torchvision truncates after each step, and a later one may magnify that level.
        assert np.abs(found - wanted.permute(1, 2, 0).numpy()).mean() < 1.5
    assert seen == {"Identity", *peer._AUGMENTATION_SPACE}
