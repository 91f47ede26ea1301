#!/usr/bin/env python3
"""Spread `mendsim sweep` over a Dask cluster, and merge the shards that come back.

Any argument not listed here goes to `mendsim sweep`: the scenario, --vary, --runs and so on.
The workers need the same release of mendsim, and no shared disk.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, as_completed

BAD_INPUT, CANNOT_WRITE, INTERRUPTED = 2, 4, 130


class SweepError(Exception):
    """Takes an exit status and a message."""


@dataclass(frozen=True)
class Sweep:
    """All that a worker needs to run any shard."""

    program: str
    arguments: list[str]
    directory: Path
    files: dict[Path, bytes]
    terraform_variables: dict[str, str]
    shards: int


def mendsim(command: list[str], cwd: Path, variables: dict[str, str]) -> tuple[str, str]:
    """Return standard output and error. Only the driver's TF_VAR_ variables count."""
    environment = {key: value for key, value in os.environ.items() if not is_terraform(key)}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode != 0:
        raise SweepError(done.returncode, done.stderr.rstrip())
    return done.stdout, done.stderr


def is_terraform(variable: str) -> bool:
    return variable.startswith("TF_VAR_")


def run_shard(sweep: Sweep, index: int) -> tuple[int, dict[str, bytes]]:
    """On a worker: lay the files out as they are on the driver's machine, and run one shard."""
    with tempfile.TemporaryDirectory(prefix="mendsim-") as scratch:
        root, out = Path(scratch, "root"), Path(scratch, "out")
        directory = below(root, sweep.directory)
        directory.mkdir(parents=True)
        for path, contents in sweep.files.items():
            copy = below(root, sweep.directory / path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
        arguments = [moved(argument, root, sweep) for argument in sweep.arguments]
        shard = ["--shard", f"{index}/{sweep.shards}", "--out", str(out)]
        mendsim([sweep.program, "sweep", *arguments, *shard], directory, sweep.terraform_variables)
        return index, {name: (out / name).read_bytes() for name in ("runs.csv", "shard.json")}


def below(root: Path, path: Path) -> Path:
    return root / os.path.relpath(path, path.anchor)


def moved(argument: str, root: Path, sweep: Sweep) -> str:
    """Point an absolute path, alone or after `=`, at the worker's copy."""
    value = argument if os.path.isabs(argument) else argument.rpartition("=")[2]
    path = Path(value)
    if path.is_absolute() and any(file.is_relative_to(path) for file in sweep.files):
        return f"{argument.removesuffix(value)}{below(root, path)}"
    return argument


def save(folder: Path, files: dict[str, bytes], expected: dict[str, Any]) -> None:
    """Keep a shard, whole or not at all."""
    shard = json.loads(files["shard.json"])
    if shard["hash"] != expected["hash"]:
        raise SweepError(
            BAD_INPUT, "error: a worker has another release of mendsim, or other files"
        )
    # The report's command lines should have the user's paths, not those of a worker's copies.
    shard["plan"] = expected["plan"]
    draft = folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    (draft / "runs.csv").write_bytes(files["runs.csv"])
    (draft / "shard.json").write_text(json.dumps(shard), encoding="utf-8")
    draft.rename(folder)


def gather(scheduler: str, sweep: Sweep, folders: list[Path], expected: dict[str, Any]) -> None:
    """Run the shards that are not yet in their folders. Dask reruns those of a lost worker."""
    missing = [index for index, folder in enumerate(folders) if not folder.exists()]
    with Client(scheduler) as client:
        arrivals = as_completed(client.map(partial(run_shard, sweep), missing, pure=False))
        for done, future in enumerate(arrivals, start=len(folders) - len(missing) + 1):
            index, files = future.result()
            future.release()
            save(folders[index], files, expected)
            print(f"{done} of {len(folders)} shards are back", file=sys.stderr)


def distribute(options: argparse.Namespace, arguments: list[str]) -> int:
    variables = {key: value for key, value in os.environ.items() if is_terraform(key)}
    program = os.path.abspath(options.mendsim) if os.sep in options.mendsim else options.mendsim
    dry_run = [program, "sweep", *arguments, "--dry-run", "--format", "json"]
    description, warnings = mendsim(dry_run, Path.cwd(), variables)
    sys.stderr.write(warnings)
    expected = json.loads(description)
    files = {Path(name): Path(name).read_bytes() for name in expected["files"]}
    arguments = [*arguments, "--threads", str(options.threads)]
    sweep = Sweep(program, arguments, Path.cwd(), files, variables, options.shards)

    parts = options.out / f".shards-{expected['hash'][:16]}-{options.shards}"
    parts.mkdir(parents=True, exist_ok=True)
    folders = [parts / str(index) for index in range(options.shards)]
    gather(options.scheduler, sweep, folders, expected)

    merge = [program, "merge", *folders, "--out", options.out, "--format", options.format]
    status = subprocess.run([*merge, *options.charts], check=False).returncode
    if status == 0:
        shutil.rmtree(parts)
    return status


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--scheduler", required=True, help="its address, as in tcp://127.0.0.1:8786")
    add("--out", required=True, type=Path, help="where to write the results")
    add("--shards", type=positive, default=64, help="how many parts (default: %(default)s)")
    add("--threads", type=positive, default=1, help="for each shard (default: %(default)s)")
    add("--mendsim", default="mendsim", help="the program, here and on the workers")
    add("--format", choices=["text", "json"], default="text", help="what to print")
    for flag in ("--no-charts", "--png"):
        add(flag, dest="charts", action="store_const", const=[flag], default=[], help="as in sweep")
    return parser.parse_known_args()


def main() -> int:
    try:
        return distribute(*parse_arguments())
    except SweepError as error:
        status, message = error.args
    except (OSError, KilledWorker) as error:
        status, message = CANNOT_WRITE, f"error: {error}"
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "error: interrupted; the same command carries on"
    print(message, file=sys.stderr)
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
