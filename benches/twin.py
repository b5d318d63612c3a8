"""Backstep against its PyTorch twin, through the files that a user would move. `benches/twin` runs it."""

import json
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "examples" / "pytorch"))
from backstep_torch import IMAGE_SETS, read_image_set  # noqa: E402

BOUND_ITEMS = 48
LAUNCHER = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1"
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
    run(sys.executable, f"{LAUNCHER} backstep_torch.py {more} twin.safetensors --device cpu")
    for name in ("ours", "twin"):
        ours(f"train --resume {name}.safetensors --steps 5 --backend cpu --out {name}.safetensors")
    own, returned = (load_file(WORK / f"{name}.safetensors")["losses"] for name in ("ours", "twin"))
    report(
        f"{flags}: largest relative gap in the loss, through torchrun and back", np.abs(returned / own - 1).max(), 1e-2
    )


def chosen_samplers() -> None:
    """Both pick the same steps and spacing for the flags that are left out, and deal the same classes."""
    rows = (f"{point % 7},{point % 11},{'aaaaaaabbc'[point % 10]}\n" for point in range(150))
    (WORK / "uneven.csv").write_text("x,y,label\n" + "".join(rows))
    ours("train --data uneven.csv --output mean --steps 200 --backend cpu --out uneven.safetensors")
    cases = {
        "uneven.safetensors": ("--sampler heun",),
        "pretrained:spiral-flow": ("--sampler sde", "--sampler pc --steps 60"),
        "pretrained:spiral-edm": ("--steps 4", "--sampler langevin", "--sampler ddpm"),
    }
    for model, choices in cases.items():
        export(model)
        for flags in choices:
            chain = f"sample model.safetensors --count 20 {flags} --out samples.npy --trace"
            ours(f"{chain} ours.npy --backend cpu")
            twin(f"{chain} twin.npy --device cpu")
            gaps = np.abs(np.load(WORK / "ours.npy")[-1] - np.load(WORK / "twin.npy")[-1]).max(1)
            report(f"{model} {flags}: median gap between the samples", np.median(gaps), 1e-3)


def bound() -> None:
    export("pretrained:mnist")
    for name, values in zip(("images", "labels"), read_image_set(ROOT / "assets" / "mnist")):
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


def expect(holds: bool, what: str) -> None:
    print(f"{what}: {'yes' if holds else 'no'}")
    if not holds:
        raise SystemExit("that should hold")


def start_twin(arguments: str, launcher: str = "") -> subprocess.Popen[str]:
    command = [sys.executable, *f"{launcher} backstep_torch.py {arguments} --device cpu".split()]
    return subprocess.Popen(command, cwd=WORK, stderr=subprocess.PIPE, text=True)


def contents() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in WORK.iterdir() if path.is_file()}


def refused(arguments: str, cause: str) -> None:
    before = contents()
    process = start_twin(arguments)
    said = process.communicate(timeout=300)[1]
    is_plain = cause in said and "Traceback" not in said
    expect(process.returncode == 1 and is_plain and contents() == before, f"{arguments}: refused, with nothing written")


def step_of(name: str) -> int:
    return int(json.loads(ours(f"inspect {name}"))["step"])


def nothing_lost() -> None:
    small = "train --data moons --width 8 --batch 8 --backend cpu"
    ours(f"{small} --steps 0 --rate 100 --warm-up 0 --out ruinous.safetensors")
    ours(f"{small} --steps 5 --out start.safetensors")
    export("start.safetensors")
    endless = "train --resume model.safetensors --steps 40000000"
    refused(f"{endless} --out missing/model", "cannot write missing/model")
    (WORK / "link.npy").symlink_to("data.safetensors")
    refused(f"{endless} --out link.npy", "would overwrite data.safetensors")
    refused("sample model.safetensors --count 2 --out link.npy", "would overwrite data.safetensors")
    refused("sample model.safetensors --count 2 --out same --trace same.npy", "would overwrite same.npy")

    with safe_open(WORK / "model.safetensors", "np") as file:
        metadata = file.metadata()
    tensors = load_file(WORK / "model.safetensors")
    tensors["average.layers.3.weight"] = tensors["average.layers.3.weight"] * 1e30
    save_file(tensors, WORK / "damaged", metadata)
    refused("sample damaged --count 2 --out none.npy", "do not match its checksum")
    del tensors["checksum"]
    save_file(tensors, WORK / "damaged", metadata)
    refused("sample damaged --count 2 --out none.npy", "the chain diverged")

    process = start_twin("train --resume ruinous.safetensors --steps 1 --out kept")
    said = process.communicate(timeout=300)[1]
    expect(process.returncode == 1 and "diverged" in said and step_of("kept") == 0, "a ruinous last update is undone")

    for stop, launcher in ((signal.SIGTERM, ""), (signal.SIGTERM, LAUNCHER), (signal.SIGKILL, "")):
        (WORK / "kept").unlink()
        process = start_twin(f"{endless} --save-every {int(stop == signal.SIGKILL)} --out kept", launcher)
        next(line for line in process.stderr or () if line.startswith("step 100,"))
        while stop == signal.SIGKILL and process.poll() is None and not (WORK / "kept").exists():
            time.sleep(0.05)
        process.send_signal(stop)
        process.communicate(timeout=300)
        step = step_of("kept")
        ours(f"train --resume model.safetensors --steps {step - 5} --backend cpu --out unbroken")
        kept, unbroken = (load_file(WORK / name)["losses"] for name in ("kept", "unbroken"))
        expect(process.returncode != 0 and step > 5, f"{stop.name} {launcher}: the run is kept, at step {step}")
        report("its largest relative gap from our losses", np.abs(kept / unbroken - 1)[:100].max(), 1e-2)


def same_numbers() -> None:
    round_trip("--data labelled-pinwheel --recipe ddpm --batch 255")
    for recipe in ("score", "edm", "flow"):
        round_trip(f"--data moons --recipe {recipe}")
        own_chain_and_likelihood(f"spiral-{recipe}")
    round_trip("--data mnist --variance learned")
    bound()


CHECKS = {"nothing-lost": nothing_lost, "chosen-samplers": chosen_samplers, "same-numbers": same_numbers}
for check in sys.argv[2:] or CHECKS:
    CHECKS[check]()
