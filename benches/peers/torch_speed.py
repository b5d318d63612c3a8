"""Prints the PyTorch twin's training speed as JSON, given its number of threads.

PyTorch gets its best case: one fixed batch, fused Adam, and no mixer, noising, clipping or weight average.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples" / "pytorch"))
from backstep_torch import ImageNetwork, PointNetwork


def samples_per_second(network: torch.nn.Module, x: torch.Tensor) -> float:
    t, labels, goal = torch.randint(1, 1001, (len(x),)), torch.arange(len(x)) % 10, torch.randn_like(x)
    adam = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], 1e-3, fused=True)
    rates = []
    for _ in range(4):
        start, steps = time.perf_counter(), 0
        while time.perf_counter() - start < 2:
            adam.zero_grad()
            torch.nn.functional.mse_loss(network(x, t, labels), goal).backward()
            adam.step()
            steps += 1
        rates.append(steps * len(x) / (time.perf_counter() - start))
    return statistics.median(rates[1:])  # The first window is the warm-up.


torch.set_num_threads(int(sys.argv[1]))
u_net = ImageNetwork(1, 32, 10).to(memory_format=torch.channels_last)
image = samples_per_second(u_net, torch.randn(32, 1, 28, 28))
print(json.dumps({"image": image, "point": samples_per_second(PointNetwork(128, 0), torch.randn(256, 2))}))
