"""The sharing experiments. measure.py runs each on a GPU, and studies/sharing_hardware.py as a scenario."""

from dataclasses import dataclass, replace

PYTORCH = ("mlp", "transformer", "convnet", "training")
# An endless tenant queues this many steps before each wait, so that it seldom runs dry.
BATCH_STEPS = {"compute": 160, "memory": 120, "mlp": 60, "device-copy": 250, "upload": 60, "fill": 200, "resident": 220}
PERIOD_US = 3300
SMS = 132


@dataclass(frozen=True)
class Tenant:
    workload: str
    endless: bool = False
    period_us: int = 0
    pause_us: int = 0
    lock_step: bool = False
    sm_percent: int = 0
    sms: int = 0
    queues: int = 0
    by_graph: bool = False

    @property
    def steps(self) -> int:
        return BATCH_STEPS[self.workload] if self.endless else 1

    @property
    def trace(self) -> str:
        return self.workload + ("-endless" if self.endless else "")


@dataclass(frozen=True)
class Experiment:
    study: str
    case: str
    """The experiments of one case differ only in their setting, so they can be ranked."""
    setting: str
    sharing: str
    tenants: tuple[Tenant, ...]

    @property
    def name(self) -> str:
        return f"{self.study}: {self.case}: {self.setting}"


def under_mps(study: str, case: str, tenants: tuple[Tenant, ...], *percents: int) -> Experiment:
    limited = tuple(replace(each, sm_percent=percent) for each, percent in zip(tenants, percents, strict=True))
    return Experiment(study, case, "MPS " + "/".join(map(str, percents)), "mps", limited)


def alone() -> list[Experiment]:
    names = ("compute", "memory", "device-copy", "upload", "fill", "resident", "gather", *PYTORCH)
    tenants = [Tenant(name) for name in names]
    tenants += [Tenant(name, endless=True) for name in BATCH_STEPS]
    return [Experiment("alone", each.trace, "whole GPU", "exclusive", (each,)) for each in tenants]


def rested() -> list[Experiment]:
    cases = [(name, PERIOD_US) for name in ("gather", "memory", "mlp", "transformer", "convnet")]
    cases += [(name, 15_000) for name in ("gather", "transformer")]
    return [
        Experiment("rested", name, f"every {us} us", "exclusive", (Tenant(name, period_us=us),)) for name, us in cases
    ]


def occasional() -> list[Experiment]:
    experiments = []
    for busy, served in [("compute", "memory"), ("memory", "transformer"), ("mlp", "compute")]:
        case = f"{served} beside {busy}"
        pair = (Tenant(busy, endless=True), Tenant(served, period_us=PERIOD_US))
        experiments.append(Experiment("occasional", case, "time-slice", "time-slice", pair))
        experiments += [under_mps("occasional", case, pair, *each) for each in [(100, 100), (70, 100), (70, 30)]]
        green = (replace(pair[0], sms=96), replace(pair[1], sms=SMS - 96))
        experiments.append(Experiment("occasional", case, "green 96/36", "green", green))
    return experiments


# Each pair is an endless tenant and an occasional one. The second list was fixed before any of it was simulated.
NEIGHBOURS = [
    *(("device-copy", served) for served in ("memory", "mlp")),
    *(("memory", served) for served in ("upload", "device-copy", "memory", "compute")),
    *(("compute", served) for served in ("device-copy", "mlp")),
    ("upload", "memory"),
    ("mlp", "memory"),
    *(("fill", served) for served in ("memory", "mlp")),
    *(("device-copy", served) for served in ("resident", "gather")),
    *(("resident", served) for served in ("device-copy", "convnet")),
    ("mlp", "fill"),
    ("compute", "fill"),
    ("memory", "gather"),
    ("upload", "resident"),
]
HELD_OUT = [
    *(("fill", served) for served in ("convnet", "gather", "compute")),
    *(("resident", served) for served in ("memory", "mlp")),
    *(("device-copy", served) for served in ("compute", "transformer")),
    *(("memory", served) for served in ("resident", "fill")),
    ("mlp", "gather"),
    ("upload", "compute"),
    ("compute", "resident"),
]


def neighbours(study: str, pairs: list[tuple[str, str]]) -> list[Experiment]:
    experiments = []
    for busy, served in pairs:
        case = f"{served} beside {busy}"
        pair = (Tenant(busy, endless=True), Tenant(served, period_us=PERIOD_US))
        experiments.append(Experiment(study, case, "time-slice", "time-slice", pair))
        experiments.append(under_mps(study, case, pair, 100, 100))
        green = (replace(pair[0], sms=96), replace(pair[1], sms=SMS - 96))
        experiments.append(Experiment(study, case, "green 96/36", "green", green))
    return experiments


def lock_step() -> list[Experiment]:
    experiments = []
    for names in [("compute", "memory", "transformer"), ("convnet", "transformer", "mlp")]:
        case, tenants = ", ".join(names), tuple(Tenant(name, lock_step=True) for name in names)
        experiments.append(Experiment("lock-step", case, "time-slice", "time-slice", tenants))
        limits = [(100, 100, 100), (50, 50, 50), (20, 30, 50)]
        experiments += [under_mps("lock-step", case, tenants, *each) for each in limits]
    return experiments


def green() -> list[Experiment]:
    return [
        Experiment("green", name, f"{sms} SMs", "green", (Tenant(name, sms=sms),))
        for name in ("compute", "memory", "mlp")
        for sms in (8, 16, 32, 64, 96, SMS)
    ]


def chains() -> list[Experiment]:
    return [
        Experiment("chain", size, launch, "exclusive", (Tenant(f"chain-{size}", by_graph=launch == "graph"),))
        for size in ("small", "medium", "large")
        for launch in ("stream", "graph")
    ]


def queues() -> list[Experiment]:
    return [
        Experiment("queues", order, f"{count} queues", "streams", (Tenant(order, queues=count),))
        for order in ("stream-by-stream", "streams-in-turn")
        for count in (1, 2, 8)
    ]


def ranks() -> list[Experiment]:
    experiments = []
    for pause in (100, 400):
        case, tenants = f"{pause} us of host work", (Tenant("rank", pause_us=pause, lock_step=True),) * 4
        experiments.append(Experiment("ranks", case, "time-slice", "time-slice", tenants))
        experiments.append(under_mps("ranks", case, tenants, 100, 100, 100, 100))
    return experiments


EXPERIMENTS = [*alone(), *rested(), *occasional()]
EXPERIMENTS += [*neighbours("neighbours", NEIGHBOURS), *neighbours("held-out", HELD_OUT)]
EXPERIMENTS += [*lock_step(), *green(), *chains(), *queues(), *ranks()]
