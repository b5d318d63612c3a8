"""The paper's network in its peers. Each command prints JSON.

export FOLDER   downloads it, writes FOLDER/paper.onnx for ONNX Runtime, and gives the download's folder
time IMAGES     gives the milliseconds that diffusers takes for one call
"""

import json
import statistics
import sys
import timeit
from pathlib import Path

import torch
from diffusers import UNet2DModel
from huggingface_hub import snapshot_download

command, argument = sys.argv[1:]
folder = snapshot_download("google/ddpm-cifar10-32", allow_patterns=["*.json", "*.safetensors"])
network = UNet2DModel.from_pretrained(folder).eval()
torch.set_grad_enabled(False)

if command == "export":
    file = Path(argument) / "paper.onnx"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        example = (torch.zeros(1, 3, 32, 32), torch.ones(1))
        torch.onnx.export(network, example, file, input_names=["sample", "timestep"], dynamo=False)
    print(json.dumps(folder))
else:
    images = torch.randn(int(argument), 3, 32, 32)
    seconds = timeit.repeat(lambda: network(images, 500), number=1, repeat=12)
    print(json.dumps(1000 * statistics.median(seconds[2:])))
