#!/usr/bin/env python3
"""The MCM-GPU study (Arunkumar et al., ISCA 2017) on captured workloads, with our figure beside each of the paper's.

docs/evidence/accuracy.md gives the results.
It fails if a design that the paper finds clearly better than another is not.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from no_gpu import capture
from study import ROOT, SUITE, Warpline, command_line, heading, kernel_ns, row

# Every CUDA program of the suite with a kernel of at least 256 blocks that moves over 16 MiB of DRAM on an H100.
WORKLOADS = [
    "black_scholes",
    "cluster_rows",
    "cub_scan_select",
    "embedding_bag",
    "image_edges",
    "lattice_boltzmann",
    "matrix_vector",
    "particles",
    "pipelined_gemm",
    "reduction",
    "scan",
    "spmv",
    "stencil_2d",
    "stencil_3d",
    "stream",
    "transpose",
]

ALL_IN_L15 = ["policies.remote_cache=l1.5", "remote_cache.size=16MiB", "l2.size=256KiB"]
DISTRIBUTED = ["policies.blocks=distributed"]
FIRST_TOUCH = ["policies.pages=first-touch", "pages.size=64KiB"]
# The paper's board link has 256 GB/s for both directions together. It gives no latency; 128 cycles is our choice.
TWO_GPUS = [
    *["monolithic-128", "node.gpus=2", "node.topology=direct", "system.span=2", *DISTRIBUTED, *FIRST_TOUCH],
    *["nvlink.lanes=1", "nvlink.lane_bandwidth=128GB/s", "nvlink.header=0B", "nvlink.latency=128ns"],
    "nvlink.credits=16384",
]

# A machine, then changes to it.
DESIGNS = {
    **{f"{rate} GB/s": ["mcm-4", f"interposer.lane_bandwidth={rate // 2}GB/s"] for rate in (6144, 3072, 1536, 384)},
    "mcm-4": ["mcm-4"],
    "L1.5": ["mcm-4", *ALL_IN_L15],
    "distributed": ["mcm-4", *DISTRIBUTED],
    "first touch": ["mcm-4", *FIRST_TOUCH],
    # Fewer neighbouring blocks, which run in different modules, share a page of this size.
    "first touch, pages of 4 KiB": ["mcm-4", *FIRST_TOUCH, "pages.size=4KiB"],
    # Pages of the same size, with as little locality, but with equally many in each module.
    "pages in turn": ["mcm-4", *FIRST_TOUCH, "policies.pages=round-robin"],
    "L1.5, distributed": ["mcm-4", *ALL_IN_L15, *DISTRIBUTED],
    "mcm-4-optimized": ["mcm-4-optimized"],
    "monolithic-128": ["monolithic-128"],
    "monolithic-256": ["monolithic-256"],
    "two GPUs": TWO_GPUS,
    "two GPUs, remote cache": [*TWO_GPUS, "policies.remote_cache=l1.5", "remote_cache.size=4MiB", "l2.size=4MiB"],
}


@dataclass
class Claim:
    """The paper's gain in speed of one design over another, for its memory-intensive workloads and for all."""

    design: str
    against: str
    memory_intensive: float | None
    overall: float | None
    traffic: str = ""


CLAIMS = [
    Claim("3072 GB/s", "6144 GB/s", 0, None),
    Claim("1536 GB/s", "6144 GB/s", -0.12, None),
    Claim("mcm-4", "6144 GB/s", -0.40, None),
    Claim("384 GB/s", "6144 GB/s", -0.57, None),
    Claim("L1.5", "mcm-4", 0.114, 0.052, "-28%"),
    Claim("distributed", "mcm-4", None, 0),
    Claim("first touch", "mcm-4", None, -0.047),
    Claim("first touch, pages of 4 KiB", "mcm-4", None, -0.047),
    Claim("pages in turn", "mcm-4", None, None),
    Claim("L1.5, distributed", "mcm-4", 0.234, 0.101, "-33%"),
    Claim("mcm-4-optimized", "mcm-4", 0.51, 0.228, "-80%"),
    Claim("mcm-4-optimized", "monolithic-128", None, 0.455),
    Claim("mcm-4-optimized", "monolithic-256", None, -0.10),
    Claim("two GPUs, remote cache", "two GPUs", None, 0.251),
    Claim("mcm-4-optimized", "two GPUs", None, 0.519),
]
CLEARLY = 0.30


@dataclass
class Run:
    kernel_ns: float
    remote_bytes: int
    fullest_home: float
    """The largest share of the pages that one module has."""


def simulate(warpline: Warpline, design: str, trace: Path) -> Run:
    machine, *changes = DESIGNS[design]
    result = warpline.json("run", machine, trace, *(f"--set={change}" for change in changes))
    pages = [home["pages"] for home in result["homes"]]
    return Run(kernel_ns(result), result["remote_bytes"], max(pages, default=0) / max(1, sum(pages)))


def percent(change: float | None) -> str:
    return "" if change is None else f"{change:+.1%}"


def report(runs: dict[tuple[str, Path], Run], claims: list[Claim], workloads: list[Path]) -> bool:
    heading("Design", "Against", "Speed", "Least, most", "Paper, memory-intensive", "Paper, all", "Traffic", "Paper")
    agrees = True
    for claim in claims:
        ratios = [runs[claim.against, each].kernel_ns / runs[claim.design, each].kernel_ns for each in workloads]
        gain = geometric_mean(ratios) - 1
        ours, theirs = (sum(runs[name, each].remote_bytes for each in workloads) for name in (claim.design, "mcm-4"))
        cells = [claim.design, claim.against, percent(gain), f"{min(ratios) - 1:+.0%}, {max(ratios) - 1:+.0%}"]
        cells += [percent(claim.memory_intensive), percent(claim.overall)]
        cells += [f"{ours / theirs - 1:+.0%}" if claim.against == "mcm-4" else "", claim.traffic]
        row(*cells)
        expected = claim.memory_intensive or claim.overall or 0
        agrees = agrees and (abs(expected) < CLEARLY or expected * gain > 0)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help="applications of the suite")
    parser.add_argument(
        "--like-paper",
        action="store_true",
        help="instead, compare with mcm-4 on the programs of validation/modules, which needs nvcc",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="simulations at once")
    parser.add_argument("--each", action="store_true", help="also print each run's time, traffic and fullest home")
    with command_line(parser) as (warpline, arguments), ThreadPoolExecutor(max(1, arguments.jobs)) as pool:
        claims, traces = CLAIMS, [SUITE / f"{workload}.wlt" for workload in arguments.workloads]
        if arguments.like_paper:
            claims = [claim for claim in CLAIMS if "mcm-4" in (claim.design, claim.against)]
            sources = sorted((ROOT / "validation" / "modules").glob("*.cu"))
            traces = [capture(warpline, source, warpline.scratch)[0] for source in sources]
        designs = [name for name in DESIGNS if any(name in (claim.design, claim.against) for claim in claims)]
        points = [(design, trace) for trace in traces for design in designs]
        results = pool.map(lambda point: simulate(warpline, *point), points)
        runs = dict(zip(points, results, strict=True))
    for (design, trace), run in runs.items() if arguments.each else []:
        figures = f"{run.kernel_ns / 1000:9.1f} us {run.remote_bytes / 2**20:9.1f} MiB {run.fullest_home:5.0%}"
        print(f"{trace.stem:18} {design:28} {figures}")
    return int(not report(runs, claims, traces))


if __name__ == "__main__":
    sys.exit(main())
