"""The four commands. An argument has the name and the meaning of the command's flag."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from . import _arguments, _program
from ._results import CompareResult, Result, RunResult, SweepResult, TuneResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

FilePath = str | os.PathLike[str]
Scenario = FilePath | Mapping[str, Any]
Keys = Mapping[str, Any]
R = TypeVar("R", bound=Result)


class Options(TypedDict, total=False):
    """The rarer flags that every command has."""

    out: FilePath | None
    threads: int | None
    group: str | None
    var: Keys | None
    var_file: FilePath | Iterable[FilePath] | None
    encoding: str | None


def run(
    scenario: Scenario,
    *,
    runs: int | None = None,
    seed: int | None = None,
    set: Keys | None = None,
    outages: bool = False,
    **options: Unpack[Options],
) -> RunResult:
    """Run a scenario many times, and say how available the group is and why it is down.

    `scenario` is a dict, or the path of a scenario or of a group's real definition. `set` changes
    its keys, as in `{"health_check.interval": "5s"}`. `out` names a folder that keeps the files.
    """
    flags = {"runs": runs, "seed": seed, "set": set, "outages": outages}
    return call("run", [scenario], flags, options, partial(RunResult, outages=outages))


def sweep(
    scenario: Scenario,
    *,
    vary: Keys | None = None,
    runs: int | None = None,
    seed: int | None = None,
    set: Keys | None = None,
    resume: bool = False,
    **options: Unpack[Options],
) -> SweepResult:
    """Run every combination of some settings on the same faults, and rank them.

    `vary` gives the values of each key, as in `{"max_unavailable": range(4)}`. Without it, the
    scenario's `sweep` section does. `resume` finishes a sweep that was interrupted in `out`.
    """
    if resume and options.get("out") is None:
        raise _program.InputError("resume needs out, the folder that the sweep saves its runs in")
    flags = {"vary": vary, "runs": runs, "seed": seed, "set": set, "resume": resume}
    return call("sweep", [scenario], flags, options, SweepResult)


def compare(
    scenario: Scenario,
    changed: Scenario | None = None,
    *,
    with_: Keys | None = None,
    runs: int | None = None,
    seed: int | None = None,
    set: Keys | None = None,
    tolerance: str | timedelta | None = None,
    **options: Unpack[Options],
) -> CompareResult:
    """Say whether a change is better, worse or makes no difference, on the same faults.

    The change is a second scenario, or the keys in `with_`. `set` changes both sides.
    """
    flags = {"with_": with_, "runs": runs, "seed": seed, "set": set, "tolerance": tolerance}
    scenarios = [scenario] if changed is None else [scenario, changed]
    return call("compare", scenarios, flags, options, CompareResult)


def tune(
    scenario: Scenario,
    *,
    vary: Keys | None = None,
    runs: int | None = None,
    seed: int | None = None,
    set: Keys | None = None,
    max_miss: float | str | None = None,
    max_rollout: str | timedelta | None = None,
    targets: str | Iterable[float | str] | None = None,
    tolerance: str | timedelta | None = None,
    cheapest: bool = False,
    limits_only: bool = False,
    no_sensitivity: bool = False,
    **options: Unpack[Options],
) -> TuneResult:
    """Find what causes the downtime, and the cheapest safe change that keeps the SLO.

    `max_miss` is the highest chance of missing the SLO that is accepted, as in `0.05` or `"5%"`.
    `cheapest` also recommends a setting that keeps the SLO for less money.
    """
    flags = {
        "vary": vary,
        "runs": runs,
        "seed": seed,
        "set": set,
        "max_miss": max_miss,
        "max_rollout": max_rollout,
        "targets": targets,
        "tolerance": tolerance,
        "cheapest": cheapest,
        "limits_only": limits_only,
        "no_sensitivity": no_sensitivity,
    }
    return call("tune", [scenario], flags, options, TuneResult)


def call(
    command: str,
    scenarios: list[Scenario],
    flags: Keys,
    options: Options,
    read: Callable[[Path, str], R],
) -> R:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
    with contextlib.ExitStack() as scratch, inputs(scenarios) as (paths, standard_input):
        folder = options.get("out")
        if folder is None:
            folder = tempfile.mkdtemp(prefix="mendsim-")
            scratch.callback(shutil.rmtree, folder, ignore_errors=True)
        words = _arguments.flags({**flags, **options, "out": folder})
        text = _program.execute([command, *words, "--", *paths], standard_input)
        result = read(Path(folder), text)
        # The commands that `tune` prints name its files, so they last as long as the result.
        weakref.finalize(result, scratch.pop_all().close)
        return result


@contextlib.contextmanager
def inputs(scenarios: list[Scenario]) -> Iterator[tuple[list[str], str]]:
    """Yield their paths and the standard input. Paths in a dict start from the current folder."""
    paths, standard_input = [], ""
    with contextlib.ExitStack() as files:
        for scenario in scenarios:
            if not isinstance(scenario, Mapping):
                paths.append(os.fspath(scenario))
            elif not standard_input:
                paths.append("-")
                standard_input = _arguments.document(scenario)
            else:
                path = new_file()
                files.callback(path.unlink, missing_ok=True)
                path.write_text(_arguments.document(scenario), encoding="utf-8")
                paths.append(str(path))
        yield paths, standard_input


def new_file() -> Path:
    """The results call the changed side by this name, so it is not a random one."""
    for number in itertools.count(1):
        path = Path("changed.yaml" if number == 1 else f"changed-{number}.yaml")
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
