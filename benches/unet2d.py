"""Compares Backstep with diffusers. `benches/unet2d` runs it."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import DDPMPipeline
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures" / "unet2d"
sys.path[:0] = [str(FIXTURES), str(ROOT / "examples" / "pytorch")]
import diffusers_reference as reference  # noqa: E402
from backstep_torch import BATCH, TRAINING_NOISE, normal_like, random_bits  # noqa: E402

PAPER = "google/ddpm-cifar10-32"
TOLERANCE = 1e-3


class Checks:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def backstep(self, command: str) -> str:
        arguments = [self.options.backstep.resolve(), *command.split()]
        return subprocess.run(arguments, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def same_chain(self, model: str, pipeline: Any, count: int, flags: str = "") -> None:
        steps = self.options.steps
        theirs = reference.chain(pipeline.unet, pipeline.scheduler, count, steps).numpy()
        for backend in self.options.backends.split(","):
            start = time.monotonic()
            self.backstep(
                f"sample {model} --count {count} --steps {steps} --backend {backend} {flags} --out a.npy --trace t.npy"
            )
            seconds = time.monotonic() - start
            error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(np.load(self.folder / "t.npy"), theirs))
            print(
                f"{model} on {backend}: {steps} steps in {seconds:.1f} s, within {error:.1e} of a frame's largest value"
            )
            assert error < TOLERANCE

    def paper_pipeline(self) -> Any:
        return DDPMPipeline.from_pretrained(snapshot_download(PAPER, allow_patterns=["*.json", "*.safetensors"]))

    def chain(self) -> None:
        self.same_chain(f"hub:{PAPER}", self.paper_pipeline(), 1)

    def own_sample(self) -> torch.Tensor:
        """One image of the paper's model, which is also left as bytes in image.npy."""
        if not (self.folder / "sample.npy").exists():
            self.backstep(f"sample hub:{PAPER} --count 1 --steps {self.options.steps} --backend cpu --out sample.npy")
        levels = ((np.load(self.folder / "sample.npy") + 1) * 127.5).round().clip(0, 255).astype(np.uint8)
        np.save(self.folder / "image.npy", levels)
        return torch.from_numpy(levels[0]) / 127.5 - 1

    def bound(self) -> None:
        """With --timesteps, both sides keep only that many of the paper's first steps, whose terms are the largest."""
        clean = self.own_sample()
        pipeline = self.paper_pipeline()
        betas = pipeline.scheduler.betas[: self.options.timesteps].tolist()
        pipeline.scheduler = type(pipeline.scheduler)(len(betas), trained_betas=betas, variance_type="fixed_large")
        pipeline.save_pretrained(self.folder / "paper")
        theirs = reference.bound(pipeline.unet, pipeline.scheduler, clean, 4)
        ours = json.loads(self.backstep("eval paper --data image.npy --range 0,255 --backend cpu"))["bound"]
        print(f"The bound over {self.options.timesteps} steps: {ours:.6f} bits/dim, and {theirs:.6f} in diffusers")
        assert abs(ours - theirs) < 0.01

    def gradient(self) -> None:
        """Of one step of fine-tuning the paper's model. Adam's first moment is then a tenth of it, clipped."""
        clean = self.own_sample()[None]
        pipeline = self.paper_pipeline()
        slot = int(random_bits(0, BATCH, 0, np.arange(1))[1, 0])
        timestep = torch.tensor([slot % 1000])
        noise = normal_like(clean, 0, TRAINING_NOISE, 0)
        (
            pipeline.unet(pipeline.scheduler.add_noise(clean, noise, timestep), timestep).sample - noise
        ).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(pipeline.unet.parameters(), 1)
        self.backstep(
            f"train --resume hub:{PAPER} --data image.npy --range 0,255 --new-data --batch 1 --stratified false "
            "--steps 1 --backend cpu --out tuned.safetensors"
        )
        tensors = load_file(self.folder / "tuned.safetensors")
        gradients = {name: weight.grad for name, weight in pipeline.unet.named_parameters()}
        # The keys' biases have none but for rounding.
        least = 1e-3 * max(values.abs().max() for values in gradients.values())
        error = max(
            (10 * tensors[f"first_moment.{k}"] - v).abs().max() / (v.abs().max() + least) for k, v in gradients.items()
        )
        print(f"The gradients of {len(gradients)} tensors are within {error:.1e} of each one's largest value")
        assert error < TOLERANCE

    def export(self) -> None:
        """A fine-tuned small model, and new ones with each kind of output, give the same chain in diffusers."""
        shutil.copytree(FIXTURES / "paper", self.folder / "tiny")
        self.backstep("sample tiny --count 8 --backend cpu --out own.npy")
        runs = {"tuned": "--resume tiny --data own.npy --new-data --rate 0.01"}
        runs |= {
            name: f"--network unet2d --width 8 --data mnist --batch 4 --recipe {name}" for name in ("fast", "ddpm")
        }
        for name, flags in runs.items():
            self.backstep(f"train {flags} --steps 5 --backend cpu --out {name}.safetensors")
            self.backstep(f"export {name}.safetensors --format diffusers --out {name}")
            pipeline = DDPMPipeline.from_pretrained(self.folder / name)
            self.same_chain(f"{name}.safetensors", pipeline, 2, "" if name == "tuned" else "--guidance 1")
        assert DDPMPipeline.from_pretrained(self.folder / "tuned")(num_inference_steps=2).images[0].size == (8, 8)

    def readme(self) -> None:
        """The lines in the README of an export for PyTorch run."""
        for name in ("spiral", "mnist"):
            self.backstep(f"export pretrained:{name} --out {name}.zip")
            zipfile.ZipFile(self.folder / f"{name}.zip").extractall(self.folder / name)
            lines = (self.folder / name / "README.md").read_text().split("```")[1].removeprefix("python")
            subprocess.run(
                [sys.executable, "-c", f"{lines}assert output.shape == x.shape"], cwd=self.folder / name, check=True
            )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("backstep", type=Path)
    parser.add_argument("checks", nargs="*", default=["export", "readme", "chain", "gradient", "bound"])
    parser.add_argument("--steps", type=int, default=10, help="in a chain")
    parser.add_argument("--timesteps", type=int, default=1000, help="in the bound")
    parser.add_argument("--backends", default="cpu,gpu", help="for the chains")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.checks:
            getattr(Checks(options, Path(folder)), name)()


if __name__ == "__main__":
    main()
