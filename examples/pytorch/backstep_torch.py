#!/usr/bin/env python3
"""Backstep's two networks in PyTorch (needs torch, numpy and safetensors).

It reads and writes Backstep's checkpoints, and draws the same batches and noise from the same
seed, so a run can move to a bigger machine and back:

    python backstep_torch.py train --resume model.safetensors --steps 5000 --out trained.safetensors
    torchrun --nproc-per-node 4 backstep_torch.py train --resume model.safetensors --steps 5000 --out ...
    python backstep_torch.py sample trained.safetensors --count 100 --out samples.npy

It trains on the data.safetensors that Backstep exports beside the model. Under torchrun the
processes share each batch, so the run is the same for any number of them. It saves every 30 s,
and when Ctrl-C, SIGTERM or SIGHUP stops it.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import copy
import gzip
import io
import itertools
import json
import math
import os
import re
import shutil
import sys
import tempfile
import threading
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from signal import SIG_IGN, Signals, getsignal
from signal import signal as on_signal
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, distributed, nn

FORMAT = 1
BATCH, TRAINING_NOISE, START, REVERSE = 2, 3, 4, 5  # The random streams' purposes.
DIVERGED = 1e4  # No sound sample comes near this, in the model's units.
IMAGE_SETS = {"mnist": 20_000, "fashion": 10_000, "noto-emoji": 524}
SAMPLERS = ("ddpm", "ddim", "dpm++", "heun", "euler", "sde", "langevin", "pc")
SPACINGS = ("karras", "quadratic", "even", "flow")  # In the order in which they are tried.
STEP_COUNTS = (25, 50, 100, 150, 200, 300, 400, 600, 1000)
WORKING_OVERSHOOT = 1.4
SMALL_OVERSHOOT = 1.12
RECIPE_INTERVAL = [1.5, 6.0]  # That of the Fast recipe, which goes with its own guidance alone.
LINEAR = {"kind": "linear", "timesteps": 1000, "beta_range": "scaled"}
# A typed formula's names, by how they are spelled once Greek letters are written out and subscripts are run on.
ALPHA_BAR = "(abar|alphabars?|alphasbar|alphas?cumprod)"
SYMBOLS = {
    "x": "xt?",
    "x0": "x0|x0hat|xhat0|x0pred|predx0|xstart",
    "eps": "(eps(ilon)?(hat|theta)?|epspred)t?",
    "z": "zt?",
    "alpha": "alphas?t?",
    "beta": "betas?t?",
    "abar": f"{ALPHA_BAR}t?",
    "abar_prev": f"{ALPHA_BAR}(t-1|tm1|t?prev)",
}
SPELLED_OUT = {0x3B1: "alpha", 0x3B2: "beta", 0x3B5: "eps", 0x3B8: "theta", 0x3C0: "pi", 0x2212: "-"}
SPELLED_OUT |= {0x302: "hat", 0x304: "bar", 0x305: "bar"} | dict.fromkeys(map(ord, "_{}[]() "), "")
# A root sign binds as Python's ~ does.
OPERATORS = {0x5E: "**", 0xD7: "*", 0xB7: "*", 0x22C5: "*", 0xF7: "/", 0x2212: "-", 0x2013: "-", 0x221A: "~"}
OPERATORS |= {0xB2: ".pow(2)", 0xB3: ".pow(3)"}
TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?:(?:torch|numpy|np|math)\.)?"
    r"(?P<name>[^\W\d\xb2\xb3](?:_\{[^}]*\}|_\([^)]*\)|\[[^]]*\]|[^\W\xb2\xb3]|[\u0300-\u036f\u208a\u208b])*)"
    r"|\*\*|\S"
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    # Rounding can leave a little less than 0.
    "sqrt": lambda value: np.sqrt(np.where((value >= -1e-15) & (value < 0), 0, value)),
    "pow": np.power,
    **{name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "minimum", "maximum", "clip")},
    **{"ln": np.log, "min": np.minimum, "max": np.maximum, "clamp": np.clip},
}
Settings = dict[str, Any]
# A named choice, or a typed formula under its one key.
Rule = Any
# The factor on each tensor, or a plain number under "".
Terms = dict[str, Any]
Call = Callable[[Tensor, float], tuple[Tensor, Tensor, Tensor]]


def pairwise(values: list[Any]) -> Iterator[tuple[Any, Any]]:
    """As in itertools, which lacks it in a Mac's own Python, 3.9."""
    return zip(values, values[1:])


def random_bits(seed: int, purpose: int, counter: int, index: np.ndarray) -> np.ndarray:
    """Threefry-2x32-20: a pair of words for each index."""
    key = [seed, purpose, seed ^ purpose ^ 0x1BD11BDA]
    a = np.full(len(index), (counter + seed) % 2**32, np.uint32)
    b = index.astype(np.uint32) + np.uint32(purpose)
    for group in range(1, 6):
        for turn in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            a += b
            b = (b << np.uint32(turn) | b >> np.uint32(32 - turn)) ^ a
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


def text_of(rule: Rule) -> str | None:
    return str(next(iter(rule.values()))) if isinstance(rule, dict) else None


@cache
def parsed(text: str) -> ast.expr:
    """A typed formula as a tree of Python's, which is only ever walked."""

    def in_python(token: re.Match[str]) -> str:
        if token["number"]:
            return f"({float(token['number'])!r})"
        if not token["name"]:
            return token[0].translate(OPERATORS)
        plain = unicodedata.normalize("NFKD", token["name"]).translate(SPELLED_OUT)
        return next((name for name, spellings in SYMBOLS.items() if re.fullmatch(spellings, plain)), plain)

    return ast.parse(" ".join(map(in_python, TOKEN.finditer(text))), mode="eval").body


def reduced(node: ast.expr, names: dict[str, Terms]) -> Terms:
    def numbers(*nodes: ast.expr) -> list[Any]:
        found = [reduced(each, names) for each in nodes]
        if any(terms.keys() != {""} for terms in found):
            raise ValueError("it is not linear in the tensors")
        return [terms[""] for terms in found]

    if isinstance(node, ast.Constant):
        return {"": np.array(node.value, float)}
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return {"": FUNCTIONS[node.func.id](*numbers(*node.args))}
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return {"": FUNCTIONS[node.func.attr](*numbers(node.func.value, *node.args))}
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert):
        return {"": FUNCTIONS["sqrt"](*numbers(node.operand))}
    if isinstance(node, ast.UnaryOp):
        sign = -1 if isinstance(node.op, ast.USub) else 1
        return {name: sign * factor for name, factor in reduced(node.operand, names).items()}
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        base, power = numbers(node.left, node.right)
        return {"": np.where(power == 0.5, FUNCTIONS["sqrt"](base), base**power)}
    if isinstance(node, ast.BinOp):
        left, right = reduced(node.left, names), reduced(node.right, names)
        if isinstance(node.op, (ast.Add, ast.Sub)):
            sign = -1 if isinstance(node.op, ast.Sub) else 1
            total = {name: left.get(name, 0) + sign * right.get(name, 0) for name in left | right}
            # The only number that may be added to a tensor is 0.
            if len(total) == 1 or not np.any(total.pop("", 0)):
                return total
        elif isinstance(node.op, ast.Mult) and left.keys() == {""}:
            return {name: left[""] * factor for name, factor in right.items()}
        elif isinstance(node.op, (ast.Mult, ast.Div)) and right.keys() == {""}:
            scale = np.multiply if isinstance(node.op, ast.Mult) else np.divide
            return {name: scale(factor, right[""]) for name, factor in left.items()}
    raise ValueError("it is not linear in the tensors")


