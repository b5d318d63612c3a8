#!/usr/bin/env python3
"""Backstep's two networks in PyTorch (needs torch, numpy and safetensors).

It reads and writes Backstep's checkpoints, and draws the same batches and noise from the same
seed, so a run can move to a bigger machine and back:

    backstep train --data mnist --steps 0 --out start.safetensors
    backstep_torch.py train --resume start.safetensors --steps 5000 --out trained.safetensors
    backstep_torch.py sample trained.safetensors --count 100 --out samples.npy
"""

import argparse
import copy
import gzip
import json
import math
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

FORMAT = 1
BATCH, TRAINING_NOISE, START, REVERSE = 2, 3, 4, 5  # The random streams' purposes.
IMAGE_SETS = {"mnist": 20_000, "fashion": 10_000}
Settings = dict[str, Any]


def random_bits(seed: int, purpose: int, counter: int, index: np.ndarray) -> np.ndarray:
    """Threefry-2x32-20: a pair of words for each index."""
    key = [seed, purpose, seed ^ purpose ^ 0x1BD11BDA]
    a = np.full(len(index), (counter + seed) % 2**32, np.uint32)
    b = index.astype(np.uint32) + np.uint32(purpose)
    for group in range(1, 6):
        for turn in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            a += b
            b = (b << turn | b >> (32 - turn)) ^ a
        a += np.uint32(key[group % 3])
        b += np.uint32((key[(group + 1) % 3] + group) % 2**32)
    return np.stack([a, b]).astype(np.int64)


def uniform(bits: np.ndarray) -> np.ndarray:
    return ((bits >> 9) + 0.5) / 2**23


