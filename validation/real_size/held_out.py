"""More steps of real size, from the fields of applications.py. Nothing in the model comes from them.

The list was fixed before any was measured or simulated. Whoever looks for the cause of an error here must replace it.
"""

import torch
from applications import BF16, Step, as_graph, both_passes, images, normal, on_images, product
from torch import Tensor, nn
from torch.nn import functional


def attention_encoder() -> Step:
    inputs = (normal(16, 16, 1024, 64, dtype=torch.float16) for _ in range(3))
    return both_passes(functional.scaled_dot_product_attention, *inputs)


def gradient_clipping() -> Step:
    weights = [nn.Parameter(torch.empty(4096, 4096)) for _ in range(4)]
    for weight in weights:
        weight.grad = torch.randn_like(weight)
    return lambda: nn.utils.clip_grad_norm_(weights, 1e6, foreach=True)


def rms_norm() -> Step:
    return both_passes(nn.RMSNorm(8192, dtype=BF16), normal(8192, 8192))


def vocabulary_product() -> Step:
    return product(4096, 32_000, 2048)


def decode_batch_64() -> Step:
    return product(64, 8192, 28_672)


def expert_products() -> Step:
    tokens, experts = normal(16, 512, 2048), normal(16, 2048, 5632)
    return lambda: torch.bmm(tokens, experts)


def gated_activation() -> Step:
    gate, up = normal(4096, 14_336), normal(4096, 14_336)
    return lambda: functional.silu(gate) * up


def convolution_strided() -> Step:
    layer = on_images(nn.Conv2d(256, 512, 3, stride=2, padding=1, bias=False), dtype=torch.float16)
    return both_passes(layer, images(64, 256, 56, 56, dtype=torch.float16))


def group_norm() -> Step:
    return both_passes(nn.GroupNorm(32, 256), normal(32, 256, 64, 64, dtype=torch.float32))


def average_pool() -> Step:
    return both_passes(nn.AvgPool2d(2), images(32, 128, 112, 112))


def cross_network() -> Step:
    layers = [nn.Linear(2048, 2048, dtype=torch.float16).requires_grad_(False) for _ in range(2)]
    first = normal(16_384, 2048, dtype=torch.float16)

    def step() -> Tensor:
        x = first
        for layer in layers:
            x = torch.addcmul(x, first, layer(x))
        return x

    return step


def embedding_rows() -> Step:
    table = normal(1 << 20, 1024)
    rows = torch.randint(len(table), (1 << 16,))
    return lambda: functional.embedding(rows, table)


def matrix_vector() -> Step:
    matrix, vector = normal(8192, 8192, dtype=torch.float64), normal(8192, dtype=torch.float64)
    return lambda: matrix.T @ (matrix @ vector)


def product_complex() -> Step:
    return product(2048, 2048, 1024, torch.complex128)


def fourier_2d() -> Step:
    fields = normal(8, 2048, 2048, dtype=torch.float32)
    return lambda: torch.fft.rfft2(fields)


def tiny_perceptron() -> Step:
    layers: list[nn.Module] = []
    for _ in range(12):
        layers += [nn.LayerNorm(768), nn.Linear(768, 768), nn.GELU()]
    model, x = nn.Sequential(*layers).half().requires_grad_(False), normal(128, 768, dtype=torch.float16)
    return as_graph(lambda: model(x))


HELD_OUT = [
    *(attention_encoder, gradient_clipping, rms_norm, vocabulary_product),
    *(decode_batch_64, expert_products, gated_activation),
    *(convolution_strided, group_norm, average_pool),
    *(cross_network, embedding_rows),
    *(matrix_vector, product_complex, fourier_2d),
    tiny_perceptron,
]