def coefficients(text: str, t: np.ndarray, last: int, a: Any = 1, before: Any = 1) -> Terms:
    """A typed formula on the steps from alpha bar `a` at `t` to `before`. A term that it lacks is 0."""
    scalars = {"t": t, "T": last, "alpha": a / before, "beta": 1 - a / before, "abar": a, "abar_prev": before}
    names: dict[str, Terms] = {name: {"": np.array(value, float)} for name, value in (scalars | {"pi": np.pi}).items()}
    names |= {name: {name: np.array(1.0)} for name in ("x", "x0", "eps", "z")}
    try:
        with np.errstate(all="ignore"):
            terms = reduced(parsed(text), names)
    except (KeyError, RecursionError, SyntaxError, TypeError, ValueError) as error:
        raise SystemExit(f"cannot read the formula {text} ({error!r}); backstep check says more") from None
    return {name: terms.get(name, 0) + np.zeros(t.shape) for name in ("", "x", "x0", "eps", "z")}


def family_betas(settings: Settings) -> np.ndarray:
    last, scaled = settings["timesteps"], settings["beta_range"] == "scaled"
    start, end = (0.1 / last, 20 / last) if scaled else map(settings["beta_range"]["given"].get, ("start", "end"))
    along = np.linspace(0, 1, last)
    signal = np.cos((np.arange(last + 1) / last + 0.008) / 1.008 * np.pi / 2) ** 2
    betas = {
        "linear": start + (end - start) * along,
        "quadratic": (start**0.5 + (end**0.5 - start**0.5) * along) ** 2,
        "sigmoid": start + (end - start) / (1 + np.exp(6 - 12 * along)),
        "cosine": 1 - signal[1:] / signal[:-1],
    }[settings["kind"]]
    return betas.clip(max=0.999 if scaled or settings["kind"] == "cosine" else 1)


def betas_of(settings: Settings, curve: list[float]) -> np.ndarray:
    """`curve` is the log SNR of a custom or learned schedule, at evenly spaced times."""
    kind, last = settings["kind"], settings["timesteps"]
    t = np.arange(1, last + 1)
    if text := text_of(kind):
        values = coefficients(text, t, last)[""]
        betas = values if "beta" in kind else 1 - values / np.r_[1, values[:-1]]
        # A last step that would leave no signal is capped.
        return np.r_[betas[:-1], 0.999 if betas[-1] >= 1 - 1e-7 else betas[-1]]
    if kind == "geometric":
        sigma = np.geomspace(settings["sigma_range"][0], settings["sigma_range"][1], last)
    elif kind == "flow":
        sigma = t / (last + 1 - t)
    elif kind in ("custom", "learned"):
        knots = curve or Schedule(LINEAR, []).log_snr_at(np.linspace(1, 1000, 41))
        sigma = np.exp(-np.interp(t, np.linspace(1, last, len(knots)), knots) / 2)
    else:
        return family_betas(settings)
    return -np.expm1(-np.diff(np.log1p(np.r_[0, sigma] ** 2)))


