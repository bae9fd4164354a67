import re
import subprocess
import sys

from PIL import Image

from tests.running import ROOT


def sample(name, folder, *arguments):
    command = [sys.executable, ROOT / "samples" / name, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_augment_images_draws_its_own_pictures_and_reports_its_speed(tmp_path):
    result = sample("augment_images.py", tmp_path, "--batches", "2")
    assert re.match(r"[\d,]+ images per second", result.stdout), result.stderr
    assert result.stderr == ""
    assert Image.open(tmp_path / "contact_sheet.jpg").size == (1168, 504)


def test_augment_images_names_a_folder_without_pictures(tmp_path):
    result = sample("augment_images.py", tmp_path, tmp_path)
    assert result.stderr.startswith("error: ") and f"{tmp_path} has no files" in result.stderr


def test_the_gallery_shows_another_picture_for_each_operator(tmp_path):
    result = sample("gallery.py", tmp_path, "--output", "gallery.png")
    assert result.returncode == 0, result.stderr
    sheet = Image.open(tmp_path / "gallery.png")
    corners = [(6 + 166 * column, 18 + 144 * row) for row in range(5) for column in range(6)]
    tiles = [sheet.crop((x, y, x + 160, y + 120)).tobytes() for x, y in corners]
    assert tiles[0] not in tiles[1:]
