"""Makes the built-in image sets from their originals.

    make_assets.py mnist|fashion FOLDER
    make_assets.py noto-emoji FOLDER

For mnist and fashion, FOLDER holds the four original IDX files, gzipped or not. The subsets are their first images,
unchanged. For noto-emoji, it is the unpacked npm package emoji-datasource-google 16.0.0, and Pillow is needed.
"""

import gzip
import json
import struct
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

COUNTS = {"mnist": (20_000, 2_000), "fashion": (10_000, 1_000)}
SIDE = 28
THUMBNAILS = 4

EMOJI_SIDE = 32
EMOJI_CLASSES = ("clock", "face", "flag", "heart", "person")
# These share no outline with the rest of their class.
NOT_FACES = ("face-costume", "face-negative")
NOT_HEARTS = ("love_letter", "heart_decoration", "heavy_heart_exclamation_mark_ornament")
FIRST_EMOJI = "1f600.png"


class ImageSet(NamedTuple):
    """The training images, and then the held-out ones."""

    shape: tuple[int, ...]
    images: bytes
    labels: bytes


def read_values(folder: Path, name: str, header: int) -> bytes:
    zipped = folder / f"{name}.gz"
    return (gzip.decompress(zipped.read_bytes()) if zipped.exists() else (folder / name).read_bytes())[header:]


def idx_subset(name: str, folder: Path) -> ImageSet:
    images, labels = b"", b""
    for part, count in zip(("train", "t10k"), COUNTS[name]):
        images += read_values(folder, f"{part}-images-idx3-ubyte", 16)[: count * SIDE * SIDE]
        labels += read_values(folder, f"{part}-labels-idx1-ubyte", 8)[:count]
    return ImageSet((SIDE, SIDE), images, labels)


def emoji_class(group: str, name: str) -> str:
    """One of EMOJI_CLASSES, or another word for an emoji that is left out."""
    if group.startswith("face-") and group not in NOT_FACES:
        return "face"
    if group == "time" and name.startswith("clock"):
        return "clock"
    if group == "country-flag":
        return "flag"
    return group if group in ("heart", "person") and name not in NOT_HEARTS else "other"


def emoji_pixels(path: Path) -> bytes:
    from PIL import Image

    image = Image.open(path).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return on_white.resize((EMOJI_SIDE, EMOJI_SIDE), Image.Resampling.BOX).tobytes()


def emoji(folder: Path) -> ImageSet:
    """Every tenth emoji of each class is held out, with all its skin tones."""
    entries = sorted(json.loads((folder / "emoji.json").read_bytes()), key=lambda entry: entry["sort_order"])
    rows = []
    for label, name in enumerate(EMOJI_CLASSES):
        members = [entry for entry in entries if emoji_class(entry["subcategory"], entry["short_name"]) == name]
        for place, entry in enumerate(members):
            for file in (form["image"] for form in (entry, *entry.get("skin_variations", {}).values())):
                # Shuffled by a hash, so that any first few are a fair sample.
                rows.append((place % 10 == 9, file != FIRST_EMOJI, zlib.crc32(file.encode()), file, label))
    rows.sort()
    print(f"{sum(not held_out for held_out, *_ in rows)} of {len(rows)} images are for training")
    images = b"".join(emoji_pixels(folder / "img/google/64" / file) for *_, file, _ in rows)
    return ImageSet((EMOJI_SIDE, EMOJI_SIDE, 3), images, bytes(label for *_, label in rows))


def write_idx(path: Path, shape: tuple[int, ...], values: bytes) -> None:
    header = struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape)
    path.write_bytes(gzip.compress(header + values, mtime=0))


def main(name: str, folder: Path) -> None:
    out = Path(__file__).resolve().parents[1] / "assets" / name
    shape, images, labels = emoji(folder) if name == "noto-emoji" else idx_subset(name, folder)
    write_idx(out / "images.idx.gz.bin", (len(labels), *shape), images)
    write_idx(out / "labels.idx.gz.bin", (len(labels),), labels)
    (out / "thumbnail.u8").write_bytes(images[: THUMBNAILS * len(images) // len(labels)])


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in (*COUNTS, "noto-emoji"):
        raise SystemExit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
