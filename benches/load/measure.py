#!/usr/bin/env python3
"""Measures runs beside the release fbb3760, and prints the tables of docs/performance.md.

Usage: benches/load/measure.py [BASELINE CURRENT]

Without the two programs it builds both. Times are CPU times on one thread.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BASELINE = "fbb3760"
HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NO_BURSTS = "--set events.2=null"
LIGHT = f"{NO_BURSTS} --set load.demand=300"
QUEUES = "--set load.client_timeout=2s --set load.retries=2"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Trial:
    program: Path
    case: str
    runs: int


def build() -> tuple[Path, Path]:
    source = ROOT / "target" / BASELINE
    source.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", BASELINE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    for folder in (source, ROOT):
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=folder, check=True)
    return source / "target/release/mendsim", ROOT / "target/release/mendsim"


def cost(program: Path, arguments: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        flags = ["--threads", "1", "--no-charts", "--out", f"{folder}/out"]
        command = [str(program), *shlex.split(arguments), *flags]
        child = subprocess.Popen(command, cwd=HERE, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"{shlex.join(command)}\n{errors.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def per_run(trials: list[Trial], tries: int = 5) -> list[float]:
    """In milliseconds, without the time that it takes to start and to read the files.

    The trials take turns, so that a busy spell of the machine slows them all.
    """

    def seconds(trial: Trial, flags: str) -> float:
        return cost(trial.program, f"run {trial.case} {flags}").seconds

    turns = [[seconds(it, f"--runs {it.runs}") for it in trials] for _ in range(tries)]
    starts = [min(seconds(it, "--runs 1 --set duration=1s") for _ in range(3)) for it in trials]
    return [
        1000 * (min(times) - start) / trial.runs
        for trial, times, start in zip(trials, zip(*turns, strict=True), starts, strict=True)
    ]


def ratio(first: Trial, second: Trial) -> float:
    above, below = per_run([first, second])
    return above / below


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(first: str, *others: str) -> None:
    print()
    row(first, *others)
    print("|---" + "|---:" * len(others) + "|")


def scenarios(baseline: Path, current: Path) -> None:
    heading("Scenario", f"{BASELINE}, ms a run", "Now", "Times as fast")
    for name, runs, tries in [
        ("../peers/reference", 2000, 10),
        ("const-10", 2000, 5),
        ("csv-10", 200, 2),
        ("csv-100", 20, 2),
        ("csv-hot-10", 2, 3),
        ("csv-hot-100", 1, 2),
        ("auto-const-100", 10, 3),
        ("auto-hourly-10", 200, 5),
        ("flaky1-10", 20, 3),
    ]:
        trials = [Trial(it, f"{name}.yaml", runs) for it in (baseline, current)]
        before, now = per_run(trials, tries)
        row(f"`{Path(name).name}`", f"{before:.5g}", f"{now:.5g}", f"{before / now:.2f}")


def sized(vms: int) -> str:
    return f"const-10.yaml {NO_BURSTS} --set size={vms} --set load.demand={30 * vms}"


def shapes(baseline: Path, current: Path) -> None:
    heading("Cost of", BASELINE, "Now")
    constant, series = f"const-10.yaml {LIGHT}", f"csv-10.yaml {LIGHT}"
    for name, larger, smaller, runs in [
        ("100 VMs, against 10", sized(100), sized(10), 500),
        ("1,000 VMs, against 100", sized(1000), sized(100), 20),
        ("Per-minute demand that crosses no level, against constant", series, constant, 50),
        ("`csv-10`, against `const-10`", "csv-10.yaml", "const-10.yaml", 100),
    ]:
        before = ratio(Trial(baseline, larger, runs), Trial(baseline, smaller, 20 * runs))
        now = ratio(Trial(current, larger, 40 * runs), Trial(current, smaller, 100 * runs))
        row(name, f"{before:.1f}", f"{now:.1f}")
    for name, case, runs in [("10 VMs", series, 10_000), ("1,000 VMs", sized(1000), 200)]:
        now = ratio(Trial(current, f"{case} {QUEUES}", runs), Trial(current, case, runs))
        row(f"Queues with no overload, against none: {name}", "", f"{now:.2f}")


def memory(baseline: Path, current: Path) -> None:
    heading("Sweep", f"{BASELINE}, MB", "Now")
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as faults:
        faults.write("time,vm,kind\n")
        faults.writelines(f"{25 * index}s,{index % 10},hang\n" for index in range(100_000))
        faults.flush()
        replay = f"--set load=null --set 'events=[{{kind: replay, file: {faults.name}}}]' --runs 1"
        for name, arguments in [
            (
                "A dry run of 1,000 combinations on `csv-10`",
                "csv-10.yaml --vary max_unavailable=1..10 --vary max_expansion=0..99 --dry-run",
            ),
            (
                "20 combinations on a replay of 100,000 rows",
                f"const-10.yaml {replay} --vary max_unavailable=1..4 --vary max_expansion=0..4",
            ),
        ]:
            costs = (cost(it, f"sweep {arguments}") for it in (baseline, current))
            row(name, *(f"{it.megabytes:.0f}" for it in costs))


def tuning(baseline: Path, current: Path) -> None:
    heading("`tune` of the limits alone", f"{BASELINE}, s", "Now", "Times as fast")
    for name in ("csv-10", "auto-hourly-10"):
        # These are too long to take turns, so they run side by side.
        with ThreadPoolExecutor() as threads:
            slow = threads.submit(cost, baseline, f"tune {name}.yaml")
            times: list[float] = []
            while not times or not slow.done():
                times.append(cost(current, f"tune {name}.yaml --limits-only").seconds)
        before, now = slow.result().seconds, statistics.mean(times)
        row(f"`{name}`", f"{before:.0f}", f"{now:.1f}", f"{before / now:.1f}")


def main() -> None:
    baseline, current = [Path(it).resolve() for it in sys.argv[1:]] or build()
    for table in (scenarios, shapes, memory, tuning):
        table(baseline, current)


if __name__ == "__main__":
    main()
