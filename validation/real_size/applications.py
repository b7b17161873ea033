"""Steps of real size in PyTorch, of about 0.1 to 10 ms. The list was fixed before any was measured or simulated.

Each function builds its inputs and returns its step.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples" / "jobs"))
from llama import SHAPES, Block, FeedForward, rotations

Step = Callable[[], object]
APPLICATIONS: dict[str, Callable[[], Step]] = {}
BF16 = torch.bfloat16


def application(prepare: Callable[[], Step]) -> Callable[[], Step]:
    APPLICATIONS[prepare.__name__] = prepare
    return prepare


def normal(*shape: int, dtype: torch.dtype = BF16) -> Tensor:
    return torch.randn(*shape, dtype=dtype)


def both_passes(function: Callable[..., Tensor], *inputs: Tensor) -> Step:
    leaves = [tensor.requires_grad_() for tensor in inputs]
    leaves += list(function.parameters()) if isinstance(function, nn.Module) else []
    gradient = torch.randn_like(function(*inputs))
    return lambda: torch.autograd.grad(function(*inputs), leaves, gradient)


def with_tf32(step: Step) -> Step:
    def run() -> None:
        torch.set_float32_matmul_precision("high")
        step()
        torch.set_float32_matmul_precision("highest")

    return run


def as_graph(step: Step) -> Step:
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: (step, graph.replay())  # The step holds the graph's inputs.


def product(m: int, n: int, k: int, dtype: torch.dtype = BF16) -> Step:
    x, weight = normal(m, k, dtype=dtype), normal(n, k, dtype=dtype)
    return lambda: functional.linear(x, weight)


def causal_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(q, k, v, is_causal=True)


def images(*shape: int, dtype: torch.dtype = BF16) -> Tensor:
    return normal(*shape, dtype=dtype).contiguous(memory_format=torch.channels_last)


def on_images(*layers: nn.Module, dtype: torch.dtype = BF16) -> nn.Module:
    return nn.Sequential(*layers).to(dtype=dtype, memory_format=torch.channels_last)


def banded(rows: int, offsets: list[int], dtype: torch.dtype) -> Tensor:
    """A sparse matrix with the pattern of a periodic stencil."""
    columns = ((torch.arange(rows)[:, None] + torch.tensor(offsets)) % rows).sort().values.flatten().int()
    starts = torch.arange(0, len(columns) + 1, len(offsets), dtype=torch.int32)
    return torch.sparse_csr_tensor(starts, columns, normal(len(columns), dtype=dtype), (rows, rows))


# Training a language model.


@application
def adamw() -> Step:
    weights = [nn.Parameter(normal(4096, 4096, dtype=torch.float32)) for _ in range(2)]
    for weight in weights:
        weight.grad = torch.randn_like(weight)
    return torch.optim.AdamW(weights, fused=True, capturable=True).step


@application
def attention_training() -> Step:
    return both_passes(causal_attention, *(normal(1, 32, 2048, 128) for _ in range(3)))


@application
def cross_entropy() -> Step:
    targets = torch.randint(32_768, (2048,))
    return both_passes(lambda x: functional.cross_entropy(x, targets), normal(2048, 32_768, dtype=torch.float32))


@application
def feed_forward_training() -> Step:
    return both_passes(FeedForward(SHAPES["1b"]).bfloat16(), normal(2048, 2048))


@application
def layer_norm() -> Step:
    return both_passes(nn.LayerNorm(4096, dtype=BF16), normal(16_384, 4096))


@application
def product_huge() -> Step:
    return product(16_384, 16_384, 8192)


@application
def product_up() -> Step:
    return product(4096, 14_336, 4096)


@application
def weight_gradient() -> Step:
    x, gradient = normal(8192, 4096), normal(8192, 4096)
    return lambda: gradient.T @ x


# Serving one.


@application
def attention_decode() -> Step:
    q, k, v = normal(32, 32, 1, 128), normal(32, 8, 4096, 128), normal(32, 8, 4096, 128)
    return lambda: functional.scaled_dot_product_attention(q, k, v, enable_gqa=True)


@application
def attention_prefill() -> Step:
    q, k, v = (normal(1, 32, 4096, 128) for _ in range(3))
    return lambda: causal_attention(q, k, v)


@application
def decode_batch_16() -> Step:
    return product(16, 57_344, 8192)


@application
def decode_batch_256() -> Step:
    return product(256, 57_344, 8192)


@application
def prefill_layer() -> Step:
    shape = SHAPES["1b"]
    block = Block(shape, FeedForward(shape)).bfloat16().requires_grad_(False)
    x, turns = normal(1, 4096, shape.width), rotations(torch.arange(4096), shape.head_width)
    return lambda: block(x, turns)


@application
def product_fp8() -> Step:
    x, weight = (normal(8192, 4096).to(torch.float8_e4m3fn) for _ in range(2))
    scale = torch.ones(())
    return lambda: torch._scaled_mm(x, weight.T, scale, scale, out_dtype=BF16)


@application
def token_probabilities() -> Step:
    logits = normal(256, 128_256)
    return lambda: (logits.float() * 1.25).softmax(-1).argmax(-1)


# Training a convolutional network.


@application
def batch_norm() -> Step:
    return both_passes(on_images(nn.BatchNorm2d(256), nn.ReLU()), images(64, 256, 56, 56))


@application
def bottleneck() -> Step:
    layers: list[nn.Module] = []
    for inputs, outputs, size in [(1024, 256, 1), (256, 256, 3), (256, 1024, 1)]:
        layers += [nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return both_passes(on_images(*layers), images(128, 1024, 14, 14))


@application
def convolution_bf16() -> Step:
    return both_passes(on_images(nn.Conv2d(128, 128, 3, padding=1, bias=False)), images(128, 128, 56, 56))


@application
def convolution_depthwise() -> Step:
    layer = on_images(nn.Conv2d(192, 192, 3, padding=1, groups=192, bias=False)).requires_grad_(False)
    x = images(128, 192, 56, 56)
    return lambda: layer(x)


@application
def convolution_tf32() -> Step:
    layer = on_images(nn.Conv2d(256, 256, 3, padding=1, bias=False), dtype=torch.float32)
    return both_passes(layer, images(64, 256, 28, 28, dtype=torch.float32))


# Recommenders.


@application
def embedding_gradient() -> Step:
    table, gradients = normal(1 << 21, 256, dtype=torch.float32), normal(1 << 17, 256, dtype=torch.float32)
    rows = (torch.rand(len(gradients)) ** 3 * len(table)).long()
    return lambda: table.index_add_(0, rows, gradients)


@application
def embedding_lookup() -> Step:
    table = normal(1 << 21, 512, dtype=torch.float32)
    rows = torch.randint(len(table), (8192, 20))
    return lambda: functional.embedding_bag(rows, table, mode="sum")


@application
def feature_interaction() -> Step:
    features = normal(32_768, 32, 128, dtype=torch.float16)
    return lambda: torch.bmm(features, features.transpose(1, 2))


@application
def perceptron_tf32() -> Step:
    layers = nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 256))
    return with_tf32(both_passes(layers, normal(16_384, 512, dtype=torch.float32)))


# Dense and sparse solvers.


@application
def conjugate_gradient() -> Step:
    edge = 160
    matrix = banded(edge**3, [-edge * edge, -edge, -1, 0, 1, edge, edge * edge], torch.float64)
    direction, residual = (normal(edge**3, dtype=torch.float64) for _ in range(2))

    def step() -> Tensor:
        image = matrix @ direction
        return torch.addcmul(residual, image, residual.dot(residual) / direction.dot(image), value=-1)

    return step


@application
def fourier_3d() -> Step:
    field = normal(256, 256, 256, dtype=torch.complex64)
    return lambda: torch.fft.fftn(field)


@application
def jacobi() -> Step:
    grid = normal(4096, 4096, dtype=torch.float64)
    return lambda: 0.25 * (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2])


@application
def product_fp32() -> Step:
    return product(2560, 2560, 2048, torch.float32)


@application
def product_fp64() -> Step:
    return product(3072, 3072, 2048, torch.float64)


@application
def sparse_times_dense() -> Step:
    matrix = banded(1 << 18, [-4096, -65, -64, -1, 0, 1, 64, 65, 4096], torch.float32)
    dense = normal(1 << 18, 64, dtype=torch.float32)
    return lambda: matrix @ dense


@application
def triangular_solve() -> Step:
    factor = normal(1024, 1024, dtype=torch.float64).tril() / 32 + 2 * torch.eye(1024)
    sides = normal(1024, 8192, dtype=torch.float64)
    return lambda: torch.linalg.solve_triangular(factor, sides, upper=False)


# Whole steps of tiny kernels, each in a graph.


@application
def tiny_recurrence() -> Step:
    cell, sequence = nn.LSTMCell(512, 512, dtype=BF16).requires_grad_(False), normal(32, 64, 512)

    def step() -> None:
        state = None
        for x in sequence:
            state = cell(x, state)

    return as_graph(step)


@application
def tiny_transformer() -> Step:
    shape = SHAPES["tiny"]
    blocks = [Block(shape, FeedForward(shape)).bfloat16().requires_grad_(False) for _ in range(6)]
    first, turns = normal(4, 64, shape.width), rotations(torch.arange(64), shape.head_width)

    def step() -> None:
        x = first
        for block in blocks:
            x = block(x, turns)

    return as_graph(step)
