"""Draws a small labelled picture set, so that the samples run without any download."""

import math
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw

SHAPES = {"circle": 64, "hexagon": 6, "square": 4, "triangle": 3}
"""Each class's number of sides."""

_COLOURS = [(225, 60, 50), (245, 195, 40), (40, 100, 225), (235, 235, 240)]


def landscape(rng: random.Random) -> Image.Image:
    width, height = size = rng.randint(320, 500), rng.randint(240, 375)
    sky = Image.new("RGB", size, (rng.randint(60, 120), rng.randint(130, 180), 230))
    haze = Image.new("RGB", size, (250, rng.randint(190, 240), rng.randint(160, 230)))
    picture = Image.composite(haze, sky, Image.linear_gradient("L").resize(size))
    draw = ImageDraw.Draw(picture)
    for row in range(3):
        base = height * (0.5 + 0.16 * row)
        ridge = [(width * i / 8, base + rng.uniform(-0.1, 0.1) * height) for i in range(9)]
        green = (80 - 22 * row, rng.randint(130, 160) - 24 * row, 100 - 26 * row)
        draw.polygon([*ridge, (width, height), (0, height)], green)
    return picture


def draw_pictures(folder: str | Path, per_class: int = 16) -> Path:
    """Write JPEGs of coloured shapes in a landscape, a subfolder for each shape."""
    rng = random.Random(0)
    for (name, sides), colour in zip(SHAPES.items(), _COLOURS, strict=True):
        Path(folder, name).mkdir(parents=True, exist_ok=True)
        for number in range(per_class):
            picture = landscape(rng)
            centre = [extent * rng.uniform(0.35, 0.65) for extent in picture.size]
            radius = picture.height * rng.uniform(0.22, 0.34)
            fill = tuple(min(255, value + rng.randint(-25, 25)) for value in colour)
            ImageDraw.Draw(picture).regular_polygon(
                (*centre, radius), sides, rng.uniform(0, 90), fill, "black", 3
            )
            picture.save(Path(folder, name, f"{number:03}.jpg"), quality=90)
    return Path(folder)


def scene(rng: random.Random) -> tuple[Image.Image, list[tuple[int, list[tuple[float, float]]]]]:
    """Return a landscape with a few shapes, and each shape's class and corners."""
    picture, objects = landscape(rng), []
    width, height = picture.size
    for third in rng.sample(range(3), rng.randint(2, 3)):
        label, sides = rng.choice(list(enumerate(SHAPES.values())))
        x, y = width * (third + 0.5) / 3, height * rng.uniform(0.3, 0.7)
        radius, turn = width * rng.uniform(0.1, 0.16), rng.random()
        angles = [math.tau * (corner + turn) / sides for corner in range(sides)]
        points = [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles]
        ImageDraw.Draw(picture).polygon(points, f"hsl({rng.randrange(360)}, 20%, 75%)")
        objects.append((label, points))
    return picture, objects


def bounds(points: list[tuple[float, float]]) -> list[float]:
    """Return the left, top, width and height of the box around some points."""
    xs, ys = zip(*points, strict=True)
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


if __name__ == "__main__":
    print(draw_pictures(sys.argv[1] if len(sys.argv) > 1 else "photos"))
