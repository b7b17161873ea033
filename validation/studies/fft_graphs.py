#!/usr/bin/env python3
"""How much a CUDA graph saves of a 3D FFT on four H100s, by size.

The traces are captures of examples/jobs/fft.cu. docs/evidence/accuracy.md gives the results.
"""

import itertools
import sys

from study import Warpline, heading, row, run_studies

EDGES = [128, 256]


def sizes(warpline: Warpline) -> bool:
    """The share that a graph saves must fall with every step in size."""
    heading("Size", "By stream, µs", "By graph, µs", "Saved, µs", "Saved")
    shares = []
    for edge in EDGES:
        stream, graph = (
            warpline.json("run", "dgx-h100", f"fft-{edge}-{launch}")["time_ns"] / 1000 for launch in ("stream", "graph")
        )
        shares.append(1 - graph / stream)
        row(f"{edge}³", f"{stream:.1f}", f"{graph:.1f}", f"{stream - graph:.1f}", f"{shares[-1]:.1%}")
    return all(smaller > larger for smaller, larger in itertools.pairwise(shares))


if __name__ == "__main__":
    sys.exit(run_studies(__doc__, sizes))
