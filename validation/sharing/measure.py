#!/usr/bin/env python3
"""Captures the tenants of the sharing experiments and runs the experiments on the H100 at hand.

It writes OUTPUT/traces/*.wlt and OUTPUT/measured.json. A failure is reported and the rest goes on. The stages
`time` and `measure` need a GPU that nothing else uses.
"""

import argparse
import importlib
import json
import math
import multiprocessing
import os
import queue
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from client import Meeting, run_tenants
from experiments import EXPERIMENTS, PYTORCH, SMS, Experiment, Tenant

HERE = Path(__file__).resolve().parent
REPETITIONS = 400
LONG_REPETITIONS = 50
TIMEOUT_SECONDS = 30


def build(scratch: Path) -> Path:
    library = scratch / "libtenants.so"
    flags = ["-std=c++20", "-O2", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "-lcuda"]
    subprocess.run(["nvcc", *flags, HERE / "client.cpp", HERE / "cuda_tenants.cu", "-o", library], check=True)
    return library


def capture(options: argparse.Namespace, library: Path, trace: str, mode: str) -> bool:
    """PyTorch's libraries choose kernels by the SMs that they see, so their traces have a variant for each limit."""
    uses = [tenant for experiment in EXPERIMENTS for tenant in experiment.tenants if tenant.trace == trace]
    counts = {SMS * tenant.sm_percent // 200 * 2 for tenant in uses} - {0, SMS}
    command = [options.warpline, "capture", mode, "--nvtx-range", "repetition"]
    if mode == "--no-times" and counts and uses[0].workload in PYTORCH:
        command += ["--sms", ",".join(map(str, sorted(counts)))]
    command += ["-o", options.output / "traces" / f"{trace}.wlt", "--", sys.executable, HERE / "client.py", library]
    command += [uses[0].workload, *(["--endless"] if uses[0].endless else [])]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(f"{trace} {mode}: {done.stdout[-600:] if done.returncode else 'done'}", flush=True)
    return done.returncode == 0


@contextmanager
def mps_daemon(scratch: Path) -> Iterator[dict[str, str]]:
    """A private daemon. Gives the variables that make a process its client."""
    variables = {"CUDA_MPS_PIPE_DIRECTORY": str(scratch / "pipes"), "CUDA_MPS_LOG_DIRECTORY": str(scratch / "logs")}
    for folder in variables.values():
        Path(folder).mkdir()
    subprocess.run(["nvidia-cuda-mps-control", "-d"], env=os.environ | variables, check=True)
    try:
        yield variables
    finally:
        subprocess.run(["nvidia-cuda-mps-control"], input=b"quit\n", env=os.environ | variables, check=False)


def run(experiment: Experiment, library: Path, variables: dict[str, str]) -> list[list[int]]:
    """Gives each tenant a process, or under green contexts a thread of one. Returns their times."""
    tenants = experiment.tenants
    groups = [tenants] if experiment.sharing == "green" else [(tenant,) for tenant in tenants]
    forking = multiprocessing.get_context("fork")
    meeting = forking.RawValue(Meeting, len(tenants), sum(not tenant.endless for tenant in tenants))
    repeat = REPETITIONS if meeting.finite_clients else LONG_REPETITIONS
    results = forking.Queue()

    def work(place: int, group: Sequence[Tenant]) -> None:
        os.environ.update(variables)
        if group[0].sm_percent:
            os.environ["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = str(group[0].sm_percent)
        if group[0].queues:
            os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = str(group[0].queues)
        results.put((place, run_tenants(library, group, meeting, repeat)))

    processes = [forking.Process(target=work, args=each) for each in enumerate(groups)]
    for process in processes:
        process.start()
    try:
        ordered = sorted(results.get(timeout=TIMEOUT_SECONDS) for _ in groups)
        for process in processes:
            process.join(TIMEOUT_SECONDS)
        return [times for _, group in ordered for times in group]
    finally:
        for process in processes:
            process.kill()


def summarize(times: list[int]) -> dict[str, float]:
    """As a scenario's results count them, with percentiles by nearest rank."""
    latencies = sorted(end - arrival for arrival, end in zip(times[::2], times[1::2], strict=True))
    mean = statistics.fmean(latencies)
    return {
        "repetitions": len(latencies),
        **{f"p{rank}_ns": latencies[math.ceil(rank * len(latencies) / 100) - 1] for rank in (50, 90, 99)},
        "mean_ns": round(mean),
        "cv": round(statistics.pstdev(latencies) / mean, 4),
        "per_second": round(1e9 * len(latencies) / (times[-1] - times[0]), 2),
    }


def measure(options: argparse.Namespace, chosen: list[Experiment], library: Path, scratch: Path) -> bool:
    importlib.import_module("torch_tenants")  # Once, for all the processes that are forked.
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    gpu = subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()
    measured, all_times = {}, {}

    def run_all(experiments: list[Experiment], variables: dict[str, str]) -> None:
        for experiment in experiments:
            start = time.monotonic()
            try:
                all_times[experiment.name] = run(experiment, library, variables)
                measured[experiment.name] = [summarize(times) for times in all_times[experiment.name]]
                outcome = ", ".join(f"{tenant['p50_ns'] / 1e3:.0f} us" for tenant in measured[experiment.name])
            except (queue.Empty, statistics.StatisticsError):
                outcome = "FAILED"
            print(f"{experiment.name}: {outcome} (took {time.monotonic() - start:.1f} s)", flush=True)
            lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(tenants)}" for name, tenants in measured.items())
            text = f'{{"gpu": {json.dumps(gpu)}, "experiments": {{\n{lines}\n}}}}\n'
            (options.output / "measured.json").write_text(text, encoding="utf-8")
            if options.times:
                options.times.write_text(json.dumps(all_times), encoding="utf-8")

    run_all([each for each in chosen if each.sharing != "mps"], {})
    with mps_daemon(scratch) as variables:
        run_all([each for each in chosen if each.sharing == "mps"], variables)
    return len(measured) == len(chosen)


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="+", choices=["record", "time", "measure"], help="in this order")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--only", default="", metavar="REGEX", help="take the experiments whose name has a match")
    parser.add_argument("--times", type=Path, help="also write when each repetition arrived and ended, as JSON")
    parser.add_argument("--warpline", default="warpline", help="the path of the command")
    options = parser.parse_args()
    (options.output / "traces").mkdir(parents=True, exist_ok=True)
    library = build(scratch)
    chosen = [experiment for experiment in EXPERIMENTS if re.search(options.only, experiment.name)]
    traces = sorted({tenant.trace for experiment in chosen for tenant in experiment.tenants})
    outcomes: list[bool] = []
    if "record" in options.stages:
        with ThreadPoolExecutor() as pool:
            outcomes += pool.map(lambda trace: capture(options, library, trace, "--no-times"), traces)
    if "time" in options.stages:
        outcomes += [capture(options, library, trace, "--add-times") for trace in traces]
    if "measure" in options.stages:
        outcomes.append(measure(options, chosen, library, scratch))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
