#!/usr/bin/env python3
"""Sampled runs beside exact ones, and how long sampled runs of large work take.

docs/evidence/accuracy.md and docs/evidence/performance.md give the results.
"""

import math
import os
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from study import ROOT, SUITE, Keys, Warpline, heading, kernel_ns, row, run_studies, timed

SHARING = ROOT / "validation" / "sharing" / "traces"
SAMPLES = ROOT / "traces" / "samples"


@dataclass(frozen=True)
class Job:
    name: str
    tenants: list[Keys]
    keys: Keys = field(default_factory=dict)
    changes: tuple[str, ...] = ()

    def run(self, warpline: Warpline, *options: str) -> Keys:
        changes = [f"--set={change}" for change in self.changes]
        return warpline.scenario(self.tenants, *changes, *options, **self.keys)


def step(trace: str, kernels: str | None = "0-", **keys: object) -> Keys:
    chosen = {"kernels": kernels} if kernels else {}
    return {"trace": str(SUITE / f"{trace}.wlt"), **chosen, **keys}


def tenant(name: str, *steps: Keys, **keys: object) -> Keys:
    """One that launches as a graph, so that no host hides an error on the GPU."""
    return {"name": name, "launch": "graph", "steps": {f"s{i}": each for i, each in enumerate(steps)}, **keys}


def alone(name: str, *steps: Keys, repeat: int = 3, machine: str = "h100", changes: tuple[str, ...] = ()) -> Job:
    return Job(name, [tenant("job", *steps, repeat=repeat)], {"machine": machine}, changes)


def ranks(name: str, gpus: int, *steps: Keys) -> Job:
    return Job(name, [tenant("job", *steps, gpus=gpus, repeat=2)], {"machine": "dgx-h100"})


def services(
    name: str, sharing: str, first: Keys | None = None, second: Keys | None = None, period: str = "40 us"
) -> Job:
    """Two tenants with 100 Poisson requests each, which makes for a p99."""
    pace = {"repeat": 100, "arrivals": "poisson", "period": period}
    tenants = [
        tenant("rank", step("pagerank", "0-1"), **pace, **(first or {})),
        tenant("table", step("hash_table"), **pace, **(second or {})),
    ]
    return Job(name, tenants, {"sharing": sharing})


def neighbours(name: str, sharing: str, first: Keys, second: Keys) -> Job:
    return Job(name, [first, second], {"sharing": sharing})


PREFILL = step("torch_transformer", "0-11")
DECODE = step("torch_transformer", "12-24")
SMALL_GPU = ("gpc.sizes=8", "l2.size=5MiB")
FIRST_TOUCH = ("policies.pages=first-touch",)

JOBS = [
    alone("Breadth-first search", step("bfs")),
    alone("Sparse product and PageRank, with their copies", step("spmv", None), step("pagerank", None)),
    alone("Hash table, histogram and embedding", step("hash_table"), step("histogram"), step("embedding_bag")),
    alone("Radix and bitonic sort", step("cub_radix_sort"), step("bitonic_sort")),
    alone("Streams and transposes", step("stream"), step("transpose"), repeat=2),
    alone("Transformer layer, prefill", PREFILL, repeat=2),
    alone("Transformer layer, decode", DECODE, repeat=4),
    alone("MLP, Adam's update", step("torch_mlp", "25-"), repeat=2),
    alone("Prefill with causal attention on 8 SMs", PREFILL, repeat=1, changes=SMALL_GPU),
    alone("Products on 8 SMs", step("torch_gemm", "0-5"), step("sgemm"), repeat=1, changes=SMALL_GPU),
    alone(
        "Irregular kernels on 8 SMs",
        *map(step, ("mandelbrot", "ray_tracer", "spmv", "stencil_3d")),
        repeat=1,
        changes=SMALL_GPU,
    ),
    alone("Stencil on `mcm-4`", step("stencil_2d"), machine="mcm-4"),
    alone("Reductions on `mcm-4`, first touch", step("reduction"), repeat=2, machine="mcm-4", changes=FIRST_TOUCH),
    alone("Stencil and PageRank on `mcm-4-optimized`", step("stencil_2d"), step("pagerank"), machine="mcm-4-optimized"),
    alone("Decode beside sorting, in two streams", DECODE, step("bitonic_sort", stream="side", repeat=2)),
    ranks("Tensor-parallel decode on 2 GPUs", 2, DECODE, {"all_reduce": "40 KiB"}),
    ranks(
        "Products beside an all-reduce on 2 GPUs",
        2,
        step("torch_gemm", "0-2"),
        {"all_reduce": "16 MiB", "stream": "nccl"},
    ),
    ranks(
        "Streams beside an all-reduce on 2 GPUs", 2, {"all_reduce": "16 MiB", "stream": "nccl"}, step("stream", "0-1")
    ),
    services("Poisson requests under MPS", "mps"),
    services("The same with half of the SMs each", "mps", {"sm_percent": 50}, {"sm_percent": 50}),
    services("The same under MIG", "mig", {"mig": "3g.40gb"}, {"mig": "2g.20gb"}),
    services("The same in time slices", "time-slice", period="500 us"),
    neighbours(
        "Urgent decode beside streams, in one context",
        "streams",
        tenant("decode", DECODE, repeat=3, priority=-1),
        tenant("stream", step("stream", "0-1"), repeat=3),
    ),
    neighbours(
        "Decode and sorting in green contexts",
        "green",
        tenant("decode", DECODE, repeat=3, sms=64),
        tenant("sort", step("cub_radix_sort"), repeat=8, sms=64),
    ),
    neighbours(
        "Products and reductions under MPS",
        "mps",
        tenant("product", step("dgemm"), repeat=4),
        tenant("reduce", step("reduction"), repeat=2),
    ),
]

