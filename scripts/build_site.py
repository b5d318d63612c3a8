"""Makes dist/ from the compiled module that is its argument. `scripts/serve` installs the tools and runs this."""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from wasm_modules import write_modules

INLINED = re.compile(r'<link rel="stylesheet" href="(web/\S+)" />|<script src="(web/\S+)"></script>')
FIRST_MODELS = ("spiral", "spiral-epsilon", "spiral-ddpm", "spiral-untimed")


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


def copy_sources(site: Path) -> None:
    """What the page does not inline goes to BUILD/, apart from the files whose addresses must last."""
    build = site / "BUILD"
    shutil.copytree("web", build, ignore=shutil.ignore_patterns(".*", "*.d.ts"))
    # The fonts are in the module, so only their licence is copied.
    shutil.copytree("assets", build / "assets", ignore=shutil.ignore_patterns(".*", "*.otf", "*.ttf"))
    for name in ("offline.js", "lessons.html", "figures"):
        (build / name).rename(site / name)

    def inline(link: re.Match[str]) -> str:
        tag = "style" if link[1] else "script"
        path = build / Path(link[1] or link[2]).name
        text = path.read_text(encoding="utf-8")
        path.unlink()
        return f"<{tag}>{text}</{tag}>"

    page = Path("index.html").read_text(encoding="utf-8")
    (site / "index.html").write_text(INLINED.sub(inline, page), encoding="utf-8")


def name_by_contents(site: Path) -> None:
    """Puts a hash in the name of BUILD/, and tells the scripts which files there are."""
    digest = hashlib.sha256(json.dumps(hashes(site, "**/*")).encode())
    build = f"build-{digest.hexdigest()[:16]}"
    (site / "BUILD").rename(site / build)

    page = site / "index.html"
    fill_in(page, "BUILD/", f"{build}/")
    fill_in(page, "MODULE_BYTES = 0", f"MODULE_BYTES = {(site / build / 'backstep.wasm').stat().st_size}")

    models = (f"{build}/assets/models/{name}.safetensors" for name in FIRST_MODELS)
    core = hashes(site, "figures/*", f"{build}/*", *models)
    files = {"build": build, "core": list(core), "hashes": core | hashes(site, f"{build}/assets/**/*")}
    fill_in(site / "offline.js", '{ build: "", core: [], hashes: {} }', json.dumps(files))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder, "site")
        copy_sources(site)
        try:
            write_modules(Path(sys.argv[1]), site / "BUILD")
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"error: {error.cmd[0]} failed, so dist/ is as it was") from error
        name_by_contents(site)
        shutil.rmtree("dist", ignore_errors=True)
        shutil.copytree(site, "dist")


if __name__ == "__main__":
    main()
