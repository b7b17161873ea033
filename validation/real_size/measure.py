#!/usr/bin/env python3
"""Runs the applications of real size on the GPU at hand.

  measure.py sustain FILE   loops each for seconds, and writes its time and power as JSON
  measure.py once PART      runs each of a part once, in an NVTX range of its name. Part 4 is held out.

Capture a part with: warpline capture --profiler-range -o part-1.wlt -- measure.py once 1
"""

import json
import sys
import threading
import time
import traceback
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import pynvml
import torch
from applications import APPLICATIONS, Step, as_graph
from held_out import HELD_OUT

# The governor holds the limit as a mean over about a second, so a slowed application is measured after that.
SHORT_RUN = (0.3, 0.9)
LONG_RUN = (1.0, 3.0)
EVICTION_BYTES = 512 << 20
PARTS = [*([APPLICATIONS[name] for name in sorted(APPLICATIONS)[first::3]] for first in range(3)), HELD_OUT]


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


def times_of(step: Step, count: int) -> tuple[float, float]:
    """The milliseconds that the host takes to issue a step, and those from one step's end to the next's."""
    first, began = mark(), time.monotonic()
    for _ in range(count):
        step()
    issued, last = time.monotonic(), mark()
    last.synchronize()
    return 1000 * (issued - began) / count, first.elapsed_time(last) / count


def sustain(step: Step) -> dict[str, float]:
    host_ms, step_ms = times_of(step, 5)
    # The study replays with an ideal host, so a step that the host could hold up runs as a graph.
    by_graph = host_ms > step_ms / 3
    if by_graph:
        step = as_graph(step)
        step()
    batch = max(1, round(10 / times_of(step, 5)[1]))

    device = pynvml.nvmlDeviceGetHandleByIndex(0)
    top = pynvml.nvmlDeviceGetMaxClockInfo(device, pynvml.NVML_CLOCK_SM)
    samples: list[tuple[float, float, float]] = []  # Seconds, joules and MHz.
    done = threading.Event()
    start = time.monotonic()

    def read_sensors() -> None:  # A reading can take longer than a batch.
        while not done.wait(0.003):
            joules = pynvml.nvmlDeviceGetTotalEnergyConsumption(device) / 1000
            now = time.monotonic() - start
            samples.append((now, joules, pynvml.nvmlDeviceGetClockInfo(device, pynvml.NVML_CLOCK_SM)))

    reader = threading.Thread(target=read_sensors)
    reader.start()
    settled, end = SHORT_RUN
    marks = [(0.0, mark())] * 2
    while marks[-1][0] < end:
        for _ in range(batch):
            step()
        marks.append((time.monotonic() - start, mark()))
        marks[-3][1].synchronize()  # The GPU always has a batch to run.
        if marks[-1][0] > SHORT_RUN[0] * 2 and samples[-1][2] < top:
            settled, end = LONG_RUN
    done.set()
    reader.join()
    torch.cuda.synchronize()

    # The energy counter advances about ten times a second.
    advances = [i + 1 for i, (a, b) in enumerate(pairwise(samples)) if b[0] > settled and a[1] != b[1]]
    i, j = advances[0], advances[-1]
    steady = [event for seconds, event in marks if seconds > settled]
    return {
        "step_us": round(1000 * steady[0].elapsed_time(steady[-1]) / (len(steady) - 1) / batch, 2),
        "watts": round((samples[j][1] - samples[i][1]) / (samples[j][0] - samples[i][0]), 1),
        "set_mhz": round(sum(sample[2] for sample in samples[i:j]) / (j - i)),
        "by_graph": by_graph,
    }


def sustain_all(file: Path) -> bool:
    pynvml.nvmlInit()
    results: dict[str, dict[str, float]] = {}
    applications = sorted((each.__name__, number, each) for number, part in enumerate(PARTS, 1) for each in part)
    for name, part, prepare in applications:
        if step := prepared(prepare):
            try:
                results[name] = {"part": part, **sustain(step)}
            except RuntimeError:
                traceback.print_exc()
                continue
            print(name, results[name], flush=True)
            rows = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in results.items())
            file.write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")
    return len(results) == len(applications)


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
        case ["once", "1" | "2" | "3" | "4" as number]:
            sys.exit(0 if run_once(PARTS[int(number) - 1]) else 1)
    sys.exit(__doc__)
