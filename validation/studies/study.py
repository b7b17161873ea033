"""What the studies share: their command line, their tables and their calls of Warpline."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]

Simulator = TypeVar("Simulator")


def json_of(*command: str | Path) -> dict[str, Any]:
    """Runs a command of Warpline, and ends the study with its message if it fails."""
    done = subprocess.run([*command, "--json", "-"], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.decode())
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def heading(*columns: str) -> None:
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds --warpline to the parser's own arguments, and gives it as a whole path."""
    parser.add_argument("--warpline", type=Path, default=ROOT / "build" / "release" / "warpline", help="the program")
    arguments = parser.parse_args()
    if not arguments.warpline.is_file():
        parser.error(f"{arguments.warpline} does not exist; build it, or name it with --warpline")
    arguments.warpline = arguments.warpline.resolve()
    return arguments


def run_studies(
    description: str | None,
    studies: Mapping[str, Callable[[Simulator], bool]],
    simulator: Callable[[Path], Simulator],
) -> int:
    """Runs those that the command line names. Returns the exit code."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("study", choices=[*studies, "all"])
    arguments = parse_arguments(parser)
    missed = False
    for name, study in studies.items():
        if arguments.study in {name, "all"}:
            print(f"{name}: {study.__doc__}\n")
            holds = study(simulator(arguments.warpline))
            print("" if holds else "\nThe bound was missed.\n")
            missed = missed or not holds
    return int(missed)
