"""The command line of a benchmark that takes a folder of photographs."""

import argparse
from pathlib import Path


def _jpeg_files(folder: str) -> list[Path]:
    paths = Path(folder).rglob("*")
    files = sorted(path for path in paths if path.suffix.lower() in (".jpg", ".jpeg"))
    if len(files) < 64:
        message = f"{folder} must hold at least 64 JPEG files, and has {len(files)}"
        raise argparse.ArgumentTypeError(message)
    return files


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def command_line(description: str, photographs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("files", metavar="FOLDER", type=_jpeg_files, help="JPEGs, at any depth")
    parser.add_argument("--photographs", type=positive, default=photographs, help="the most to use")
    return parser


def chosen_files(options: argparse.Namespace) -> list[Path]:
    """Take the photographs evenly from the whole folder."""
    count = min(options.photographs, len(options.files))
    return [options.files[at * len(options.files) // count] for at in range(count)]