def normal_like(x: Tensor, seed: int, purpose: int, counter: int) -> Tensor:
    u, v = uniform(random_bits(seed, purpose, counter, np.arange(x.numel() // 2)))
    angle = 2 * np.pi * (v - 0.5)
    values = torch.from_numpy(np.stack([np.cos(angle), np.sin(angle)], 1) * np.sqrt(-2 * np.log(u))[:, None])
    # Backstep stores channels last.
    return values.reshape(x.movedim(1, -1).shape).movedim(-1, 1).to(x)


class Schedule:
    """Tables over t = 0..T, in f64."""

    def __init__(self, settings: Settings) -> None:
        self.timesteps = last = settings["timesteps"]
        scaled = settings["beta_range"] == "scaled"
        start, end = (0.1 / last, 20 / last) if scaled else map(settings["beta_range"]["given"].get, ("start", "end"))
        along = np.linspace(0, 1, last)
        signal = np.cos((np.arange(last + 1) / last + 0.008) / 1.008 * np.pi / 2) ** 2
        betas = {
            "linear": start + (end - start) * along,
            "quadratic": (start**0.5 + (end**0.5 - start**0.5) * along) ** 2,
            "sigmoid": start + (end - start) / (1 + np.exp(6 - 12 * along)),
            "cosine": 1 - signal[1:] / signal[:-1],
        }[settings["kind"]]
        self.beta = np.r_[0, betas.clip(max=0.999 if scaled or settings["kind"] == "cosine" else 1)]
        self.alpha_bar = np.cumprod(1 - self.beta)

    def weights(self, weighting: str, variance: str) -> np.ndarray:
        """The weight on the squared error of the noise, for t = 1..T."""
        beta, alpha_bar = self.beta[1:], self.alpha_bar[1:]
        posterior = (1 - self.alpha_bar[:-1]) / (1 - alpha_bar) * beta
        sigma2 = beta if variance == "beta" else np.r_[posterior[1], posterior[1:]]
        mean_error = beta**2 / ((1 - beta) * (1 - alpha_bar))
        snr = alpha_bar / (1 - alpha_bar)
        return {
            "simple": np.ones_like(beta),
            "bound": mean_error / (2 * sigma2),
            "mean-error": mean_error,
            "v-error": 1 / alpha_bar,
            "min-snr": np.minimum(snr, 5) / snr,
        }[weighting]


def waves(angles: Tensor) -> Tensor:
    return torch.cat([angles.sin(), angles.cos()], 1)


def time_features(t: Tensor) -> Tensor:
    return waves(t[:, None] * 10_000 ** (-torch.arange(16, dtype=torch.float64, device=t.device) / 16))


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.modulation = nn.Linear(64, 2 * channels)
        self.last = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        gain, shift = self.modulation(embedding)[..., None, None].chunk(2, 1)
        h = self.first(F.silu(F.group_norm(x, x.shape[1] // 8)))
        return x + self.last(F.silu(h * (1 + gain) + shift))


class ImageNetwork(nn.Module):
    HIDDEN = ("blocks.", "down.", "up.")

    def __init__(self, channels: int, width: int, classes: int) -> None:
        super().__init__()
        self.time = nn.Linear(32, 64)
        self.classes = nn.Embedding(classes + 1, 64) if classes else None
        self.stem = nn.Conv2d(4 * channels, width, 3, padding=1)
        self.blocks = nn.ModuleList(Block(factor * width) for factor in (1, 2, 2, 1))
        self.down = nn.Conv2d(4 * width, 2 * width, 1)
        self.up = nn.Conv2d(2 * width, 4 * width, 1)
        self.head = nn.Conv2d(width, 4 * channels, 3, padding=1)

    def forward(self, x: Tensor, t: Tensor, labels: Tensor) -> Tensor:
        embedding = F.silu(self.time(time_features(t).to(x)) + (self.classes(labels) if self.classes else 0))
        skip = self.blocks[0](self.stem(F.pixel_unshuffle(x, 2)), embedding)
        h = self.down(F.pixel_unshuffle(skip, 2))
        for block in self.blocks[1:3]:
            h = block(h, embedding)
        h = self.blocks[3](F.pixel_shuffle(self.up(h), 2) + skip, embedding)
        return F.pixel_shuffle(self.head(F.silu(h)), 2)


class PointNetwork(nn.Module):
    HIDDEN = ("layers.1.", "layers.2.")

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.frequencies = nn.Parameter(4 * torch.randn(2, 15), requires_grad=False)
        self.layers = nn.ModuleList(map(nn.Linear, (64, width, width, width), (width, width, width, 2)))
        self.classes = nn.Embedding(classes + 1, width) if classes else None

    def forward(self, x: Tensor, t: Tensor, labels: Tensor) -> Tensor:
        h = self.layers[0](torch.cat([x, waves(x @ self.frequencies), time_features(t).to(x)], 1))
        h = h + (self.classes(labels) if self.classes else 0)
        for layer in self.layers[1:]:
            h = layer(F.silu(h))
        return h


def new_network(header: Settings) -> ImageNetwork | PointNetwork:
    data, width = header["data"], header["experiment"]["width"]
    if data["scaling"]:
        return PointNetwork(width, len(data["classes"]))
    return ImageNetwork(data["shape"]["channels"], width, len(data["classes"]))


def orthogonalised(update: Tensor) -> Tensor:
    """Muon's direction: five Newton-Schulz steps, scaled to the size of a step of Adam."""
    x = update.flatten(1)
    wide = x.shape[0] <= x.shape[1]
    x = (x if wide else x.T) / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return 0.2 * math.sqrt(max(x.shape)) * (x if wide else x.T).reshape(update.shape)


@dataclass
class Data:
    values: Tensor
    labels: Tensor | None


class Model:
    """A checkpoint: the header, the weights and their average, the optimiser's moments, the losses."""

    def __init__(self, header: Settings, tensors: dict[str, Tensor], like: Tensor) -> None:
        def group(name: str) -> dict[str, Tensor]:
            prefix = f"{name}."
            return {k.removeprefix(prefix): v.to(like) for k, v in tensors.items() if k.startswith(prefix)}

        self.header, self.experiment = header, header["experiment"]
        self.schedule = Schedule(self.experiment["schedule"])
        self.no_class = len(header["data"]["classes"])
        self.network = new_network(header).to(like)
        self.network.load_state_dict(group("weights") or group("average"))
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.average.load_state_dict(group("average"))
        self.first, self.second = (
            group(name) or {k: torch.zeros_like(v) for k, v in self.network.state_dict().items()}
            for name in ("first_moment", "second_moment")
        )
        self.losses: list[float] = tensors["losses"].tolist()

    @staticmethod
    def open(path: Path, device: str) -> "Model":
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["backstep"])
            if header["format"] != FORMAT:
                raise SystemExit(f"{path} has format {header['format']}, and this script reads format {FORMAT}")
            return Model(header, {name: file.get_tensor(name) for name in file.keys()}, torch.empty(0, device=device))  # noqa: SIM118

    def save(self, path: Path) -> None:
        groups = {"average": self.average.state_dict()}
        if self.header["optimiser_updates"] is not None:
            groups |= {"weights": self.network.state_dict(), "first_moment": self.first, "second_moment": self.second}
        tensors = {f"{g}.{k}": v.float().cpu().contiguous() for g, values in groups.items() for k, v in values.items()}
        header = self.header | {"step": len(self.losses), "tiles": None}
        save_file(tensors | {"losses": torch.tensor(self.losses)}, path, {"backstep": json.dumps(header)})

    def loss(self, data: Data) -> tuple[Tensor, Tensor]:
        """The loss of the next step's batch, and the network's output for it."""
        settings, objective = self.experiment["optimiser"], self.experiment["objective"]
        seed, step, last = self.experiment["seed"], len(self.losses), self.schedule.timesteps
        items = np.arange(settings["batch"])
        bits = random_bits(seed, BATCH, step, 2 * items)
        picks, offset = torch.from_numpy(bits[0] % len(data.values)), bits[1] % last
        t = 1 + ((items * last + offset) // len(items) if settings["stratified"] else offset)
        hidden = uniform(random_bits(seed, BATCH, step, 2 * items + 1)[0]) < settings["label_dropout"]
        labels = picks if data.labels is None else data.labels[picks].masked_fill(torch.tensor(hidden), self.no_class)

        clean = data.values[picks].to(next(self.network.parameters()))
        noise = normal_like(clean, seed, TRAINING_NOISE, step)
        alpha_bar = self.schedule.alpha_bar[t]
        weight = self.schedule.weights(objective["weighting"], self.experiment["sampler"]["variance"])[t - 1]
        predicts_v = objective["output"] == "v"
        signal, spread, scale = (
            torch.from_numpy(column).to(clean).view(-1, *[1] * (clean.ndim - 1))
            for column in (alpha_bar**0.5, (1 - alpha_bar) ** 0.5, weight * alpha_bar if predicts_v else weight)
        )
        output = self.network(
            signal * clean + spread * noise, torch.from_numpy(t).to(clean.device), labels.to(clean.device)
        )
        return (scale * (output - (signal * noise - spread * clean if predicts_v else noise)) ** 2).mean(), output

    def train_step(self, data: Data) -> None:
        settings = self.experiment["optimiser"]
        self.network.zero_grad()
        loss, _ = self.loss(data)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), settings["gradient_limit"], error_if_nonfinite=True)
        self.losses.append(loss.item())
        self.header["samples_seen"] += settings["batch"]
        self.header["optimiser_updates"] = updates = (self.header["optimiser_updates"] or 0) + 1
        step = len(self.losses)
        rate = settings["rate"] * min(1, updates / max(1, settings["warm_up"]))
        rate *= min(1, math.sqrt(settings["decay_after"] / step)) if settings["decay_after"] else 1

        with torch.no_grad():
            for (name, weight), mean in zip(self.network.named_parameters(), self.average.parameters(), strict=True):
                if weight.grad is None:
                    continue
                first, second = self.first[name], self.second[name]
                if settings["kind"] == "muon" and weight.ndim > 1 and name.startswith(self.network.HIDDEN):
                    direction = orthogonalised(weight.grad + 0.95 * first.mul_(0.95).add_(weight.grad))
                else:
                    first.lerp_(weight.grad, 0.1)
                    second.lerp_(weight.grad**2, 0.001)
                    direction = first / (1 - 0.9**updates) / ((second / (1 - 0.999**updates)).sqrt() + 1e-8)
                weight.sub_(direction, alpha=rate)
                mean.lerp_(weight, 1 - min(settings["average_decay"], (1 + step) / (10 + step)))

    def chain(self, labels: Tensor, sampler: Settings, seed: int) -> Iterator[Tensor]:
        """Every frame from x_T on, in the model's units."""
        shape, points = self.header["data"]["shape"], self.header["data"]["scaling"] is not None
        like = next(self.average.parameters())
        x = like.new_empty(len(labels), *([2] if points else map(shape.get, ("channels", "height", "width"))))
        yield (x := normal_like(x, seed, START, 0))
        last, steps = self.schedule.timesteps, sampler["steps"]
        times = [(2 * last * i + steps) // (2 * steps) for i in range(steps, -1, -1)]
        before: tuple[Tensor, float] | None = None
        for t, s in zip(times, times[1:], strict=False):
            a, a_next = self.schedule.alpha_bar[[t, s]].tolist()
            output = self.average(x, torch.full_like(labels, t), labels)
            if self.no_class and sampler["guidance"] != 1:
                unguided = self.average(x, torch.full_like(labels, t), torch.full_like(labels, self.no_class))
                output = unguided.lerp(output, sampler["guidance"])
            if self.experiment["objective"]["output"] == "v":
                clean = a**0.5 * x - (1 - a) ** 0.5 * output
            else:
                clean = (x - (1 - a) ** 0.5 * output) / a**0.5
            clean = clean.clamp(-1, 1) if sampler["clip"] and not points else clean

            beta, target = 1 - a / a_next, clean
            posterior = beta * (1 - a_next) / (1 - a)
            # DDPM's mean is DDIM's with eta = 1, and DPM-Solver++ is DDIM on an extrapolated estimate.
            variance = {"ddpm": 1, "ddim": sampler["eta"] ** 2, "dpm++": 0}[sampler["kind"]] * posterior
            if sampler["kind"] == "dpm++" and s > 0:
                rise = math.log(a_next / (1 - a_next) * (1 - a) / a)
                target = clean + rise / (2 * before[1]) * (clean - before[0]) if before else clean
                before = clean, rise
            mean = a_next**0.5 * target + (max(0, 1 - a_next - variance) / (1 - a)) ** 0.5 * (x - a**0.5 * target)
            if sampler["kind"] == "ddpm" and sampler["variance"] == "beta" and s > 0:
                variance = beta
            yield (x := mean + variance**0.5 * normal_like(x, seed, REVERSE, t))


def read_data(name: str, header: Settings, assets: Path) -> Data:
    """A built-in image set or a CSV of x,y, which must be what the model was trained on."""
    if name in IMAGE_SETS:
        count = IMAGE_SETS[name]
        pixels = gzip.decompress((assets / name / "images.idx.gz.bin").read_bytes())[16 : 16 + 784 * count]
        labels = np.frombuffer(gzip.decompress((assets / name / "labels.idx.gz.bin").read_bytes()), np.uint8, count, 8)
        if zlib.crc32(pixels + labels.astype("<u4").tobytes()) != header["data"]["hash"]:
            raise SystemExit(f"the model was not trained on all of {name}")
        images = np.frombuffer(pixels, np.uint8).reshape(-1, 1, 28, 28)
        return Data(torch.from_numpy(images / np.float32(127.5) - 1), torch.from_numpy(labels.astype(np.int64)))
    scaling = header["data"]["scaling"]
    if not (scaling and Path(name).is_file()):
        raise SystemExit(f"--data must be mnist, fashion or the model's CSV file of points, not {name}")
    points = np.genfromtxt(name, delimiter=",", usecols=(0, 1), encoding="utf-8-sig", ndmin=2)
    points = (points[~np.isnan(points).all(1)] - scaling["mean"]) / scaling["deviation"]
    if len(points) != header["data"]["count"] or not np.allclose(points.mean(0), 0, atol=1e-4):
        raise SystemExit(f"{name} is not the data that the model was trained on")
    return Data(torch.from_numpy(points), None)


def train(arguments: argparse.Namespace) -> None:
    model = Model.open(arguments.resume, arguments.device)
    for flag, held in (("batch", model.experiment["optimiser"]["batch"]), ("seed", model.experiment["seed"])):
        if getattr(arguments, flag) not in (None, held):
            raise SystemExit(f"cannot resume with a conflicting flag: the model has {flag} {held}")
    data = read_data(arguments.data or model.experiment["data"], model.header, arguments.assets)
    for _ in range(arguments.steps):
        model.train_step(data)
        if len(model.losses) % 100 == 0:
            print(f"step {len(model.losses)}, loss {np.mean(model.losses[-100:]):.4f}", file=sys.stderr)
    model.save(arguments.out)


def sample(arguments: argparse.Namespace) -> None:
    model = Model.open(arguments.model, arguments.device)
    classes, scaling = model.header["data"]["classes"], model.header["data"]["scaling"]
    sampler = model.experiment["sampler"]
    sampler |= {key: value for key in sampler if (value := getattr(arguments, key, None)) is not None}
    if not 1 <= sampler["steps"] <= model.schedule.timesteps:
        raise SystemExit(f"sampling steps must be from 1 to T = {model.schedule.timesteps}")
    if arguments.label not in (None, *classes):
        raise SystemExit(f"the model has no class {arguments.label}; its classes are {', '.join(classes)}")
    labels = torch.arange(arguments.count, device=arguments.device) % max(1, len(classes))
    if arguments.label is not None:
        labels.fill_(classes.index(arguments.label))

    frames: list[np.ndarray] = []
    for frame in model.chain(labels, sampler, arguments.seed):
        values = frame.cpu().numpy()
        values = values * scaling["deviation"] + scaling["mean"] if scaling else values
        frames = [*(frames if arguments.trace else []), values.astype(np.float32)]
    frames[-1] = frames[-1] if scaling else frames[-1].clip(-1, 1)
    np.save(arguments.out, frames[-1])
    if arguments.trace:
        np.save(arguments.trace, np.stack(frames))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    training, sampling = commands.add_parser("train"), commands.add_parser("sample")
    for command, run in ((training, train), (sampling, sample)):
        command.set_defaults(run=run)
        command.add_argument("--out", type=Path, required=True)
        command.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    training.add_argument("--resume", type=Path, required=True)
    training.add_argument("--steps", type=int, required=True)
    training.add_argument("--data", help="mnist, fashion or a CSV file; by default the model's own")
    training.add_argument("--assets", type=Path, default=Path(__file__).resolve().parent / "../../assets")
    training.add_argument("--batch", type=int)
    training.add_argument("--seed", type=int)
    sampling.add_argument("model", type=Path)
    sampling.add_argument("--count", type=int, required=True)
    sampling.add_argument("--steps", type=int)
    sampling.add_argument("--sampler", dest="kind", choices=("ddpm", "ddim", "dpm++"))
    sampling.add_argument("--eta", type=float)
    sampling.add_argument("--guidance", type=float)
    sampling.add_argument("--class", dest="label")
    sampling.add_argument("--trace", type=Path)
    sampling.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
