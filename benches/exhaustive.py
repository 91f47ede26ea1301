"""Sets `tune` beside an exhaustive sweep of the same keys, on random small groups.

    python3 benches/exhaustive.py target/release/mendsim

It fails if the advice misses the SLO too often where some setting does not, or if it costs over 5%
more than the cheapest in more than one group in ten.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

GROUPS = 30
MAX_MISS = 0.05
ZONES = ["a", "b", "d"]


def random_scenario(rng: random.Random) -> dict[str, Any]:
    size = rng.randint(2, 5)
    events: list[dict[str, Any]] = [
        {"kind": "hang", "mtbf": f"{rng.choice([3, 10, 30])}d"},
        {"kind": "update", "every": f"{rng.choice([2, 3])}d"},
        {"kind": "hang", "mean_interval": f"{rng.choice([3, 10, 60])}d", "share": "50%"},
        {
            "kind": "zone_outage",
            "zone": "each",
            "mean_interval": f"{rng.choice([30, 100, 1000])}d",
            "lasts": "2h",
        },
    ]
    return {
        "duration": "7d",
        "group": {
            "size": size,
            "zones": ZONES[: rng.randint(1, min(size, 3))],
            "spare_zones": ZONES,
            "max_unavailable": 1,
            "max_expansion": rng.randint(0, 1),
            "healing": "restart-first",
            "health_check": {"interval": "4s", "timeout": "3s", "unhealthy_threshold": 3},
            "max_checking_health_duration": "20m",
        },
        "events": events,
        "slo": {
            "min_serving": rng.randint(max(1, size - 2), size),
            "target": rng.choice(["99.9%", "99.95%", "99.99%"]),
        },
    }


def answer(mendsim: str, folder: Path, *arguments: str) -> dict[str, Any]:
    command = [mendsim, *arguments, "--no-charts", "--format", "json"]
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    return dict(json.loads(printed))


def measure(mendsim: str, folder: Path, scenario: dict[str, Any]) -> tuple[bool, float | None]:
    """Whether the advice keeps the SLO, and its cost over that of the cheapest setting that does."""
    (folder / "s.json").write_text(json.dumps(scenario))
    answer(mendsim, folder, "tune", "s.json", "--out", "tuned")
    advice = answer(mendsim, folder, "run", "tuned/recommended.yaml", "--seed=77", "--runs=2000")
    keeps = advice["missed_slo"]["interval"]["low"] <= MAX_MISS
    size, zones = scenario["group"]["size"], len(scenario["group"]["zones"])
    lists = ",".join(f"[{', '.join(ZONES[:count])}]" for count in range(zones, 4))
    # The smallest size that will do is the cheapest.
    for vms in range(size, 3 * size + 3):
        spare = vms - scenario["slo"]["min_serving"]
        sweep = answer(
            mendsim,
            folder,
            *["sweep", "s.json", "--seed=9", "--runs=1000", f"--set=size={vms}"],
            f"--vary=zones={lists}",
            f"--vary=max_unavailable=0..{spare}",
            f"--vary=max_expansion={','.join(map(str, sorted({0, 1, 2, vms})))}",
        )
        costs = [
            setting["metrics"]["vm_hours"]["mean"]
            for setting in sweep["combinations"]
            if setting["missed_slo"]["interval"]["high"] <= MAX_MISS
        ]
        if costs:
            return keeps, advice["metrics"]["vm_hours"]["mean"] / min(costs)
    return keeps, None


def main() -> None:
    mendsim, rng = str(Path(sys.argv[1]).resolve()), random.Random(1)
    ratios: list[float] = []
    failures = 0
    for number in range(GROUPS):
        with tempfile.TemporaryDirectory() as folder:
            keeps, ratio = measure(mendsim, Path(folder), random_scenario(rng))
        print(number, "keeps" if keeps else "misses", "-" if ratio is None else f"{ratio:.3f}")
        if ratio is not None:
            ratios.append(ratio)
            failures += not keeps
    dear = sum(ratio > 1.05 for ratio in ratios)
    print(f"Of {len(ratios)} groups that can keep the SLO, {failures} miss it and {dear} cost more")
    sys.exit(failures > 0 or dear > len(ratios) / 10)


if __name__ == "__main__":
    main()
