"""Writes small data sets whose every file has other bytes."""

import io
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def content(number, size=300):
    return np.random.default_rng(number).bytes(size)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)


def write_numbered(folder, count, size=300):
    write(folder, {f"{number:04}.jpg": content(number, size) for number in range(count)})


def write_archives(folder, counts, size=300):
    """Write 00.tar, 01.tar and so on, with their indexes. A sample's label is its number."""
    for archive, count in enumerate(counts):
        lines, first = [f"v1.2 {count}"], sum(counts[:archive])
        with tarfile.open(folder / f"{archive:02}.tar", "w") as tar:
            for number in range(first, first + count):
                cells = []
                for ext, data in ("jpg", content(number, size)), ("cls", b"%d" % number):
                    info = tarfile.TarInfo(f"s{number}.{ext}")
                    info.size = len(data)
                    cells.append(f"{ext} {tar.offset + 512} {len(data)} {info.name}")
                    tar.addfile(info, io.BytesIO(data))
                lines.append(" ".join(cells))
        (folder / f"{archive:02}.idx").write_text("\n".join(lines))


def write_parquet(path, numbers, group_rows=20):
    """Write Hugging Face's layout. A row's label is its number."""
    images = [{"bytes": content(number, 2000), "path": f"{number}.jpg"} for number in numbers]
    boxes = [{"bbox": [[number, 1.0, 2.0, 3.0]] * (number % 3)} for number in numbers]
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.table({"image": images, "label": numbers, "objects": boxes}), path, group_rows
    )


def first_outputs(pipe):
    return [batch[0].at(k).tobytes() for batch in pipe for k in range(len(batch[0]))]
