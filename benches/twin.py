"""Backstep against its PyTorch twin, through the files that a user would move. `benches/twin` runs it."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "examples" / "pytorch"))
from backstep_torch import IMAGE_SETS, read_image_set  # noqa: E402

BOUND_ITEMS = 48
folder = tempfile.TemporaryDirectory()
WORK = Path(folder.name)


def run(*parts: str) -> str:
    """The last part is split at spaces."""
    command = [*parts[:-1], *parts[-1].split()]
    return subprocess.run(command, cwd=WORK, check=True, stdout=subprocess.PIPE, text=True).stdout


def ours(arguments: str) -> str:
    return run(sys.argv[1], arguments)


def twin(arguments: str) -> str:
    return run(sys.executable, "backstep_torch.py", arguments)


def report(name: str, value: float, limit: float) -> None:
    print(f"{name}: {value:.2g} (limit {limit:.2g})")
    if not value <= limit:
        raise SystemExit("that is past its limit")


def export(model: str) -> None:
    ours(f"export {model} --out bundle.zip")
    zipfile.ZipFile(WORK / "bundle.zip").extractall(WORK)


def round_trip(flags: str) -> None:
    ours(f"train {flags} --steps 200 --backend cpu --out start.safetensors")
    export("start.safetensors")
    # A noiseless step is linear in the predicted noise, so equal chains mean equal predictions.
    chain = "sample model.safetensors --count 20 --steps 10 --sampler ddim --out samples.npy --trace"
    ours(f"{chain} ours.npy --backend cpu")
    twin(f"{chain} twin.npy --device cpu")
    report(
        f"{flags}: largest gap in a chain", np.abs(np.load(WORK / "ours.npy") - np.load(WORK / "twin.npy")).max(), 1e-3
    )

    more = "train --resume model.safetensors --steps 20 --out"
    ours(f"{more} ours.safetensors --backend cpu")
    launcher = "torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1"
    run(sys.executable, f"-m {launcher} backstep_torch.py {more} twin.safetensors --device cpu")
    for name in ("ours", "twin"):
        ours(f"train --resume {name}.safetensors --steps 5 --backend cpu --out {name}.safetensors")
    own, returned = (load_file(WORK / f"{name}.safetensors")["losses"] for name in ("ours", "twin"))
    report(
        f"{flags}: largest relative gap in the loss, through torchrun and back", np.abs(returned / own - 1).max(), 1e-2
    )


def bound() -> None:
    export("pretrained:mnist")
    for name, values in zip(("images", "labels"), read_image_set(ROOT / "assets" / "mnist"), strict=True):
        np.save(WORK / f"{name}.npy", values[IMAGE_SETS["mnist"] :][:BOUND_ITEMS])
    own = json.loads(
        ours(f"eval model.safetensors --data images.npy --labels labels.npy --count {BOUND_ITEMS} --backend cpu")
    )
    other = json.loads(
        run(
            sys.executable,
            "backstep_torch.py",
            "eval",
            "--assets",
            str(ROOT / "assets"),
            f"model.safetensors --count {BOUND_ITEMS}",
        )
    )
    for part, error in own["standard_errors"].items():
        report(
            f"{part} {own[part]:.4g} against the twin's {other[part]:.4g}, a gap of",
            abs(own[part] - other[part]),
            error,
        )


def own_chain_and_likelihood(model: str) -> None:
    export(f"pretrained:{model}")
    chain = "sample model.safetensors --count 20 --out samples.npy --trace"
    ours(f"{chain} ours.npy --backend cpu")
    twin(f"{chain} twin.npy --device cpu")
    gaps = np.abs(np.load(WORK / "ours.npy") - np.load(WORK / "twin.npy")).max((0, 2))
    report(f"{model}: median over samples of the largest gap in its own chain", np.median(gaps), 1e-3)
    # All the held-out points, so that both take the same ones.
    measure = "eval model.safetensors --data data.safetensors --likelihood ode --count 1000"
    own, other = json.loads(ours(f"{measure} --backend cpu")), json.loads(twin(f"{measure} --device cpu"))
    report(f"{model}: nll {own['nll']:.3f} against the twin's {other['nll']:.3f}", abs(own["nll"] - other["nll"]), 0.01)


round_trip("--data labelled-pinwheel --recipe ddpm --batch 255")
for recipe in ("score", "edm", "flow"):
    round_trip(f"--data moons --recipe {recipe}")
    own_chain_and_likelihood(f"spiral-{recipe}")
round_trip("--data mnist --variance learned")
bound()
