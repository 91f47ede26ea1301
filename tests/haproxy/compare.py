"""Fails unless mendsim's application balancer ejects and readmits as quickly as HAProxy."""

import argparse
import asyncio
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from real import FAULTS, INTERVAL_S, SLOW_ANSWER_S, THRESHOLD, TIMEOUT_S, Trial, measure

# Half of the error that probing at fixed ticks would make, and over six standard errors.
TOLERANCE_S = 0.5

# A real application that stops hanging answers the probe that it holds. mendsim lets that probe
# fail, and so readmits later: by the chance of such a probe, times the wait for the next.
HELD_PROBE_S = TIMEOUT_S / (INTERVAL_S + TIMEOUT_S) * (TIMEOUT_S / 2 + INTERVAL_S)


def simulate(mendsim: str, fault: str, folder: Path) -> list[Trial]:
    latency = f", latency: {SLOW_ANSWER_S}s" if fault == "slow" else ""
    scenario = folder / "scenario.yaml"
    scenario.write_text(f"""
duration: 1d
group:
  size: 100
  max_unavailable: 1
  balancer:
    kind: application
    interval: {INTERVAL_S}s
    timeout: {TIMEOUT_S}s
    unhealthy_threshold: {THRESHOLD}
    healthy_threshold: {THRESHOLD}
events:
  - {{kind: {fault}{latency}, mtbf: 1h, lasts: {{uniform: {{min: 10s, max: 16s}}}}}}
""")
    command = [mendsim, "trace", str(scenario), "--run", "0", "--format", "csv"]
    trace = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    by_vm: dict[str, list[tuple[str, float]]] = defaultdict(list)
    trials = []
    for row in csv.DictReader(trace.splitlines()):
        if row["event"] in ("fault", "balancer"):
            by_vm[row["vm"]].append((row["value"], float(row["time_s"])))
            values, times = zip(*by_vm[row["vm"]][-4:], strict=True)
            if values == (fault, "UNHEALTHY", "cleared", "HEALTHY"):
                trials.append(Trial(times[1] - times[0], times[3] - times[2]))
    return trials


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mendsim")
    parser.add_argument("haproxy")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        simulated = {fault: simulate(arguments.mendsim, fault, Path(folder)) for fault in FAULTS}
        measured = asyncio.run(measure(arguments.haproxy, Path(folder)))

    agrees = True
    print("| Fault | Mean seconds to | Trials | HAProxy | mendsim | Agrees |")
    for stage in Trial._fields:
        for fault in FAULTS:
            real = fmean(getattr(trial, stage) for trial in measured[fault])
            ours = fmean(getattr(trial, stage) for trial in simulated[fault])
            known = HELD_PROBE_S if (fault, stage) == ("hang", "readmit") else 0
            is_near = abs(ours - known - real) <= TOLERANCE_S
            agrees &= is_near
            verdict = "NO" if not is_near else f"but for {known:.2f}" if known else "yes"
            trials = len(measured[fault])
            print(f"| {fault} | {stage} | {trials} | {real:.2f} | {ours:.2f} | {verdict} |")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