TWO_SMS = ("gpc.sizes=2", "l2.size=1280KiB")
PART_1 = ROOT / "validation" / "real_size" / "part-1.wlt"
LONG_KERNELS = {
    "Batch normalisation": (SUITE / "torch_convolution.wlt", 7, TWO_SMS),
    "A product of cuBLAS": (SUITE / "torch_transformer.wlt", 10, TWO_SMS),
    "Black-Scholes": (SUITE / "black_scholes.wlt", 0, TWO_SMS),
    "Mandelbrot set": (SUITE / "mandelbrot.wlt", 0, TWO_SMS),
    "N bodies": (SUITE / "nbody.wlt", 0, TWO_SMS),
    "3D stencil": (SUITE / "stencil_3d.wlt", 0, TWO_SMS),
    "An FP8 product of real size, on 8 SMs": (PART_1, 45, ("gpc.sizes=8", "l2.size=5MiB")),
    "A sparse product of real size, on 2 SMs": (PART_1, 49, TWO_SMS),
}


def mean_times(result: Keys) -> dict[tuple[str, int], float]:
    """Of each launch, over its repetitions."""
    sums: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0, 0])
    for kernel in result["kernels"]:
        entry = sums[kernel["tenant"], kernel["launch"]]
        entry[0] += kernel["duration_ns"] * kernel["launches"]
        entry[1] += kernel["launches"]
    return {launch: total / count for launch, (total, count) in sums.items()}


def p90(values: list[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.9) - 1]


def referee(warpline: Warpline) -> bool:
    """The whole time must be within 2% of an exact run's, nine kernels of ten within 5%, and each p99 within 10%."""
    heading("Job", "Whole time", "GPU time", "Kernels, p90", "Worst p99", "Simulated", "Times faster")
    every_kernel: list[float] = []
    holds = True
    for job in JOBS:
        exact, exact_seconds = timed(job.run, warpline, "--threads=1")
        sampled, seconds = timed(job.run, warpline, "--threads=1", "--sample", "--no-cache")
        whole, gpu = (sampled[key] / exact[key] - 1 for key in ("time_ns", "gpu_time_ns"))
        times = mean_times(sampled)
        kernels = [abs(times[launch] / expected - 1) for launch, expected in mean_times(exact).items()]
        tails = [
            ours["latency_ns"]["p99"] / theirs["latency_ns"]["p99"] - 1
            for ours, theirs in zip(sampled["tenants"], exact["tenants"], strict=True)
            if theirs["latency_ns"]["p99"]
        ]
        tail = max(tails, key=abs, default=0)
        sources = sampled["kernel_time_ns_by_source"]
        row(
            job.name,
            f"{whole:+.1%}",
            f"{gpu:+.1%}",
            f"{p90(kernels):.1%}",
            f"{tail:+.1%}" if tails else "",
            f"{sources['simulated'] / sum(sources.values()):.0%}",
            f"{exact_seconds / seconds:.1f}",
        )
        every_kernel += kernels
        holds = holds and abs(whole) <= 0.02 and abs(tail) <= 0.1
    print(f"\nOf all {len(every_kernel)} kernels, nine of ten are within {p90(every_kernel):.1%}.")
    return holds and p90(every_kernel) <= 0.05


