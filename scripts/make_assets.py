"""Cuts the shipped image subsets out of the original IDX files.

    make_assets.py mnist|fashion FOLDER

FOLDER holds the four original files, gzipped or not. The subsets are their first images, unchanged.
"""

import gzip
import struct
import sys
from pathlib import Path

COUNTS = {"mnist": (20_000, 2_000), "fashion": (10_000, 1_000)}
SIDE = 28
THUMBNAILS = 4


def read_values(folder: Path, name: str, header: int) -> bytes:
    zipped = folder / f"{name}.gz"
    return (gzip.decompress(zipped.read_bytes()) if zipped.exists() else (folder / name).read_bytes())[header:]


def write_idx(path: Path, shape: tuple[int, ...], values: bytes) -> None:
    header = struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape)
    path.write_bytes(gzip.compress(header + values, mtime=0))


def main(name: str, folder: Path) -> None:
    out = Path(__file__).resolve().parents[1] / "assets" / name
    images, labels = b"", b""
    for part, count in zip(("train", "t10k"), COUNTS[name]):
        images += read_values(folder, f"{part}-images-idx3-ubyte", 16)[: count * SIDE * SIDE]
        labels += read_values(folder, f"{part}-labels-idx1-ubyte", 8)[:count]
    write_idx(out / "images.idx.gz.bin", (len(labels), SIDE, SIDE), images)
    write_idx(out / "labels.idx.gz.bin", (len(labels),), labels)
    (out / "thumbnail.u8").write_bytes(images[: THUMBNAILS * SIDE * SIDE])


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in COUNTS:
        raise SystemExit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
