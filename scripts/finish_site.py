"""Trunk's last step: name the build's folder by its contents, and tell the service worker what to keep."""

import hashlib
import json
import os
from pathlib import Path

PLACEHOLDER = '{ build: "", files: [""] }'


def main() -> None:
    site = Path(os.environ["TRUNK_STAGING_DIR"])
    digest = hashlib.sha256()
    for path in sorted(path for path in site.rglob("*") if path.is_file()):
        digest.update(path.relative_to(site).as_posix().encode() + path.read_bytes())
    build = f"build-{digest.hexdigest()[:16]}"
    (site / "BUILD").rename(site / build)

    page = site / "index.html"
    page.write_text(page.read_text(encoding="utf-8").replace("BUILD/", f"{build}/"), encoding="utf-8")

    # The image sets and their models are large, so they are kept only once they are chosen.
    patterns = ["backstep-*", "*progress*", "*.svg", "lessons.html", f"{build}/*.js", f"{build}/assets/models/spiral*"]
    files = sorted({path.relative_to(site).as_posix() for pattern in patterns for path in site.glob(pattern)})
    worker = site / "offline.js"
    source = worker.read_text(encoding="utf-8")
    if PLACEHOLDER not in source:
        raise SystemExit(f"web/offline.js lacks {PLACEHOLDER}")
    worker.write_text(source.replace(PLACEHOLDER, json.dumps({"build": build, "files": files})), encoding="utf-8")


if __name__ == "__main__":
    main()