def long_kernels(warpline: Warpline) -> bool:
    """Kernels on an H100 cut down to a few SMs, where they take milliseconds. Each must be within 2%."""
    heading("Kernel", "Time", "Error", "Simulated", "Times faster")
    holds = True
    for name, (trace, launch, changes) in LONG_KERNELS.items():
        run = ("run", "h100", trace, f"--kernels={launch}", "--threads=1", *(f"--set={each}" for each in changes))
        exact, exact_seconds = timed(warpline.json, *run)
        sampled, seconds = timed(warpline.json, *run, "--sample", "--no-cache")
        error = kernel_ns(sampled) / kernel_ns(exact) - 1
        share = sampled["kernel_time_ns_by_source"]["simulated"] / kernel_ns(sampled)
        row(name, f"{kernel_ns(exact) / 1e6:.1f} ms", f"{error:+.1%}", f"{share:.0%}", f"{exact_seconds / seconds:.1f}")
        holds = holds and abs(error) <= 0.02
    return holds


def cost(warpline: Warpline) -> bool:
    """Large work with a cold cache. Each row must stay within its limit on two cores."""
    heading("Work", "Wall time", "CPU time", "Limit")

    def measure(name: str, limit: float, run: Callable[[], object], parts: int = 1, cold: bool = True) -> bool:
        if cold:
            os.environ["XDG_CACHE_HOME"] = str(warpline.scratch / f"cache {name}")
        began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run()
        wall, cpu = time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        row(name, f"{wall / parts:.1f} s", f"{cpu / parts:.1f} s", "" if limit == math.inf else f"{limit:.0f} s")
        return wall / parts <= limit

    def requests(sharing: str, count: int) -> Callable[[], object]:
        pace: Keys = {"repeat": count, "arrivals": "poisson", "period": "500 us"}
        tenants = [{"name": name, "trace": str(SHARING / f"{name}.wlt"), **pace} for name in ("transformer", "convnet")]
        return lambda: warpline.scenario(tenants, sharing=sharing, reuse=True, baseline=True)

    def sweep(values: str) -> Callable[[], object]:
        job = ("dgx-h100", "llama-70b-tp8", "--reuse", "-o", warpline.scratch / "sweep")
        return lambda: warpline.call("sweep", *job, f"--vary=nvlink.lane_bandwidth={values}")

    def sampled(*arguments: str) -> Callable[[], object]:
        return lambda: warpline.call("run", "dgx-h100", *arguments, "--sample")

    llama = ROOT / "validation" / "transformer" / "llama.wlt"
    return all(
        [
            measure("`llama-70b-tp8`", 120, sampled("llama-70b-tp8")),
            measure("`llama-8b-fsdp`", 180, sampled("llama-8b-fsdp")),
            measure("That job widened to 1,024 GPUs", 300, sampled("llama-8b-fsdp", "--widen=1024")),
            measure("The 1.1B Llama", 15, lambda: warpline.call("run", "h100", llama, "--sample")),
            measure("The same again", math.inf, lambda: warpline.call("run", "h100", llama, "--sample"), cold=False),
            measure("10,000 Poisson requests to each of two tenants, MPS", 60, requests("mps", 10_000)),
            measure("The same under MIG", 60, requests("mig", 10_000)),
            measure("A sweep of `llama-70b-tp8` over links, first point", math.inf, sweep("23.6GB/s")),
            measure("Each further point", 5, sweep("6GB/s,12GB/s,47GB/s,94GB/s"), parts=4, cold=False),
            measure("`advise llama-serving`", 300, lambda: warpline.call("advise", "llama-serving")),
        ]
    )


if __name__ == "__main__":
    sys.exit(run_studies(__doc__, referee, long_kernels, cost))
