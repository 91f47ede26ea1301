#!/usr/bin/env python3
"""Prints the tables of docs/performance.md on load and on `tune`. Times are CPU times.

Usage: benches/load/measure.py target/release/mendsim [load] [tune]
"""

import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
NO_BURSTS = "--set events.2=null"
LIGHT = f"{NO_BURSTS} --set load.demand=300"
QUEUES = "--set load.overload_latency=null --set load.client_timeout=2s --set load.retries=2"
EXAMPLE = "../../examples/terraform"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost(arguments: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        command = [str(Path(sys.argv[1]).resolve()), *shlex.split(arguments), f"--out={folder}"]
        child = subprocess.Popen(command, cwd=HERE, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"{shlex.join(command)}\n{errors.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def best_seconds(commands: list[str]) -> list[float]:
    """The commands take turns, so that a busy spell of the machine slows them all."""
    turns = [[cost(command).seconds for command in commands] for _ in range(3)]
    return [min(times) for times in zip(*turns, strict=True)]


def ratio(first: tuple[str, int], second: tuple[str, int]) -> float:
    """Of the time of one run, without the time that it takes to start and to read the files."""
    commands = [
        f"run {case} --threads 1 --no-charts {flags}"
        for case, runs in (first, second)
        for flags in (f"--runs {runs}", "--runs 1 --set duration=1s")
    ]
    above, its_start, below, other_start = best_seconds(commands)
    return (above - its_start) / first[1] / ((below - other_start) / second[1])


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(first: str, *others: str) -> None:
    print()
    row(first, *others)
    print("|---" + "|---:" * len(others) + "|")


def sized(vms: int) -> str:
    return f"const-10.yaml {NO_BURSTS} --set size={vms} --set load.demand={30 * vms}"


def load() -> None:
    heading("The time of a run", "Ratio")
    constant, series = f"const-10.yaml {LIGHT}", f"csv-10.yaml {LIGHT}"
    for name, first, second in [
        ("100 VMs, against 10", (sized(100), 2_000), (sized(10), 10_000)),
        ("1,000 VMs, against 100", (sized(1000), 100), (sized(100), 2_000)),
        ("Per-minute demand with no overload, against constant", (series, 9000), (constant, 9000)),
        ("Queues with no overload, against none", (f"{series} {QUEUES}", 9000), (series, 9000)),
        ("A daily overload, against none", ("csv-hot-10.yaml", 1), (series, 9000)),
    ]:
        row(name, f"{ratio(first, second):,.1f}")


def tune() -> None:
    heading("`tune` of", "Seconds", "Against one `run` of the example")
    for name, case in [
        ("The example", EXAMPLE),
        ("`hot.yaml`", "../../tests/cases/tune/hot.yaml"),
        ("`never-boots.json`", "../../tests/cases/tune/never-boots.json"),
    ]:
        (plain,), tuned = best_seconds([f"run {EXAMPLE}"]), cost(f"tune {case}").seconds
        row(name, f"{tuned:.1f}", f"{tuned / plain:.0f}")
    heading("Runs of each setting", "`tune`, MB", "A `sweep` of three settings, MB")
    short = f"{EXAMPLE} --set duration=8d --no-charts"
    for runs in (2_000, 100_000):
        commands = (f"tune {short}", f"sweep {short} --vary size=9,11,12")
        row(f"{runs:,}", *(f"{cost(f'{it} --runs {runs}').megabytes:.0f}" for it in commands))


def main() -> None:
    for table in (load, tune):
        if table.__name__ in sys.argv[2:] or not sys.argv[2:]:
            table()


if __name__ == "__main__":
    main()
