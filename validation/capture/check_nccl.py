#!/usr/bin/env python3
"""Checks on one real GPU of sm_90 that `warpline capture` records NCCL's calls in place of its kernels."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from check_capture import HERE, inspect, stored_words

WANTED = {
    "calls": [
        ("all_reduce", 4096),
        ("all_gather", 2048),
        ("reduce_scatter", 64),
        ("broadcast", 4),
        ("send", 64),
        ("receive", 64),
    ],
    "communicators": 2,
    "launches": 4,
    "stores": [5, 7],  # What the kernels after two of the calls read, and so store.
    "notes about NCCL": [],
}


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpline", default="warpline", help="the path of the command")
    warpline = parser.parse_args().warpline
    program, trace = folder / "nccl_forms", folder / "nccl.wlt"
    subprocess.run(["nvcc", "-std=c++20", "-arch=sm_90", HERE / "nccl_forms.cu", "-lnccl", "-o", program], check=True)
    subprocess.run([warpline, "capture", "-o", trace, "--", program], check=True)

    summary = inspect(warpline, trace)
    found = {
        "calls": [(call["kind"], call["bytes"]) for call in summary["collectives"]],
        "communicators": len({call["communicator"] for call in summary["collectives"]}),
        "launches": len(summary["kernels"]),
        "stores": [stored_words(warpline, trace, k["launch"]) for k in summary["kernels"] if "repeat" in k["name"]],
        "notes about NCCL": [note for note in summary["notes"] if "nccl" in note.lower()],
    }
    for key, value in WANTED.items():
        print(f"{key:<18}{'ok' if found[key] == value else f'{found[key]}, not {value}'}")
    return 0 if found == WANTED else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
