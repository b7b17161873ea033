#!/usr/bin/env python3
"""Compares applications of real size with an H100: their power and time when looped, and whole models.

`warpline validate h100 validation/real_size/part-*.wlt --ranges --sample` compares their kernels.
docs/evidence/accuracy.md gives the results.
"""

import json
import math
import statistics
import sys

from study import ROOT, Keys, Warpline, heading, kernel_ns, row, run_studies

REAL_SIZE = ROOT / "validation" / "real_size"
HELD_OUT = 3
# So long that the governor's first second does not count.
LOOPED_US = 60e6
QUEUED_US = 5e3


def looped(warpline: Warpline, part: int, name: str, step_us: float) -> tuple[float, float] | None:
    """The microseconds of a step and the watts, or None if the part's trace lacks the application."""
    trace = REAL_SIZE / f"part-{part}.wlt"
    ranges = warpline.json("inspect", trace)["ranges"]
    # Names that differ in a number at the end are one range.
    found = next((each for each in ranges if name.startswith(each["name"]) and each["launches"] > 0), None)
    if found is None:
        return None
    queued = math.ceil(QUEUED_US / step_us)
    steps = {"loop": {"trace": str(trace), "kernels": f"nvtx:{found['name']}", "repeat": queued}}
    tenant: Keys = {"name": name, "steps": steps, "repeat": round(LOOPED_US / step_us / queued), "jitter": False}
    result = warpline.scenario([tenant], "--set=ideal.host=true", reuse=True)
    return result["tenants"][0]["latency_ns"]["p50"] / 1e3 / queued, result["average_power_w"]


def sustained(warpline: Warpline) -> bool:
    """Each application in a loop. Power within 7% on average, and time within 5% where the limit lowers the clock."""
    measured = json.loads((REAL_SIZE / "h100.json").read_text(encoding="utf-8"))
    top_mhz = max(each["set_mhz"] for each in measured.values())
    heading("Application", "Watts", "Error", "Step, µs", "Error")
    errors = []
    for index, (name, real) in enumerate(sorted(measured.items())):
        part = index % 3 + 1
        simulated = looped(warpline, part, name, real["step_us"])
        if simulated is None:
            row(f"`{name}`", "not captured", "", "", "")
            continue
        step_us, watts = simulated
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


def prefill(warpline: Warpline) -> bool:
    """The time in kernels of an 8B Llama's prefill of 2,048 tokens, within 5%."""
    kernels = warpline.json("inspect", "llama-8b-prefill")["kernels"]
    measured = sum(kernel["measured"][0]["duration_ns"] for kernel in kernels)
    simulated = kernel_ns(warpline.json("run", "h100", "llama-8b-prefill", "--sample", "--every-launch"))
    heading("Simulated, ms", "Measured, ms", "Error")
    row(f"{simulated / 1e6:.2f}", f"{measured / 1e6:.2f}", f"{simulated / measured - 1:+.1%}")
    return bool(abs(simulated / measured - 1) <= 0.05)


def published(warpline: Warpline) -> bool:
    """The prefill of `llama-70b-tp8`, within 15% of TensorRT-LLM 0.8.0's time to the first token on eight H100s."""
    theirs = 84.4
    ranges = warpline.json("run", "dgx-h100", "llama-70b-tp8", "--sample")["ranges"]
    ours = next(each["latency_ns"]["mean"] / 1e6 for each in ranges if each["name"] == "prefill")
    heading("Simulated, ms", "Published, ms", "Difference")
    row(f"{ours:.1f}", theirs, f"{ours / theirs - 1:+.1%}")
    return bool(abs(ours / theirs - 1) <= 0.15)


if __name__ == "__main__":
    sys.exit(run_studies(__doc__, sustained, prefill, published))
