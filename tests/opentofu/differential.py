"""Fails unless mendsim gives OpenTofu's value of each expression, or refuses it."""

import argparse
import base64
import json
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from expressions import generate

FIXTURES = Path(__file__).parent.parent / "fixtures" / "terraform"
# Of the expressions that have a value. Refusing them all would prove nothing.
LEAST_AGREED = 0.85
ERROR = "an error"

# mendsim prints the name of a group, so that is where the expression goes.
GROUP = """resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = 1 }
  }
  deploy_policy { max_unavailable = 1 }
  allocation_policy { zones = ["a"] }
  name = %s
}
"""
LONGEST_NAME = 900
UNNAMED = "yandex_compute_instance_group.web"


def caught(expression: str) -> str:
    return f'try(jsonencode([{expression}]), "{ERROR}")'


def ask_tofu(tofu: str, folder: Path, expressions: list[str]) -> list[str | None]:
    """Each value as JSON, or ERROR, or None where OpenTofu calls it unknown."""
    items = "".join(f"base64encode({caught(each)}),\n" for each in expressions)
    (folder / "main.tf").write_text(f"locals {{\nall = [\n{items}]\n}}\n", encoding="utf-8")
    done = subprocess.run(
        [tofu, "console", "-no-color"],
        cwd=folder,
        input=b"local.all",
        capture_output=True,
        check=False,
    )
    lines = [line.strip(' ,"') for line in done.stdout.decode().splitlines() if line[:2] == "  "]
    if done.returncode != 0 or len(lines) != len(expressions):
        sys.exit(f"OpenTofu gave {len(lines)} values:\n{done.stderr.decode()}")
    return [None if "(" in line else base64.b64decode(line).decode() for line in lines]


def ask_mendsim(mendsim: str, folder: Path, name: str) -> str | None:
    """None if it is refused."""
    (folder / "main.tf").write_text(GROUP % name, encoding="utf-8")
    done = subprocess.run(
        [mendsim, "import", ".", "--format", "json"], cwd=folder, capture_output=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"status {done.returncode} for {name}:\n{done.stderr.decode()}")
    value: str = json.loads(done.stdout)["name"]
    return None if value == UNNAMED else value


def is_same(ours: str, theirs: str) -> bool:
    if ERROR in (ours, theirs):
        return ours == theirs
    # As text, since Python takes True for 1. The last of 155 digits may be written either way.
    values = [json.loads(it, parse_float=lambda n: +Decimal(n)) for it in (ours, theirs)]
    return repr(values[0]) == repr(values[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mendsim")
    parser.add_argument("tofu")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=3000)
    args = parser.parse_args()
    rows = (FIXTURES / "expressions.tsv").read_text(encoding="utf-8").splitlines()[1:]
    expressions = [row.split("\t")[0] for row in rows] + generate(args.seed, args.count)
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "variables.tf").write_bytes((FIXTURES / "expressions-variables.tf").read_bytes())
        (folder / "a.json").write_text("[1]\n")
        (folder / "a.tftpl").write_text("a is ${a}\n")
        for each, theirs in zip(expressions, ask_tofu(args.tofu, folder, expressions), strict=True):
            if theirs is None or len(theirs) > LONGEST_NAME:
                continue
            ours = ask_mendsim(args.mendsim, folder, caught(each))
            if ours is not None and not is_same(ours, theirs):
                print(f"{each}\n  OpenTofu: {theirs}\n  mendsim:  {ours}")
                tally["differ"] += 1
            elif theirs == ERROR:
                tally["errors"] += 1
            else:
                tally["refused" if ours is None else "agreed"] += 1
    print(f"seed {args.seed}: {dict(tally)}")
    if tally["agreed"] < LEAST_AGREED * (tally["agreed"] + tally["refused"]) or not tally["agreed"]:
        sys.exit("too many expressions are refused")
    return 1 if tally["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