class Schedule:
    """Tables over t = 0..T, in f64. Between two steps, log SNR is linear in t."""

    def __init__(self, settings: Settings, curve: list[float]) -> None:
        self.timesteps = settings["timesteps"]
        self.beta = np.r_[0, betas_of(settings, curve)]
        self.alpha_bar = np.cumprod(1 - self.beta)
        log_alpha_bar = np.log1p(-self.beta[1:]).cumsum()
        self.log_snr = log_alpha_bar - np.log(-np.expm1(log_alpha_bar))
        # The posterior's variance, where that of t = 2 stands in for the 0 at t = 1.
        posterior = ((1 - self.alpha_bar[:-1]) / (1 - self.alpha_bar[1:]) * self.beta[1:])[1:]
        self.posterior = np.r_[posterior[0], posterior[0], posterior]

    def log_snr_at(self, t: np.ndarray) -> np.ndarray:
        return np.interp(t, np.arange(1, self.timesteps + 1), self.log_snr)

    def at(self, t: np.ndarray) -> np.ndarray:
        """Alpha bar at times that need not be whole."""
        return np.where(t < 1, self.alpha_bar[1] ** t.clip(0, 1), np.exp(-np.logaddexp(0, -self.log_snr_at(t))))

    def times(self, sampler: Settings) -> list[float]:
        """The times that a sampler's steps visit, from T down to 0."""
        last, steps, spacing = self.timesteps, sampler["steps"], sampler.get("spacing", "even")
        along, (least, most) = np.linspace(0, 1, steps), np.exp(-self.log_snr[[0, -1]] / 2)
        if spacing in ("even", "quadratic"):
            power = 1 if spacing == "even" else 2
            if steps > last:
                return [*(1 + (last - 1) * along[::-1] ** power), 0]
            return [max(i, (2 * last * i**power + steps**power) // (2 * steps**power)) for i in range(steps, -1, -1)]
        if spacing == "karras":
            sigma = (most ** (1 / 7) + along * (least ** (1 / 7) - most ** (1 / 7))) ** 7
        else:
            shift = sampler.get("shift", 1)
            top = most / (most + shift)
            tau = top + along * (max(top / steps, least / (least + shift)) - top)
            sigma = shift * tau / (1 - tau)
        return [*np.interp(2 * np.log(sigma), -self.log_snr, np.arange(1, last + 1)).round(9), 0]

    def typed(self, text: str, t: np.ndarray) -> Terms:
        """A typed formula on the single steps that leave these times."""
        return coefficients(text, t, self.timesteps, self.at(t), self.at(t - 1))

    def goal(self, output: Rule, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The right output, as factors on the clean data and on the noise."""
        a, before = self.at(t), self.at(t - 1)
        if text := text_of(output):
            terms = self.typed(text, t)
            return terms["x0"] + terms["x"] * a**0.5, terms["eps"] + terms["x"] * (1 - a) ** 0.5
        return {
            "epsilon": (0 * a, 1 + 0 * a),
            "v": (-((1 - a) ** 0.5), a**0.5),
            "x0": (1 + 0 * a, 0 * a),
            "mean": (before**0.5, (a / before) ** 0.5 * (1 - before) / (1 - a) ** 0.5),
            "score": (0 * a, -1 + 0 * a),
            "edm": ((1 - a) ** 0.5, -(a**0.5)),
            "flow": (-1 + 0 * a, 1 + 0 * a),
        }[output]

    def to_estimate(self, output: Rule, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clean data, as factors on the noisy data and on the output."""
        from_clean, from_noise = self.goal(output, t)
        signal, spread = self.at(t) ** 0.5, (1 - self.at(t)) ** 0.5
        determinant = signal * from_noise - spread * from_clean
        return from_noise / determinant, -spread / determinant

    def pairs(self, objective: Settings) -> tuple[np.ndarray, np.ndarray]:
        """For t = 1..T, training's noisy data and the last layer's goal, each as factors on the data and the noise."""
        t, a, output = np.arange(1, self.timesteps + 1), self.alpha_bar[1:], objective["output"]
        if not objective.get("noising"):
            return np.stack([a**0.5, (1 - a) ** 0.5]), np.stack(self.goal(raw_output(objective), t))
        terms = self.typed(objective["noising"], t)
        noisy, goal = np.stack([terms["x0"], terms["eps"]]), np.stack(self.goal(output, t))
        if text := text_of(output):
            terms = self.typed(text, t)
            goal = np.stack([terms["x0"], terms["eps"]]) + terms["x"] * noisy
        if raw_output(objective) == output:
            return noisy, goal
        from_noisy, from_output = self.to_estimate(output, t)
        return noisy, (a**0.5 * noisy - (from_noisy * noisy + from_output * goal)) / (1 - a) ** 0.5

    def weights(self, weighting: Rule, variance: str) -> np.ndarray:
        """The weight on the squared error of the noise, for t = 1..T."""
        if text := text_of(weighting):
            return self.typed(text, np.arange(1, self.timesteps + 1))[""]
        beta, alpha_bar = self.beta[1:], self.alpha_bar[1:]
        sigma2 = beta if variance == "beta" else self.posterior[1:]
        mean_error = beta**2 / ((1 - beta) * (1 - alpha_bar))
        snr = alpha_bar / (1 - alpha_bar)
        return {
            "simple": np.ones_like(beta),
            "bound": mean_error / (2 * sigma2),
            "mean-error": mean_error,
            "v-error": 1 / alpha_bar,
            "min-snr": np.minimum(snr, 5) / snr,
            "flow-error": (1 + snr**-0.5) ** 2,
        }[weighting]


def raw_output(objective: Settings) -> Rule:
    """What the last layer gives. Under a skip connection, that is v."""
    keys = {"epsilon": "skip", "score": "skip", "x0": "x0_or_mean_skip", "mean": "x0_or_mean_skip"}
    output = objective["output"]
    return "v" if objective.get("skip" if text_of(output) else keys.get(output, "")) else output


def time_slots(optimiser: Settings, schedule: Schedule, weight: np.ndarray) -> np.ndarray:
    """How many of the equally likely slots each of t = 1..T has, given the weights on the output's error."""
    last, draw = len(weight), optimiser.get("times", "uniform")
    if draw == "importance":
        shares = abs(weight) ** 0.5
    elif draw == "log-normal":
        mean, deviation = optimiser["log_sigma"]
        edges = -schedule.log_snr_at(np.arange(last + 1) + 0.5) / 2
        shares = torch.special.ndtr(torch.from_numpy((edges - mean) / deviation)).diff().numpy()
    else:
        return -(-32 * np.arange(1, last + 1) // last) if draw == "rising" else np.ones(last, int)
    return np.floor(16 * last * shares / max(shares.sum(), 1e-150) + 0.5).clip(min=1).astype(int)


def moves_of(sampler: Settings) -> int:
    """The Langevin moves at each level."""
    usual = min(max(1000 // sampler["steps"], 1), 100) if sampler["kind"] == "langevin" else 1
    return int(sampler.get("langevin_steps") or usual)


def calls_of(sampler: Settings) -> int:
    steps, moves = int(sampler["steps"]), moves_of(sampler)
    others = {"heun": 2 * steps - 1, "langevin": steps * moves + 1, "pc": steps + (steps - 1) * moves}
    return others.get(str(sampler["kind"]), steps)


def is_deterministic(sampler: Settings) -> bool:
    return sampler["kind"] in ("euler", "heun", "dpm++") or (sampler["kind"] == "ddim" and not sampler["eta"])


def labels_of(data: Settings, count: int) -> Tensor:
    """Classes in the data's shares, by Sainte-Lague's method. For equal or unknown shares that is each in turn."""
    counts = data.get("class_counts") or [1] * max(1, len(data["classes"]))
    turns = [(label, k) for label, n in enumerate(counts) if n for k in range(count * n // sum(counts) + len(counts))]
    turns.sort(key=lambda turn: (2 * turn[1] + 1) / counts[turn[0]])
    return torch.tensor([label for label, _ in turns[:count]])


def per_item(values: np.ndarray, like: Tensor) -> Tensor:
    return torch.from_numpy(values).to(like).view(-1, *[1] * (like.ndim - 1))


def log_bin_mass(pixel: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    """The decoder: a Gaussian's mass in a pixel's bin. The bins of black and white reach to infinity."""
    low, high = ((pixel + side / 255 - mean) / deviation for side in (-1, 1))
    low, high = low.where(pixel > -0.999, high.clamp(max=0) - 40), high.where(pixel < 0.999, low.clamp(min=0) + 40)
    # Mirrored into the lower tail, where small masses keep their digits.
    upper = low + high > 0
    near, far = torch.special.log_ndtr((-low).where(upper, high)), torch.special.log_ndtr((-high).where(upper, low))
    return near + (-(far - near).expm1()).log()


def waves(angles: Tensor) -> Tensor:
    return torch.cat([angles.sin(), angles.cos()], 1)


def time_features(t: Tensor) -> Tensor:
    return waves(t[:, None] * 10_000 ** (-torch.arange(16, dtype=torch.float64, device=t.device) / 16))


def with_variance(head: nn.Module, variance: nn.Module | None, h: Tensor) -> Tensor:
    """A learned variance's logits follow the output, as more channels."""
    return torch.cat([head(h), variance(h)], 1) if variance else head(h)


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


class Mixer(nn.Module):
    """A residual block that is dense over the whole image."""

    def __init__(self, channels: int, pixels: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(channels, 8, 1)
        self.first = nn.Linear(8 * pixels, channels)
        self.modulation = nn.Linear(64, 2 * channels)
        self.last = nn.Linear(channels, 8 * pixels)
        self.widen = nn.Conv2d(8, channels, 1)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        gain, shift = self.modulation(embedding).chunk(2, 1)
        narrowed = self.narrow(F.silu(F.group_norm(x, x.shape[1] // 8))).movedim(1, -1)
        h = self.last(F.silu(self.first(narrowed.flatten(1)) * (1 + gain) + shift))
        return x + self.widen(h.view(narrowed.shape).movedim(-1, 1))


class ImageNetwork(nn.Module):
    HIDDEN = ("blocks.", "down.", "up.", "mixer.first.", "mixer.modulation.", "mixer.last.")

    def __init__(
        self, channels: int, width: int, classes: int, learned_variance: bool = False, mixed_pixels: int = 0
    ) -> None:
        super().__init__()
        self.time = nn.Linear(32, 64)
        self.classes = nn.Embedding(classes + 1, 64) if classes else None
        self.stem = nn.Conv2d(4 * channels, width, 3, padding=1)
        self.blocks = nn.ModuleList(Block(factor * width) for factor in (1, 2, 2, 1))
        self.down = nn.Conv2d(4 * width, 2 * width, 1)
        self.up = nn.Conv2d(2 * width, 4 * width, 1)
        self.head = nn.Conv2d(width, 4 * channels, 3, padding=1)
        self.variance = nn.Conv2d(width, 4 * channels, 3, padding=1) if learned_variance else None
        self.mixer = Mixer(2 * width, mixed_pixels) if mixed_pixels else None

    def forward(self, x: Tensor, t: Tensor, labels: Tensor) -> Tensor:
        embedding = F.silu(self.time(time_features(t).to(x)) + (self.classes(labels) if self.classes else 0))
        skip = self.blocks[0](self.stem(F.pixel_unshuffle(x, 2)), embedding)
        h = self.down(F.pixel_unshuffle(skip, 2))
        h = self.mixer(h, embedding) if self.mixer else h
        for block in self.blocks[1:3]:
            h = block(h, embedding)
        h = self.blocks[3](F.pixel_shuffle(self.up(h), 2) + skip, embedding)
        return F.pixel_shuffle(with_variance(self.head, self.variance, F.silu(h)), 2)


class PointNetwork(nn.Module):
    HIDDEN = ("layers.1.", "layers.2.")

    def __init__(self, width: int, classes: int, learned_variance: bool = False) -> None:
        super().__init__()
        self.frequencies = nn.Parameter(4 * torch.randn(2, 15), requires_grad=False)
        self.layers = nn.ModuleList(map(nn.Linear, (64, width, width, width), (width, width, width, 2)))
        self.classes = nn.Embedding(classes + 1, width) if classes else None
        self.variance = nn.Linear(width, 2) if learned_variance else None

    def forward(self, x: Tensor, t: Tensor, labels: Tensor) -> Tensor:
        h = self.layers[0](torch.cat([x, waves(x @ self.frequencies), time_features(t).to(x)], 1))
        h = h + (self.classes(labels) if self.classes else 0)
        for layer in self.layers[1:-1]:
            h = layer(F.silu(h))
        return with_variance(self.layers[-1], self.variance, F.silu(h))


def new_network(header: Settings) -> ImageNetwork | PointNetwork:
    data, width = header["data"], header["experiment"]["width"]
    rest = len(data["classes"]), header["experiment"]["objective"].get("learned_variance", False)
    if data["scaling"]:
        return PointNetwork(width, *rest)
    shape = data["shape"]
    mixed_pixels = shape["height"] * shape["width"] // 16 if header["experiment"].get("mixer") else 0
    return ImageNetwork(shape["channels"], width, *rest, mixed_pixels)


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

    def clean(self, picks: Tensor, like: Tensor) -> Tensor:
        values = self.values[picks].to(like)
        return values / 127.5 - 1 if self.values.dtype == torch.uint8 else values

    @cached_property
    def error_limit(self) -> float:
        """A run has diverged past this: a thousand times the error of predicting zero, with room for outliers."""
        reach = 1 if self.values.dtype == torch.uint8 else self.values.abs().max().item()
        return 1e3 + 4 * reach**2


def checksum(tensors: dict[str, Tensor]) -> int:
    """The CRC-32 of the tensors' bytes, in the order of their names."""
    return zlib.crc32(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors)))


@dataclass
class Snapshot:
    """A copy of a model at one step."""

    header: Settings
    tensors: dict[str, Tensor]
    losses: list[float]  # The model's own list, which may have grown since.

    def to_bytes(self) -> bytes:
        tensors = {name: values.float().cpu().contiguous() for name, values in self.tensors.items()}
        tensors["losses"] = torch.tensor(self.losses[: self.header["step"]], dtype=torch.float32)
        return save(tensors | {"checksum": torch.tensor(checksum(tensors))}, {"backstep": json.dumps(self.header)})


class Model:
    """A checkpoint: the header, the weights and their average, the optimiser's moments, the losses."""

    def __init__(self, header: Settings, tensors: dict[str, Tensor], like: Tensor) -> None:
        def group(name: str) -> dict[str, Tensor]:
            prefix = f"{name}."
            return {k.removeprefix(prefix): v.to(like) for k, v in tensors.items() if k.startswith(prefix)}

        self.header, self.experiment = header, header["experiment"]
        self.schedule = Schedule(self.experiment["schedule"], self.experiment.get("curve", []))
        self.output = raw_output(self.experiment["objective"])
        self.noising, self.goal = self.schedule.pairs(self.experiment["objective"])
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
        self.rank, self.processes, self.trained = 0, 1, self.network

    def distribute(self) -> None:
        self.rank, self.processes = distributed.get_rank(), distributed.get_world_size()
        self.trained = nn.parallel.DistributedDataParallel(self.network)

    def run(self, network: nn.Module, x: Tensor, t: np.ndarray, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and any logits, whose sigmoids place a variance from the posterior's (0) to beta (1)."""
        if self.experiment["schedule"]["kind"] == "learned":
            t = (500 - 35 * self.schedule.log_snr_at(t)).clip(0, 1000)
        told = torch.from_numpy(0 * t if self.experiment.get("hide_time") else t).to(x.device)
        both = network(x, told, labels.to(x.device))
        return both[:, : x.shape[1]], both[:, x.shape[1] :]

    def terms(self, clean: Tensor, noisy: Tensor, t: np.ndarray, output: Tensor, share: Tensor | float) -> Tensor:
        """Each value's term of the bound at its t, in nats."""
        schedule = self.schedule
        from_noisy, from_output = schedule.to_estimate(self.output, t)
        estimate = per_item(from_noisy, clean) * noisy + per_item(from_output, clean) * output
        gain = schedule.alpha_bar[t - 1] ** 0.5 * schedule.beta[t] / (1 - schedule.alpha_bar[t])
        miss, posterior = per_item(gain, clean) * (estimate - clean), per_item(schedule.posterior[t], clean)
        variance = posterior * (per_item(schedule.beta[t], clean) / posterior) ** share
        terms = ((variance / posterior).log() - 1 + (posterior + miss**2) / variance) / 2
        last = torch.from_numpy(t == 1).to(clean.device)
        if self.header["data"]["scaling"]:
            decoder = ((2 * math.pi * variance).log() + miss**2 / variance)[last] / 2
        else:
            decoder = -log_bin_mass(clean[last], (clean + miss)[last], variance[last].sqrt())
        return terms.index_put((last,), decoder)

    def need_independence(self, what: str) -> None:
        if (coupling := self.experiment.get("coupling", "independent")) != "independent":
            raise SystemExit(f"{what} assumes independent noise, and this model has coupling {coupling}")

    @staticmethod
    def open(path: Path, device: str) -> Model:
        with safe_open(path, "pt") as file:
            if "backstep" not in (file.metadata() or {}):
                raise SystemExit(f"{path} is a safetensors file, but not one of Backstep's checkpoints")
            header = json.loads(file.metadata()["backstep"])
            if header["format"] != FORMAT:
                raise SystemExit(f"{path} has format {header['format']}, and this script reads format {FORMAT}")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stored = tensors.pop("checksum", None)
        if stored is not None and stored.tolist() != checksum(tensors):
            raise SystemExit(
                f"{path} is damaged: its weights do not match its checksum. "
                "Copy it again or, if you changed them yourself, remove the tensor called checksum"
            )
        if not all(values.isfinite().all() for values in tensors.values()):
            raise SystemExit(f"{path} is damaged: it holds a value that is not finite")
        return Model(header, tensors, torch.empty(0, device=device))

    def snapshot(self) -> Snapshot:
        groups = {"average": self.average.state_dict()}
        if self.header["optimiser_updates"] is not None:
            groups |= {"weights": self.network.state_dict(), "first_moment": self.first, "second_moment": self.second}
        tensors = {f"{g}.{k}": v.clone() for g, values in groups.items() for k, v in values.items()}
        return Snapshot(self.header | {"step": len(self.losses), "tiles": None}, tensors, self.losses)

    def save(self, path: Path) -> None:
        write_whole(Path(path), self.snapshot().to_bytes())

    def backward(self, data: Data) -> tuple[Tensor, Tensor]:
        """Takes the gradient on this process's share of the next batch.

        Returns its loss beside its unweighted error, and its output.
        """
        settings, objective = self.experiment["optimiser"], self.experiment["objective"]
        seed, step, last = self.experiment["seed"], len(self.losses), self.schedule.timesteps
        items = np.arange(settings["batch"])
        bits = random_bits(seed, BATCH, step, 2 * items)
        weight = self.schedule.weights(objective["weighting"], self.experiment["sampler"]["variance"])
        every = np.arange(1, last + 1)
        snr = self.schedule.alpha_bar[every] / (1 - self.schedule.alpha_bar[every])
        weight = weight * self.schedule.to_estimate(self.output, every)[1] ** 2 * snr
        counts = time_slots(settings, self.schedule, weight)
        weight = weight * counts.mean() / counts if settings.get("times") == "importance" else weight
        slots = every.repeat(counts)
        picks, offset = torch.from_numpy(bits[0] % len(data.values)), bits[1] % len(slots)
        t = slots[(items * len(slots) + offset) // len(items) if settings["stratified"] else offset]
        hidden = uniform(random_bits(seed, BATCH, step, 2 * items + 1)[0]) < settings["label_dropout"]
        labels = picks if data.labels is None else data.labels[picks].masked_fill(torch.tensor(hidden), self.no_class)
        clean = data.clean(picks, next(self.network.parameters()))
        noise, own = normal_like(clean, seed, TRAINING_NOISE, step), slice(self.rank, None, self.processes)
        clean, noise, t, labels = clean[own], noise[own], t[own], labels[own]

        def mixed(from_clean: np.ndarray, from_noise: np.ndarray) -> Tensor:
            return per_item(from_clean, clean) * clean + per_item(from_noise, clean) * noise

        output, logits = self.run(self.trained, mixed(*self.noising[:, t - 1]), t, labels)
        miss = output - mixed(*self.goal[:, t - 1])
        weight = weight[t - 1]
        # The processes' gradients are averaged, and their shares may differ in size.
        scale = self.processes * len(t) / len(items)
        errors = miss**2
        loss = scale * (per_item(weight, clean) * errors).mean()
        # The penalty keeps a logit from sticking where the sigmoid is flat.
        penalty = 1e-3 / 2 * F.softshrink(logits, 4) ** 2
        share = logits.sigmoid()
        bound: Tensor | float = 0
        if share.numel():
            # The bound sees the same miss on the forward jump, whatever noising was typed.
            jumped = mixed(self.schedule.alpha_bar[t] ** 0.5, (1 - self.schedule.alpha_bar[t]) ** 0.5)
            missed = mixed(*self.schedule.goal(self.output, t)) + miss.detach()
            bound = (self.terms(clean, jumped, t, missed, share) + penalty).mean()
        self.network.zero_grad()
        (loss + scale * last / 1000 * bound).backward()
        return torch.stack([loss, scale * errors.mean()]).detach(), output

    def mean_over_processes(self, values: Tensor) -> list[float]:
        if self.processes > 1:
            distributed.all_reduce(values)
        return (values / self.processes).tolist()

    def take_gradient(self, data: Data) -> float | None:
        """Leaves the next batch's clipped gradient in place. Returns its loss, or None if the weights have diverged."""
        loss, error = self.mean_over_processes(self.backward(data)[0])
        length = nn.utils.clip_grad_norm_(self.network.parameters(), self.experiment["optimiser"]["gradient_limit"])
        largest = max(1, abs(self.noising).max(), abs(self.goal).max())
        return loss if error <= data.error_limit * largest**2 and length <= 1e18 else None

    def train_step(self, data: Data) -> None:
        if (loss := self.take_gradient(data)) is None:
            raise FloatingPointError(f"training had diverged by step {len(self.losses)}")
        self.update(loss)

    def update(self, loss: float) -> None:
        settings = self.experiment["optimiser"]
        self.losses.append(loss)
        self.header["samples_seen"] += settings["batch"]
        self.header["optimiser_updates"] = updates = (self.header["optimiser_updates"] or 0) + 1
        step = len(self.losses) - self.header.get("new_data_step", 0)
        rate = settings["rate"] * min(1, updates / max(1, settings["warm_up"]))
        rate *= min(1, math.sqrt(settings["decay_after"] / step)) if settings["decay_after"] else 1
        keep = settings.get("momentum", 0.95)

        with torch.no_grad():
            for (name, weight), mean in zip(self.network.named_parameters(), self.average.parameters()):
                if weight.grad is None:
                    continue
                first, second = self.first[name], self.second[name]
                if settings["kind"] == "muon" and weight.ndim > 1 and name.startswith(self.network.HIDDEN):
                    direction = orthogonalised(weight.grad + keep * first.mul_(keep).add_(weight.grad))
                else:
                    first.lerp_(weight.grad, 0.1)
                    second.lerp_(weight.grad**2, 0.001)
                    direction = first / (1 - 0.9**updates) / ((second / (1 - 0.999**updates)).sqrt() + 1e-8)
                weight.sub_(direction, alpha=rate)
                mean.lerp_(weight, 1 - min(settings["average_decay"], (1 + step) / (10 + step)))

    def denoise(self, x: Tensor, t: float, labels: Tensor, sampler: Settings) -> tuple[Tensor, Tensor]:
        """The estimate of the clean data, and any logits."""
        now = np.full(len(x), t)
        output, logits = self.run(self.average, x, now, labels)
        least, greatest = sampler.get("guidance_interval") or (0, math.inf)
        sigma = math.exp(-self.schedule.log_snr_at(now)[0] / 2)
        if self.no_class and sampler["guidance"] != 1 and least <= sigma <= greatest:
            unguided, _ = self.run(self.average, x, now, torch.full_like(labels, self.no_class))
            output = unguided.lerp(output, sampler["guidance"])
        from_noisy, from_output = self.schedule.to_estimate(self.output, now)
        clean = per_item(from_noisy, x) * x + per_item(from_output, x) * output
        return clean.clamp(-1, 1) if sampler["clip"] and not self.header["data"]["scaling"] else clean, logits

    def chain(self, labels: Tensor, sampler: Settings, seed: int) -> Iterator[tuple[Tensor, float]]:
        """Every state x from x_T on, in the model's units, with its alpha bar."""
        shape, points = self.header["data"]["shape"], self.header["data"]["scaling"] is not None
        like = next(self.average.parameters())
        x = like.new_empty(len(labels), *([2] if points else map(shape.get, ("channels", "height", "width"))))
        x = normal_like(x, seed, START, 0)
        yield x, self.schedule.alpha_bar[-1]
        calls: list[float] = []

        def call(x: Tensor, t: float) -> tuple[Tensor, Tensor, Tensor]:
            """Also gives this call's fresh noise. The first call at a whole t takes the noise of that number."""
            number = int(t) if t % 1 == 0 and calls[-1:] != [t] else 4001 + len(calls)
            calls.append(t)
            return *self.denoise(x, t, labels, sampler), normal_like(x, seed, REVERSE, number)

        yield from self.steps(x, sampler, call)

    def steps(self, x: Tensor, sampler: Settings, call: Call) -> Iterator[tuple[Tensor, float]]:
        if text_of(sampler["kind"]):
            return self.typed_steps(x, sampler, call)
        rule = self.steps_in_x if sampler["kind"] in ("ddpm", "ddim", "dpm++") else self.steps_in_y
        return rule(x, sampler, call)

    def widths(self, sampler: Settings, deviation: float) -> tuple[float, float]:
        """How many times too wide the denoiser's widest input and the last state are, on Gaussian data.

        Its exact denoiser is linear, so a state is held as its factors on each draw of noise.
        """
        draws = iter(torch.eye(calls_of(sampler) + 1, dtype=torch.float64))
        inputs = []

        def call(x: Tensor, t: float) -> tuple[Tensor, Tensor, Tensor]:
            a = float(self.schedule.at(np.array(t)))
            variance = a * deviation**2 + 1 - a
            inputs.append(x.norm().item() / variance**0.5)
            return a**0.5 * deviation**2 / variance * x, x, next(draws)

        *_, (end, _) = self.steps(next(draws), sampler | {"variance": "posterior"}, call)
        head_start = max(1, inputs[0])
        return max(inputs) / head_start, end.norm().item() / deviation / head_start

    def overshoot(self, sampler: Settings) -> float:
        """Annealed Langevin enters each level too wide by design, so there its inputs count for less."""
        power = 0.32 if sampler["kind"] == "langevin" else 1
        widths = (self.widths(sampler, deviation) for deviation in (0.1, 1, 4))
        return max(max(widest**power, end) for widest, end in widths)

    def typed_steps(self, x: Tensor, sampler: Settings, call: Call) -> Iterator[tuple[Tensor, float]]:
        for t, s in pairwise(self.schedule.times(sampler)):
            a, a_next = self.schedule.at(np.array([t, s])).tolist()
            terms = coefficients(sampler["kind"]["typed"], np.array(t), self.schedule.timesteps, a, a_next)
            clean, _, z = call(x, t)
            tensors = {"x": x, "x0": clean, "eps": (x - a**0.5 * clean) / (1 - a) ** 0.5} | ({"z": z} if s > 0 else {})
            if terms[""] or not all(np.isfinite(terms[name]) for name in tensors):
                raise SystemExit(f"the update is no finite sum of tensors at t = {t:g}")
            yield (x := torch.stack([float(terms[name]) * value for name, value in tensors.items()]).sum(0)), a_next

    def steps_in_x(self, x: Tensor, sampler: Settings, call: Call) -> Iterator[tuple[Tensor, float]]:
        before: tuple[Tensor, float] | None = None
        for t, s in pairwise(self.schedule.times(sampler)):
            a, a_next = self.schedule.at(np.array([t, s])).tolist()
            clean, logits, z = call(x, t)
            beta, target = 1 - a / a_next, clean
            posterior = beta * (1 - a_next) / (1 - a)
            # DDPM's mean is DDIM's with eta = 1, and DPM-Solver++ is DDIM on an extrapolated estimate.
            variance = {"ddpm": 1, "ddim": sampler["eta"] ** 2, "dpm++": 0}[sampler["kind"]] * posterior
            if sampler["kind"] == "dpm++" and s > 0:
                rise = math.log(a_next / (1 - a_next) * (1 - a) / a)
                target = clean + rise / (2 * before[1]) * (clean - before[0]) if before else clean
                before = clean, rise
            mean = a_next**0.5 * target + (max(0, 1 - a_next - variance) / (1 - a)) ** 0.5 * (x - a**0.5 * target)
            if sampler["kind"] == "ddpm" and sampler["variance"] != "posterior" and s > 0:
                variance = beta if sampler["variance"] == "beta" else posterior * (beta / posterior) ** logits.sigmoid()
            yield (x := mean + variance**0.5 * z), a_next

    def steps_in_y(self, x: Tensor, sampler: Settings, call: Call) -> Iterator[tuple[Tensor, float]]:
        """The samplers that are written for y = clean + sigma * noise."""
        kind, times = sampler["kind"], self.schedule.times(sampler)
        signal = {t: float(self.schedule.at(np.array(t))) ** 0.5 for t in times}
        sigma = {t: (value**-2 - 1) ** 0.5 for t, value in signal.items()}
        moves = moves_of(sampler)

        def follow_score(y: Tensor, t: float, length: float, variance: float) -> Tensor:
            clean, _, z = call(signal[t] * y, t)
            return y + length * (clean - y) / sigma[t] ** 2 + variance**0.5 * z

        y = x / signal[times[0]]
        for t, s in pairwise(times):
            for move in range(moves if kind == "langevin" else 0):
                y = follow_score(y, t, 0.1 * sigma[t] ** 2, 0.2 * sigma[t] ** 2)
                if move + 1 < moves or s == 0:
                    yield signal[t] * y, signal[t] ** 2
            if kind in ("euler", "heun") or s == 0:
                guess = follow_score(y, t, sigma[t] * (sigma[t] - sigma[s]), 0)
                if kind == "heun" and s > 0:
                    guess = (y + follow_score(guess, s, sigma[s] * (sigma[t] - sigma[s]), 0)) / 2
                y = guess
            elif kind != "langevin":
                y = follow_score(y, t, sigma[t] ** 2 - sigma[s] ** 2, sigma[t] ** 2 - sigma[s] ** 2)
            yield signal[s] * y, signal[s] ** 2
            for _ in range(moves if kind == "pc" and s > 0 else 0):
                y = follow_score(y, s, 2 * (0.16 * sigma[s]) ** 2, 4 * (0.16 * sigma[s]) ** 2)
                yield signal[s] * y, signal[s] ** 2

    def log_density(self, points: Tensor, labels: Tensor, steps: int = 200) -> Tensor:
        """Of each point in the model's units, by Heun's method on the ODE, with its divergence from autograd."""
        least, most = np.exp(-self.schedule.log_snr[[0, -1]] / 2)
        sigmas = np.geomspace(least, min(most, 80), steps + 1).tolist()

        def slope(state: Tensor, sigma: float) -> Tensor:
            y = state[:, :2].clone().requires_grad_()
            t = float(np.interp(2 * math.log(sigma), -self.schedule.log_snr, np.arange(self.schedule.timesteps) + 1))
            x = (y / math.hypot(1, sigma)).float()
            drift = y - self.denoise(x, t, labels, {"guidance": 1, "clip": False})[0]
            parts = (torch.autograd.grad(drift[:, i].sum(), y, retain_graph=True)[0][:, i] for i in (0, 1))
            return torch.column_stack([drift.detach(), next(parts) + next(parts)])

        state, length = F.pad(points.double(), (0, 1)), math.log(sigmas[1] / sigmas[0])
        for sigma, after in pairwise(sigmas):
            first = slope(state, sigma)
            state = state + length * (first + slope(state + length * first, after)) / 2
        variance = sigmas[-1] ** 2 + 1
        return state[:, 2] - (state[:, :2] ** 2).sum(1) / (2 * variance) - math.log(2 * math.pi * variance)

    def bound(self, clean: Tensor, label: int, variance: str) -> list[float]:
        """One item's prior, step and decoder terms in bits/dim, with one draw of noise at each t."""
        t, scaling = np.arange(1, self.schedule.timesteps + 1), self.header["data"]["scaling"]
        alpha_bar, clean = self.schedule.alpha_bar[t], clean.double().expand(len(t), *clean.shape)
        noise = torch.randn_like(clean)
        noisy = per_item(alpha_bar**0.5, clean) * clean + per_item((1 - alpha_bar) ** 0.5, clean) * noise
        output, logits = self.run(self.average, noisy.float(), t, torch.full((len(t),), label))
        share = {"beta": 1.0, "posterior": 0.0, "learned": logits.double().sigmoid()}[variance]
        terms = self.terms(clean, noisy, t, output.double(), share).flatten(1).mean(1)
        prior = (alpha_bar[-1] * (clean[0] ** 2 - 1) - math.log1p(-alpha_bar[-1])).mean() / 2
        units = np.log(scaling["deviation"]).mean() if scaling else 0
        return [float(nats) / math.log(2) for nats in (prior, terms[1:].sum(), terms[0] + units)]


def read_exported(path: Path, held_out: bool = False) -> tuple[Data, Settings]:
    """The training items, or the held-out ones if they are asked for and there are any."""
    with safe_open(path, "pt") as file:
        names = file.keys()
        split = "held_out_" if held_out and "held_out_values" in names else ""
        info, values = json.loads(file.metadata()["backstep_data"])["data"], file.get_tensor(f"{split}values")
        return Data(values.movedim(-1, 1), file.get_tensor(f"{split}labels").long() if info["classes"] else None), info


def read_image_set(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    images, labels = (gzip.decompress((folder / f"{name}.idx.gz.bin").read_bytes()) for name in ("images", "labels"))
    sizes = np.frombuffer(images, ">u4", images[3], offset=4)
    pixels = np.frombuffer(images, np.uint8, offset=4 + 4 * len(sizes)).reshape(*sizes[:3], -1).transpose(0, 3, 1, 2)
    return pixels.copy(), np.frombuffer(labels, np.uint8, offset=8).astype(np.int64)


def read_data(name: str, header: Settings, assets: Path) -> Data:
    """Exported data, a built-in image set or a CSV of x,y, which must be what the model was trained on."""
    if name.endswith(".safetensors"):
        data, info = read_exported(Path(name))
        if info["hash"] != header["data"]["hash"]:
            raise SystemExit(f"{name} is not the data that the model was trained on")
        return data
    if name in IMAGE_SETS:
        images, labels = (values[: IMAGE_SETS[name]] for values in read_image_set(assets / name))
        pixels = images.transpose(0, 2, 3, 1).tobytes()
        if zlib.crc32(pixels + labels.astype("<u4").tobytes()) != header["data"]["hash"]:
            raise SystemExit(f"the model was not trained on all of {name}")
        return Data(torch.from_numpy(images), torch.from_numpy(labels))
    scaling = header["data"]["scaling"]
    if not scaling or header["data"]["classes"] or not Path(name).is_file():
        raise SystemExit(
            f"cannot read {name}: use the data.safetensors that `backstep export` or the page's Save makes"
        )
    points = np.genfromtxt(name, delimiter=",", usecols=(0, 1), encoding="utf-8-sig", ndmin=2)
    points = (points[~np.isnan(points).all(1)] - scaling["mean"]) / scaling["deviation"]
    is_centred = np.allclose(points.mean(0), 0, atol=1e-4)
    if header["experiment"].get("hold_out") and len(points) >= 200:
        points = points[np.arange(len(points)) % 10 != 9]
    if len(points) != header["data"]["count"] or not is_centred:
        raise SystemExit(
            f"{name} is not the data that the model was trained on. If Backstep left rows of it out, "
            "use the data.safetensors that `backstep export` makes"
        )
    return Data(torch.from_numpy(points), None)


def write_whole(path: Path, contents: bytes) -> None:
    """Replaces a file only by a whole one, through any symbolic link. A pipe or a device is written to."""
    if path.exists() and not path.is_file():
        path.write_bytes(contents)
        return
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Refuses, before any work, an output that cannot be written, or that is an input or another output."""
    for number, out in enumerate(outputs):
        if out.is_dir():
            raise SystemExit(f"cannot write {out}: it is a folder")
        if out.exists() and not out.stat().st_mode & 0o222:
            raise SystemExit(f"cannot write {out}: it is read-only")
        if out.exists() and not out.is_file():
            continue
        for other in [Path(__file__), *filter(Path.exists, inputs), *outputs[:number]]:
            if out.samefile(other) if out.exists() and other.exists() else out.resolve() == other.resolve():
                raise SystemExit(f"writing {out} would overwrite {other}; give it a file of its own")
        try:
            tempfile.TemporaryDirectory(dir=out.resolve().parent).cleanup()
        except OSError as error:
            raise SystemExit(f"cannot write {out}: {error.strerror}") from None


def data_files(model: Model, checkpoint: Path, assets: Path) -> list[Path]:
    """Wherever the model's data may be."""
    name = model.experiment["data"]
    own = list((assets / name).glob("*.bin")) if name in IMAGE_SETS else [Path(name)]
    return [checkpoint.with_name("data.safetensors"), *own]


def tell(message: str) -> None:
    """A closed pipe or terminal must not lose the work in hand."""
    with contextlib.suppress(OSError):
        os.write(2, f"{message}\n".encode())


def catch_signals() -> threading.Event:
    """A signal that is ignored stays so, since a run under nohup must outlive its terminal."""
    arrived = threading.Event()
    for number in Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and getsignal(number) != SIG_IGN:
            on_signal(number, lambda *_: arrived.set())
    return arrived


def save_somewhere(snapshot: Snapshot, out: Path) -> str | None:
    """If `out` cannot be written, returns why, and where the model went instead."""
    step, contents = snapshot.header["step"], snapshot.to_bytes()
    try:
        write_whole(out, contents)
    except OSError as error:
        cause = f"cannot write {out}: {error.strerror}"
        for folder in (".", os.path.expanduser("~"), None):
            with contextlib.suppress(OSError):
                handle, name = tempfile.mkstemp(".safetensors", f"backstep-{step}-", folder)
                with open(handle, "wb") as file:
                    file.write(contents)
                return f"{cause}. The model of step {step} is in {name} instead"
        return f"{cause}. Nor could the working, home or temporary folder take the model"
    return None


def train_until_stopped(model: Model, data: Data, arguments: argparse.Namespace) -> tuple[Snapshot | None, str | None]:
    """Returns the last weights that the next step's loss showed to be sound, and why it stopped early, if it did."""
    last, interrupted = len(model.losses) + arguments.steps, catch_signals()
    saved_at, sound = time.monotonic(), None
    if model.rank == 0:
        tell(f"Training on {model.experiment['data']} from step {len(model.losses)}")
    while (loss := model.take_gradient(data)) is not None:
        sound, step = model.snapshot(), len(model.losses)
        if step == last:
            return sound, None
        # A signal may reach only some of the processes, and all must stop at one step.
        if model.mean_over_processes(torch.tensor([float(interrupted.is_set())], device=arguments.device))[0]:
            return sound, f"interrupted at step {step}; {arguments.out} holds the model, and --resume goes on from it"
        is_stream = arguments.out.exists() and not arguments.out.is_file()
        if model.rank == 0 and not is_stream and 0 < arguments.save_every <= time.monotonic() - saved_at:
            try:
                write_whole(arguments.out, sound.to_bytes())
            except OSError as error:
                tell(f"warning: cannot write {arguments.out}: {error.strerror}; training goes on")
            saved_at = time.monotonic()
        model.update(loss)
        if model.rank == 0 and len(model.losses) % 100 == 0:
            tell(f"step {len(model.losses)}, loss {np.mean(model.losses[-100:]):.4f}")
    if sound is None:
        return None, f"training cannot go on from step {len(model.losses)}: these weights have already diverged"
    return sound, f"training diverged and was stopped; the last good weights, from step {step}, are kept"


def train(arguments: argparse.Namespace) -> None:
    launched = "LOCAL_RANK" in os.environ
    if launched:
        if arguments.device == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("nccl" if arguments.device == "cuda" else "gloo")
    model = Model.open(arguments.resume, arguments.device)
    model.need_independence("training in this script")
    for flag, held in (("batch", model.experiment["optimiser"]["batch"]), ("seed", model.experiment["seed"])):
        if getattr(arguments, flag) not in (None, held):
            raise SystemExit(f"cannot resume with a conflicting flag: the model has {flag} {held}")
    beside = arguments.resume.with_name("data.safetensors")
    name = arguments.data or (str(beside) if beside.exists() else model.experiment["data"])
    sources = (arguments.assets / name).glob("*.bin") if name in IMAGE_SETS else [Path(name)]
    check_outputs([arguments.out], [*sources, *data_files(model, arguments.resume, arguments.assets)])
    data = read_data(name, model.header, arguments.assets)
    if model.experiment["schedule"]["kind"] == "learned":
        print("note: this script keeps the learned schedule as it is; only Backstep moves it", file=sys.stderr)
    if launched:
        model.distribute()
    if model.processes > model.experiment["optimiser"]["batch"]:
        raise SystemExit("there are more processes than examples in a batch")
    sound, failure = train_until_stopped(model, data, arguments)
    if model.rank == 0:
        failure = (save_somewhere(sound, arguments.out) if sound else None) or failure
    if launched:
        # The launcher ends every process once one has failed, so none leaves before the model is saved.
        distributed.barrier()
        distributed.destroy_process_group()
    if failure:
        raise SystemExit(failure if model.rank == 0 else 1)


def evaluate(arguments: argparse.Namespace) -> None:
    model = Model.open(arguments.model, arguments.device)
    model.need_independence("the bound")
    name, like = model.experiment["data"], next(model.average.parameters())
    if arguments.likelihood and not model.header["data"]["scaling"]:
        raise SystemExit("--likelihood ode is for points only")
    if arguments.data:
        data, _ = read_exported(arguments.data, held_out=True)
    elif name in IMAGE_SETS:
        data = Data(
            *(torch.from_numpy(values[IMAGE_SETS[name] :]) for values in read_image_set(arguments.assets / name))
        )
    else:
        raise SystemExit("give --data: an exported data.safetensors")
    variance = arguments.variance or ("learned" if model.network.variance else "beta")
    torch.manual_seed(arguments.seed)
    items = torch.arange(min(arguments.count, len(data.values)))
    labels = 0 * items if data.labels is None else data.labels[items]
    parts = np.array([model.bound(x, int(y), variance) for x, y in zip(data.clean(items, like), labels)])
    columns = dict(zip(("prior", "steps", "decoder", "bound"), [*parts.T, parts.sum(1)]))
    errors = {key: it.std(ddof=1) / len(it) ** 0.5 if len(it) > 1 else None for key, it in columns.items()}
    report = {key: values.mean() for key, values in columns.items()}
    if arguments.likelihood:
        units = np.log(model.header["data"]["scaling"]["deviation"]).mean()
        report["nll"] = (units - model.log_density(data.clean(items, like), labels).mean().item() / 2) / math.log(2)
    if not np.isfinite(list(report.values())).all():
        raise SystemExit("the measurement is not finite: the model has diverged, or does not suit this data")
    print(json.dumps(report | {"standard_errors": errors}, indent=2))


def write_npy(path: Path, values: np.ndarray) -> None:
    contents = io.BytesIO()
    np.save(contents, values)
    write_whole(path, contents.getvalue())


def chosen_sampler(model: Model, arguments: argparse.Namespace) -> Settings:
    """The model's own with the flags. Steps and a spacing that are left out are chosen to work, as in Backstep."""
    absent = {"spacing": "even", "shift": 1, "langevin_steps": None, "guidance_interval": None}
    own = absent | model.experiment["sampler"]
    named = {key: value for key in own if (value := getattr(arguments, key, None)) is not None}
    most = max(model.schedule.timesteps, 1000 if model.experiment["schedule"]["kind"] == "geometric" else 0)

    def varied(**changes: object) -> Settings:
        sampler = own | named | changes
        if "steps" not in named | changes and sampler["kind"] != own["kind"]:
            sampler["steps"] = min(max(own["steps"], min(calls_of(own), 50)), most)
        if "langevin_steps" not in named and (sampler["kind"], sampler["steps"]) != (own["kind"], own["steps"]):
            sampler["langevin_steps"] = None
        if "guidance" in named and own["guidance_interval"] == RECIPE_INTERVAL:
            sampler["guidance_interval"] = None
        return sampler

    def first_within(limit: float, counts: Iterable[int], spacings: Iterable[str]) -> Settings | None:
        tried = (varied(steps=steps, spacing=spacing) for steps, spacing in itertools.product(counts, spacings))
        return next((sampler for sampler in tried if model.overshoot(sampler) <= limit), None)

    asked = varied()
    if not 1 <= asked["steps"] <= most:
        raise SystemExit(f"sampling steps must be from 1 to {most}")
    if text_of(asked["kind"]):
        return asked
    if not is_deterministic(asked):
        model.need_independence(f"the stochastic sampler {asked['kind']}")
    strides = named.keys() & {"kind", "steps", "spacing"}
    is_own = (asked["kind"], asked["spacing"]) == (own["kind"], own["spacing"])
    if not strides or (is_own and model.overshoot(asked) <= WORKING_OVERSHOOT):
        return asked
    if len(strides) == 3:
        if model.overshoot(asked) > WORKING_OVERSHOOT:
            print("warning: these steps are too long for this sampler", file=sys.stderr)
        return asked
    spacings = [asked["spacing"]] if "spacing" in named else list(dict.fromkeys([asked["spacing"], *SPACINGS]))
    if "steps" in named:
        found = first_within(WORKING_OVERSHOOT, [asked["steps"]], spacings)
    else:
        counts = [asked["steps"], *(steps for steps in STEP_COUNTS if asked["steps"] < steps < most), most]
        found = first_within(SMALL_OVERSHOOT, counts, spacings) or first_within(WORKING_OVERSHOOT, [most], spacings)
    if found or not named.keys() & {"kind", "langevin_steps"}:
        return found or varied(kind="euler" if is_deterministic(asked) else "ddpm", eta=0)
    more = range(asked["steps"], most + 1)
    while more:
        half = len(more) // 2
        works = first_within(WORKING_OVERSHOOT, [more[half]], SPACINGS)
        more = range(more.start, more[half]) if works else range(more[half] + 1, more.stop)
    needed = f"at least {more.start} steps" if more.start <= most else f"more than the {most} steps that there are"
    raise SystemExit(f"sampler {asked['kind']} cannot work with these flags: it needs {needed}, and a free spacing")


def sample(arguments: argparse.Namespace) -> None:
    model = Model.open(arguments.model, arguments.device)
    outputs = [path for path in (arguments.out, arguments.trace) if path]
    check_outputs(outputs, [arguments.model, *data_files(model, arguments.model, arguments.assets)])
    classes, scaling = model.header["data"]["classes"], model.header["data"]["scaling"]
    sampler = chosen_sampler(model, arguments)
    if arguments.label not in (None, *classes):
        raise SystemExit(f"the model has no class {arguments.label}; its classes are {', '.join(classes)}")
    labels = labels_of(model.header["data"], arguments.count).to(arguments.device)
    if arguments.label is not None:
        labels.fill_(classes.index(arguments.label))

    frames: list[np.ndarray] = []
    for frame, a in model.chain(labels, sampler, arguments.seed):
        if not (frame.abs() < DIVERGED).all():
            raise SystemExit(f"the chain diverged: its samples are over {DIVERGED:.0f} times the data's spread")
        # A trace is in the coordinates that the model was trained in.
        units = {"score": a**0.5, "edm": a**0.5, "flow": a**0.5 + (1 - a) ** 0.5}
        values = frame.cpu().numpy() / units.get(str(model.experiment["objective"]["output"]), 1)
        values = values * scaling["deviation"] + scaling["mean"] if scaling else values
        frames = [*(frames if arguments.trace else []), values.astype(np.float32)]
    frames[-1] = frames[-1] if scaling else frames[-1].clip(-1, 1)
    write_npy(arguments.out, frames[-1])
    if arguments.trace:
        write_npy(arguments.trace, np.stack(frames))


def npy_path(text: str) -> Path:
    return Path(text if text.endswith(".npy") else f"{text}.npy")


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be at least {least}")
        return int(text)

    return whole_number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    training, sampling, evaluating = map(commands.add_parser, ("train", "sample", "eval"))
    for command, run in ((training, train), (sampling, sample), (evaluating, evaluate)):
        command.set_defaults(run=run)
        command.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
        command.add_argument("--assets", type=Path, default=Path(__file__).resolve().parent / "../../assets")
    training.add_argument("--out", type=Path, required=True)
    training.add_argument("--save-every", type=at_least(0), default=30, help="in seconds; 0 saves only at the end")
    training.add_argument("--resume", type=Path, required=True)
    training.add_argument("--steps", type=at_least(0), required=True)
    training.add_argument("--data", help="exported data, built-in images or a CSV file; by default the model's own")
    training.add_argument("--batch", type=int)
    training.add_argument("--seed", type=int)
    sampling.add_argument("model", type=Path)
    sampling.add_argument("--out", type=npy_path, required=True)
    sampling.add_argument("--count", type=at_least(1), required=True)
    sampling.add_argument("--steps", type=int)
    rule = sampling.add_mutually_exclusive_group()
    rule.add_argument("--sampler", dest="kind", choices=SAMPLERS)
    rule.add_argument("--update", dest="kind", type=lambda text: {"typed": text}, help="a formula for the next x")
    sampling.add_argument("--spacing", choices=SPACINGS)
    sampling.add_argument("--shift", type=float)
    sampling.add_argument("--langevin-steps", type=int)
    sampling.add_argument("--eta", type=float)
    sampling.add_argument("--guidance", type=float)
    sampling.add_argument("--class", dest="label")
    sampling.add_argument("--trace", type=npy_path)
    sampling.add_argument("--seed", type=int, default=0)
    evaluating.add_argument("model", type=Path)
    evaluating.add_argument("--data", type=Path, help="exported data, held-out if any; by default the built-in set")
    evaluating.add_argument("--count", type=at_least(1), default=32)
    evaluating.add_argument("--variance", choices=("beta", "posterior", "learned"))
    evaluating.add_argument("--likelihood", choices=("ode",))
    evaluating.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except (OSError, SafetensorError) as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()
