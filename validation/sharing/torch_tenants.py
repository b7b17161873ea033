"""The tenants that are PyTorch programs, in eager mode. Each function builds one and returns its step."""

from collections.abc import Callable

import torch
from torch import nn

Step = Callable[[], object]


def inference(model: nn.Module, *shape: int) -> Step:
    model.to("cuda", torch.bfloat16).eval().requires_grad_(False)
    inputs = torch.randn(*shape, device="cuda", dtype=torch.bfloat16)
    if len(shape) == len("NCHW"):
        model.to(memory_format=torch.channels_last)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
    return lambda: model(inputs)


def mlp() -> Step:
    """Two large products, which keep the GPU busier than the host."""
    return inference(nn.Sequential(nn.Linear(2048, 8192), nn.GELU(), nn.Linear(8192, 2048)), 1024, 2048)


def transformer() -> Step:
    """One small layer, which is bound by the host."""
    return inference(nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True, norm_first=True), 1, 256, 1024)


def convnet() -> Step:
    layers = [nn.Conv2d(64, 128, 3, padding=1, bias=False), nn.ReLU(), nn.MaxPool2d(2)]
    return inference(nn.Sequential(*layers, nn.Conv2d(128, 128, 3, padding=1, bias=False), nn.ReLU()), 8, 64, 56, 56)


def training() -> Step:
    """The suite's torch_mlp."""
    model = nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 1024), nn.ReLU(), nn.Linear(1024, 512))
    model.to("cuda")
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    inputs, targets = torch.randn(64, 1024, device="cuda"), torch.randn(64, 512, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()

    return step


def prepare(name: str, stream: int) -> Step:
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.ExternalStream(stream))
    return {each.__name__: each for each in (mlp, transformer, convnet, training)}[name]()
