#!/usr/bin/env python3
"""Runs once each of the kinds of kernel that the model is known to find hard. None is held out.

Capture them with: warpline capture --profiler-range -o hard-kinds.wlt -- hard_kinds.py
"""

import sys

import torch
from applications import Step, normal, product, with_tf32
from measure import run_once

FP32 = torch.float32


def contended_scatter() -> Step:
    table, values = normal(4096, dtype=FP32), normal(1 << 20, dtype=FP32)
    places = (torch.rand(len(values)) ** 3 * len(table)).long()
    return lambda: table.scatter_add_(0, places, values)


def lu_factorisation() -> Step:
    torch.backends.cuda.preferred_linalg_library("cusolver")
    matrix = normal(384, 384, dtype=FP32)
    return lambda: torch.linalg.lu_factor_ex(matrix)


def small_tf32_products() -> Step:
    steps = [product(*shape, FP32) for shape in [(128, 128, 128), (256, 512, 256), (512, 512, 1024), (1024, 1024, 512)]]
    return with_tf32(lambda: [step() for step in steps])


def split_products() -> Step:
    steps = [product(128, 128, 65_536), product(64, 256, 16_384, FP32), product(32, 32, 262_144, torch.float16)]
    return lambda: [step() for step in steps]


def stream_after_product() -> Step:
    large, other = product(4096, 4096, 2048), normal(8 << 20)
    return lambda: (large(), other + 1, other * 2)


if __name__ == "__main__":
    kinds = [contended_scatter, lu_factorisation, small_tf32_products, split_products, stream_after_product]
    sys.exit(0 if run_once(kinds) else 1)
