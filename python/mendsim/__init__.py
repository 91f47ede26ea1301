"""Simulates the auto-healing of a Yandex Cloud instance group.

Each function runs the `mendsim` command of the same name, and reads the files that it writes.
"""

from ._commands import compare, run, sweep, tune
from ._program import Error, InputError, InputWarning
from ._results import CompareResult, Result, RunResult, SweepResult, TuneResult

__all__ = [
    "CompareResult",
    "Error",
    "InputError",
    "InputWarning",
    "Result",
    "RunResult",
    "SweepResult",
    "TuneResult",
    "compare",
    "run",
    "sweep",
    "tune",
]
