"""Warpline, a cycle-level, trace-driven GPU simulator.

    result = warpline.run("h100", "app.wlt", set={"l2.size": "25MiB"})
    result.to_pandas()

Each function does what the command of its name does, and its keywords are that command's options. `progress` is called
several times a second with an activity and the fraction of it that is done.
"""

from collections.abc import Iterable, Mapping

from . import _core
from ._calls import FileName, Launches, Progress, Settings, call
from .errors import Error, InputError, SimulationError, WarplineWarning
from .results import (
    Accuracy,
    Advice,
    Comparison,
    Conversion,
    Export,
    Kernel,
    Launch,
    Layout,
    Machine,
    Mechanism,
    Point,
    Result,
    Run,
    Sweep,
    Tenant,
    Trace,
    Validation,
)

__all__ = [
    "Accuracy",
    "Advice",
    "Comparison",
    "Conversion",
    "Error",
    "Export",
    "InputError",
    "Kernel",
    "Launch",
    "Layout",
    "Machine",
    "Mechanism",
    "Point",
    "Result",
    "Run",
    "SimulationError",
    "Sweep",
    "Tenant",
    "Trace",
    "Validation",
    "WarplineWarning",
    "advise",
    "compare",
    "convert",
    "export",
    "inspect",
    "load",
    "run",
    "sweep",
    "validate",
]
__version__ = _core.version


def load(
    machine: FileName, *, set: Settings | None = None, json: FileName | None = None, force: bool = False
) -> Machine:
    """Resolves a preset or a machine file, as `warpline config` does."""
    return Machine(call(_core.load, locals()))


def inspect(
    trace: FileName,
    *,
    sectors: bool = False,
    instructions: int | None = None,
    json: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Trace:
    """Reads what a trace holds. `instructions` names a launch whose instructions to list."""
    return Trace(call(_core.inspect, locals()))


def convert(
    inputs: FileName | Iterable[FileName],
    output: FileName,
    *,
    speed_up: Mapping[str, float] | None = None,
    bodies: FileName | Iterable[FileName] = (),
    algorithm: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Conversion:
    """Writes the profiles of one job, or an Accel-Sim trace, as a .wlt file."""
    return Conversion(call(_core.convert, locals()))


def export(
    trace: FileName,
    output: FileName,
    *,
    format: str = "accel-sim",
    kernels: Launches | None = None,
    machine: FileName | None = None,
    set: Settings | None = None,
    sample: bool = False,
    speed_up: Mapping[str, float] | None = None,
    bodies: FileName | Iterable[FileName] = (),
    algorithm: str | None = None,
    progress: Progress | None = None,
) -> Export:
    """Writes a trace into the folder `output`, in the format "accel-sim" or "chakra"."""
    return Export(call(_core.export, locals()))


def run(
    machine: FileName,
    trace: FileName | None = None,
    *,
    set: Settings | None = None,
    kernels: Launches | None = None,
    cold: bool = False,
    strict: bool = False,
    sample: bool = False,
    no_cache: bool = False,
    threads: int | None = None,
    speed_up: Mapping[str, float] | None = None,
    bodies: FileName | Iterable[FileName] = (),
    algorithm: str | None = None,
    launch: str | None = None,
    hottest: int = 0,
    every_launch: bool = False,
    charts: bool = True,
    timeline: FileName | None = None,
    timeline_limit: str | None = None,
    json: FileName | None = None,
    report: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Simulates a trace on a machine. Without a trace, the first argument is a scenario.

    With `charts=False` the result has no page, and the run saves the time of recording one.
    """
    arguments = dict(locals())
    if trace is None:
        arguments["scenario"] = arguments.pop("machine")
    return Run(call(_core.run, arguments))


def compare(
    machine: FileName,
    traces: Iterable[FileName],
    *,
    set: Settings | None = None,
    repeat: int = 3,
    rank: str = "gpu-time",
    strict: bool = False,
    charts: bool = True,
    json: FileName | None = None,
    report: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Runs the traces side by side under each way to share a GPU."""
    return Comparison(call(_core.compare, locals()))


def sweep(
    *inputs: FileName,
    output: FileName,
    vary: Mapping[str, object] | None = None,
    set: Settings | None = None,
    baseline: Settings | None = None,
    sample: int | None = None,
    seed: int | None = None,
    rank: str | None = None,
    kernels: Launches | None = None,
    cold: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    memory: str | None = None,
    slurm: bool = False,
    slurm_options: Iterable[str] = (),
    max_points: int = 1000,
    own_hosts: bool = False,
    per_kernel: bool = False,
    reuse: bool = False,
    json: FileName | None = None,
    report: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Simulates variants of scenarios, or of a machine or a sweep file and then traces, and ranks them.

    `vary` gives each key a list of values, or "all". Results already in the folder `output` are reused.
    """
    return Sweep(call(_core.sweep, locals()))


def advise(
    scenario: FileName,
    *,
    set: Settings | None = None,
    step: int = 10,
    exhaustive: bool = False,
    max_layouts: int = 1000,
    rank: str = "share",
    kernels: Launches | None = None,
    strict: bool = False,
    jobs: int | None = None,
    json: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Advice:
    """Finds the MIG layouts and MPS limits that meet a scenario's latency targets."""
    return Advice(call(_core.advise, locals()))


def validate(
    machine: FileName,
    traces: FileName | Iterable[FileName] = (),
    *,
    set: Settings | None = None,
    ncu: FileName | Iterable[FileName] = (),
    suite: FileName | None = None,
    only: str | Iterable[str] = (),
    gpu: str | None = None,
    cold: bool = False,
    counts: bool = False,
    ranges: bool = False,
    sample: bool = False,
    jobs: int | None = None,
    plot: FileName | None = None,
    json: FileName | None = None,
    report: FileName | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Validation:
    """Compares simulated kernels with measured ones: those of the traces, or else of the application suite.

    For a profile, it compares the steps and the collectives of its job.
    """
    return Validation(call(_core.validate, locals()))
