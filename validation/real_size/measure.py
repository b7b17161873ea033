#!/usr/bin/env python3
"""Runs the applications of real size on the GPU at hand.

  measure.py sustain FILE   loops each for seconds, and writes its time and power as JSON
  measure.py once PART      runs each of one third once, in an NVTX range of its name. Part 3 is held out.

Capture a part with: warpline capture --profiler-range -o part-1.wlt -- measure.py once 1
"""

import json
import sys
import time
import traceback
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import pynvml
import torch
from applications import APPLICATIONS, Step

# The governor holds the limit as a mean over about a second, so a slowed application is measured after that.
SHORT_RUN = (0.3, 0.9)
LONG_RUN = (1.0, 3.0)
EVICTION_BYTES = 512 << 20


def prepared(prepare: Callable[[], Step]) -> Step | None:
    torch.manual_seed(0)
    try:
        with torch.device("cuda"):
            step = prepare()
        for _ in range(3):
            step()
        torch.cuda.synchronize()
    except Exception:  # One that fails does not cost the others their run.
        traceback.print_exc()
        return None
    return step


def mark() -> torch.cuda.Event:
    event = torch.cuda.Event(enable_timing=True)
    event.record()
    return event


def sustain(step: Step) -> dict[str, float]:
    device = pynvml.nvmlDeviceGetHandleByIndex(0)
    first = mark()
    step()
    marks = [mark()]
    marks[0].synchronize()
    batch = max(1, round(10 / first.elapsed_time(marks[0])))
    host_seconds = []

    samples: list[tuple[float, float, float]] = []  # Seconds, joules and MHz, one for each batch.
    top = pynvml.nvmlDeviceGetMaxClockInfo(device, pynvml.NVML_CLOCK_SM)
    settled, end = SHORT_RUN
    start = time.monotonic()
    while not samples or samples[-1][0] < end:
        began = time.monotonic()
        for _ in range(batch):
            step()
        host_seconds.append(time.monotonic() - began)
        marks.append(mark())
        marks[-2].synchronize()  # The GPU always has a batch to run.
        joules = pynvml.nvmlDeviceGetTotalEnergyConsumption(device) / 1000
        samples.append((time.monotonic() - start, joules, pynvml.nvmlDeviceGetClockInfo(device, pynvml.NVML_CLOCK_SM)))
        if samples[-1][0] > SHORT_RUN[0] * 2 and samples[-1][2] < top:
            settled, end = LONG_RUN
    torch.cuda.synchronize()

    # The energy counter advances about ten times a second.
    advances = [i + 1 for i, (a, b) in enumerate(pairwise(samples)) if b[0] > settled and a[1] != b[1]]
    i, j = advances[0], advances[-1]
    return {
        "step_us": round(1000 * marks[i].elapsed_time(marks[j]) / (j - i) / batch, 2),
        "host_us": round(1e6 * sum(host_seconds[i:j]) / (j - i) / batch, 2),
        "watts": round((samples[j][1] - samples[i][1]) / (samples[j][0] - samples[i][0]), 1),
        "set_mhz": round(sum(sample[2] for sample in samples[i:j]) / (j - i)),
    }


def sustain_all(file: Path) -> bool:
    pynvml.nvmlInit()
    results = {}
    for name in sorted(APPLICATIONS):
        if step := prepared(APPLICATIONS[name]):
            results[name] = sustain(step)
            print(name, results[name], flush=True)
            rows = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in results.items())
            file.write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")
    return len(results) == len(APPLICATIONS)


def run_once(applications: list[Callable[[], Step]]) -> bool:
    steps = {prepare.__name__: prepared(prepare) for prepare in applications}
    # A replay begins with an empty L2, and the governor at rest.
    torch.zeros(EVICTION_BYTES // 4, device="cuda").sum()
    torch.cuda.synchronize()
    time.sleep(1)
    torch.cuda.profiler.start()
    for name, step in steps.items():
        if step:
            with torch.cuda.nvtx.range(name):
                step()
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()
    return all(steps.values())


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["sustain", path]:
            sys.exit(0 if sustain_all(Path(path)) else 1)
        case ["once", "1" | "2" | "3" as number]:
            part = sorted(APPLICATIONS)[int(number) - 1 :: 3]
            sys.exit(0 if run_once([APPLICATIONS[name] for name in part]) else 1)
    sys.exit(__doc__)
