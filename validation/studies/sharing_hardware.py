#!/usr/bin/env python3
"""Simulates the experiments of validation/sharing, and prints each beside what an H100 measured.

A study fails if its median latencies or its throughputs are off by over 15% on average, its 99th percentiles by over
25%, or if it ranks two settings otherwise than a GPU that separates them by over 15%.
docs/evidence/accuracy.md gives the results.
"""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from study import ROOT, Keys, Warpline, heading, row, run_studies

SHARING = ROOT / "validation" / "sharing"
sys.path.append(str(SHARING))
from experiments import EXPERIMENTS, Experiment, Tenant  # noqa: E402

MEDIAN_BOUND = 0.15
TAIL_BOUND = 0.25
CLEAR_LEAD = 1.15


@dataclass(frozen=True)
class Figures:
    p50_ns: float
    p99_ns: float
    cv: float
    per_second: float


@dataclass(frozen=True)
class Outcome:
    experiment: Experiment
    place: int
    simulated: Figures
    measured: Figures

    @property
    def tenant(self) -> Tenant:
        return self.experiment.tenants[self.place]

    def is_judged_by(self, figure: str) -> bool:
        """A period sets the throughput. An endless neighbour's latency is only its throughput over again."""
        if figure == "per_second":
            return not self.tenant.period_us
        return not self.tenant.endless or len(self.experiment.tenants) == 1

    def error(self, figure: str) -> float:
        return float(getattr(self.simulated, figure) / getattr(self.measured, figure) - 1)


def is_exact(experiment: Experiment) -> bool:
    """Sampling only models kernels that overlap. But beside an endless tenant an exact run would take hours."""
    overlaps = len(experiment.tenants) > 1 and experiment.sharing in {"streams", "mps", "green"}
    return overlaps and not any(tenant.endless for tenant in experiment.tenants)


def repetitions(experiment: Experiment) -> int:
    return 10 if is_exact(experiment) else 100


def tenant_keys(experiment: Experiment, place: int) -> Keys:
    tenant = experiment.tenants[place]
    keys = {
        "name": f"{place}",
        "trace": str(SHARING / "traces" / f"{tenant.trace}.wlt"),
        "repeat": "forever" if tenant.endless and len(experiment.tenants) > 1 else repetitions(experiment),
        "jitter": True,
        "arrivals": tenant.lock_step and "lock-step",
        "period": tenant.period_us and f"{tenant.period_us} us",
        "start": tenant.period_us and f"{tenant.period_us} us",
        "pause": tenant.pause_us and f"{tenant.pause_us} us",
        "launch": tenant.by_graph and "graph",
        "sm_percent": tenant.sm_percent,
        "sms": tenant.sms,
        "queues": tenant.queues,
    }
    return {key: value for key, value in keys.items() if value}


def simulate(warpline: Warpline, experiment: Experiment) -> list[Figures]:
    tenants = [tenant_keys(experiment, place) for place in range(len(experiment.tenants))]
    result = warpline.scenario(tenants, *([] if is_exact(experiment) else ["--sample"]), sharing=experiment.sharing)
    figures = []
    for each in result["tenants"]:
        # An endless tenant may finish too few repetitions for a median, and any tenant too few for a p99.
        latency = each["latency_ns"]
        p50, p99 = latency["p50"] or latency["mean"], latency["p99"] or latency["max"]
        figures.append(Figures(p50, p99, each["latency_cv"], each["throughput_per_second"]))
    return figures


def outcomes_of(warpline: Warpline, experiment: Experiment) -> list[Outcome]:
    measured = json.loads((SHARING / "measured.json").read_text(encoding="utf-8"))["experiments"][experiment.name]
    ours = simulate(warpline, experiment)
    theirs = [Figures(each["p50_ns"], each["p99_ns"], each["cv"], each["per_second"]) for each in measured]
    # Nothing tells equal tenants apart, so they pair by their medians.
    if len(set(experiment.tenants)) == 1:
        ours, theirs = (sorted(figures, key=lambda each: each.p50_ns) for figures in (ours, theirs))
    return [Outcome(experiment, place, *pair) for place, pair in enumerate(zip(ours, theirs, strict=True))]


def print_outcome(outcome: Outcome) -> None:
    both = (outcome.simulated, outcome.measured)
    row(
        outcome.experiment.case,
        outcome.experiment.setting,
        outcome.tenant.trace,
        " / ".join(f"{each.p50_ns / 1e3:.0f}" for each in both),
        " / ".join(f"{each.p99_ns / 1e3:.0f}" for each in both),
        " / ".join(f"{each.per_second:.0f}" for each in both),
        " / ".join(f"{each.cv:.0%}" for each in both),
    )


def ranks_hold(outcomes: Iterable[Outcome]) -> bool:
    """Compares the median latency of each tenant of a case under each two settings."""
    pairs = [
        sorted(pair, key=lambda outcome: outcome.measured.p50_ns)
        for pair in combinations(outcomes, 2)
        if len({(outcome.experiment.case, outcome.place) for outcome in pair}) == 1
    ]
    clear = [(first, second) for first, second in pairs if second.measured.p50_ns > CLEAR_LEAD * first.measured.p50_ns]
    wrong = [(first, second) for first, second in clear if first.simulated.p50_ns >= second.simulated.p50_ns]
    print(f"Ranked as on the GPU: {len(clear) - len(wrong)} of {len(clear)} pairs that it separates.")
    for first, second in wrong:
        print(f"- {first.tenant.trace} is faster in '{first.experiment.name}' than under {second.experiment.setting}")
    return not wrong


def compare(name: str, warpline: Warpline) -> bool:
    heading("Case", "Setting", "Tenant", "p50, us", "p99, us", "Per second", "CV")
    outcomes = []
    for experiment in EXPERIMENTS:
        for outcome in outcomes_of(warpline, experiment) if experiment.study == name else []:
            print_outcome(outcome)
            outcomes.append(outcome)

    print()
    holds = True
    for figure, bound in [("p50_ns", MEDIAN_BOUND), ("per_second", MEDIAN_BOUND), ("p99_ns", TAIL_BOUND)]:
        errors = [each.error(figure) for each in outcomes if each.is_judged_by(figure)]
        if not errors:
            continue
        mean = fmean(map(abs, errors))
        print(f"Error of {figure}: {mean:.1%} on average over {len(errors)}, {max(errors, key=abs):+.0%} at worst.")
        holds = holds and mean <= bound
    return ranks_hold(outcomes) and holds


def study_of(name: str) -> Callable[[Warpline], bool]:
    def study(warpline: Warpline) -> bool:
        """Each cell is simulated / measured."""
        return compare(name, warpline)

    study.__name__ = name
    return study


if __name__ == "__main__":
    sys.exit(run_studies(__doc__, *map(study_of, dict.fromkeys(experiment.study for experiment in EXPERIMENTS))))
