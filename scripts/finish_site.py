"""Trunk's last step: name the build's folder by its contents, and tell the scripts which files there are."""

import base64
import hashlib
import json
import os
from pathlib import Path

HEADER_BYTES = 8
CODE_SECTION = 10
RELAXED_MULTIPLY_ADD = b"\xfd\x85\x02"


def fill_in(path: Path, placeholder: str, value: str) -> None:
    source = path.read_text(encoding="utf-8")
    if placeholder not in source:
        raise SystemExit(f"{path.name} lacks {placeholder}")
    path.write_text(source.replace(placeholder, value), encoding="utf-8")


def hashes(site: Path, *patterns: str) -> dict[str, str]:
    """Each matching file's path, with its hash as `fetch` takes it."""
    files = sorted(path for pattern in patterns for path in site.glob(pattern) if path.is_file())
    digests = {path.relative_to(site).as_posix(): hashlib.sha256(path.read_bytes()).digest() for path in files}
    return {name: f"sha256-{base64.b64encode(digest).decode()}" for name, digest in digests.items()}


def number_at(module: bytes, at: int) -> tuple[int, int]:
    """An unsigned LEB128 number, and where it ends."""
    end = next(index for index in range(at, len(module)) if module[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(module[at:end])), end


def relaxed_body(module: bytes) -> tuple[int, int]:
    """Where the body of the one function with relaxed SIMD starts and ends: see src/compute/cpu/product.rs."""
    at = HEADER_BYTES
    while module[at] != CODE_SECTION:
        at = sum(number_at(module, at + 1))
    count, at = number_at(module, number_at(module, at + 1)[1])
    bodies = []
    for _ in range(count):
        size, start = number_at(module, at)
        at = start + size
        bodies.append((start, at))
    # Elsewhere these bytes can only be part of a constant.
    return max(bodies, key=lambda body: module.count(RELAXED_MULTIPLY_ADD, *body))


def main() -> None:
    site = Path(os.environ["TRUNK_STAGING_DIR"])
    digest = hashlib.sha256(json.dumps(hashes(site, "**/*")).encode())
    build = f"build-{digest.hexdigest()[:16]}"
    (site / "BUILD").rename(site / build)

    page = site / "index.html"
    fill_in(page, "BUILD/", f"{build}/")
    [script] = site.glob("backstep-*.js")
    [module] = site.glob("backstep-*.wasm")
    code = module.read_bytes()
    names = {"script": script.name, "module": module.name, "size": len(code), "relaxedBody": relaxed_body(code)}
    fill_in(page, '{ script: "", module: "", size: 0, relaxedBody: [0, 0] }', json.dumps(names))

    spirals = (f"{build}/assets/models/spiral{kind}.safetensors" for kind in ("", "-epsilon", "-ddpm", "-untimed"))
    core = hashes(site, "backstep-*", "*.svg", "figures/*", f"{build}/*.js", *spirals)
    files = {"build": build, "core": list(core), "hashes": core | hashes(site, f"{build}/assets/**/*")}
    fill_in(site / "offline.js", '{ build: "", core: [], hashes: {} }', json.dumps(files))


if __name__ == "__main__":
    main()
