#!/usr/bin/env python3
"""Compares applications of real size with an H100 and an H200: their power and time when looped, and whole models.

`warpline validate h100 validation/real_size/part-*.wlt --sample` compares their kernels.
docs/evidence/accuracy.md gives the results.
"""

import json
import math
import statistics
import sys

from study import ROOT, Keys, Warpline, heading, kernel_ns, row, run_studies

REAL_SIZE = ROOT / "validation" / "real_size"
HELD_OUT = 4
# So long that the governor's first second does not count.
LOOPED_US = 60e6
QUEUED_US = 5e3


def looped(warpline: Warpline, gpu: str, part: int, name: str, step_us: float) -> tuple[float, float]:
    """The microseconds of a step and the watts."""
    trace = REAL_SIZE / f"part-{part}.wlt"
    ranges = warpline.json("inspect", trace)["ranges"]
    # Names that differ in a number at the end are one range.
    found = max((each for each in ranges if name.startswith(each["name"])), key=lambda each: len(each["name"]))
    queued = math.ceil(QUEUED_US / step_us)
    steps = {"loop": {"trace": str(trace), "kernels": f"nvtx:{found['name']}", "repeat": queued}}
    tenant: Keys = {"name": name, "steps": steps, "repeat": round(LOOPED_US / step_us / queued), "jitter": False}
    result = warpline.scenario([tenant], "--set=ideal.host=true", reuse=True, machine=gpu)
    return result["tenants"][0]["latency_ns"]["p50"] / 1e3 / queued, result["average_power_w"]


def compare_loops(warpline: Warpline, gpu: str) -> bool:
    measured = json.loads((REAL_SIZE / f"{gpu}.json").read_text(encoding="utf-8"))
    top_mhz = max(each["set_mhz"] for each in measured.values())
    heading("Application", "Watts", "Error", "Step, µs", "Error")
    errors = []
    for name, real in measured.items():
        part = real["part"]
        step_us, watts = looped(warpline, gpu, part, name, real["step_us"])
        is_capped = real["set_mhz"] < 0.99 * top_mhz
        power_error, time_error = watts / real["watts"] - 1, step_us / real["step_us"] - 1
        errors.append((part == HELD_OUT, is_capped, abs(power_error), abs(time_error)))
        row(
            f"`{name}`" + ", held out" * (part == HELD_OUT) + ", capped" * is_capped,
            f"{watts:.0f} / {real['watts']:.0f}",
            f"{power_error:+.1%}",
            f"{step_us:.0f} / {real['step_us']:.0f}",
            f"{time_error:+.1%}",
        )
    print()
    heading("Applications", "Count", "Power", "Time", "Capped", "Their time")
    holds = True
    for title, chosen in (("All", errors), ("Held out", [each for each in errors if each[0]])):
        power, time = (statistics.mean(each[column] for each in chosen) for column in (2, 3))
        capped = [each[3] for each in chosen if each[1]]
        row(title, len(chosen), f"{power:.1%}", f"{time:.1%}", len(capped), f"{statistics.mean(capped):.1%}")
        holds = holds and power <= 0.07 and statistics.mean(capped) <= 0.05
    return holds


def sustained(warpline: Warpline) -> bool:
    """Each application in a loop. Power within 7% on average, and time within 5% where the limit lowers the clock."""
    return compare_loops(warpline, "h100")


def sustained_h200(warpline: Warpline) -> bool:
    """The same on an H200, with the kernels that the libraries chose for an H100."""
    return compare_loops(warpline, "h200")


def one_gpu(warpline: Warpline) -> bool:
    """The time in kernels of an 8B Llama's prefill and of a 1B Llama's training step, within 5%."""
    heading("Sample", "Simulated, ms", "Measured, ms", "Error")
    errors: list[float] = []
    for sample in ("llama-8b-prefill", "llama-1b-step"):
        measured = sum(kernel["measured"][0]["duration_ns"] for kernel in warpline.json("inspect", sample)["kernels"])
        simulated = kernel_ns(warpline.json("run", "h100", sample, "--sample", "--every-launch"))
        errors.append(simulated / measured - 1)
        row(f"`{sample}`", f"{simulated / 1e6:.2f}", f"{measured / 1e6:.2f}", f"{errors[-1]:+.1%}")
    return all(abs(error) <= 0.05 for error in errors)


def published(warpline: Warpline) -> bool:
    """The two samples of eight GPUs, within 15% of the closest published figures."""

    def seconds(sample: str, name: str) -> float:
        ranges = warpline.json("run", "dgx-h100", sample, "--sample")["ranges"]
        return float(next(each["latency_ns"]["mean"] / 1e9 for each in ranges if each["name"] == name))

    figures = {
        "TensorRT-LLM 0.8.0, ms to the first token": (1e3 * seconds("llama-70b-tp8", "prefill"), 84.4),
        "torchtitan, tokens a second on each GPU": (4096 / seconds("llama-8b-fsdp", "step"), 5762),
    }
    heading("Figure", "Simulated", "Published", "Difference")
    for name, (ours, theirs) in figures.items():
        row(name, f"{ours:.1f}", theirs, f"{ours / theirs - 1:+.1%}")
    return all(abs(ours / theirs - 1) <= 0.15 for ours, theirs in figures.values())


if __name__ == "__main__":
    sys.exit(run_studies(__doc__, sustained, sustained_h200, one_gpu, published))
