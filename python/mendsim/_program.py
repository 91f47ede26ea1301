"""Finds and runs the `mendsim` program, and passes on what it says."""

import contextlib
import importlib.metadata
import logging
import os
import re
import subprocess
import warnings
from collections.abc import Sequence

BAD_INPUT, INTERRUPTED = 2, 130
SECONDS_TO_STOP = 2
# From `report`: `execute`, the package's two functions that lead to it, and then the user's line.
USERS_FRAME = 5


class Error(Exception):
    """The program failed, for example because it could not write its results."""


class InputError(Error, ValueError):
    """The scenario or an argument is wrong. The message is that of the command line."""


class InputWarning(UserWarning):
    """The program accepted the input, but something in it may be a mistake."""


def locate() -> str:
    """Prefer this package's own copy: a notebook's kernel often runs with another PATH."""
    if chosen := os.environ.get("MENDSIM"):
        return chosen
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("mendsim") or []:
            if file.name in ("mendsim", "mendsim.exe") and os.path.isfile(str(file.locate())):
                return str(file.locate())
    return "mendsim"


def execute(arguments: Sequence[str], standard_input: str) -> str:
    """Return what the program prints."""
    program, pipe = locate(), subprocess.PIPE
    try:
        process = subprocess.Popen(
            [program, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8"
        )
    except OSError as error:
        raise Error(f"cannot start {program}: {error.strerror}") from error
    with process:
        try:
            output, messages = process.communicate(standard_input)
        except BaseException:
            stop(process)
            raise
    report(process.returncode, messages)
    return output


def stop(process: "subprocess.Popen[str]") -> None:
    """Ask first, so that the program can save a sweep's runs and remove its drafts."""
    process.terminate()
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
    finally:
        process.kill()
        process.wait()


def report(status: int, messages: str) -> None:
    """Turn the program's warnings, notes and failure into Python's."""
    failure = f"mendsim ended with status {status}\n{messages}".rstrip()
    for message in re.split(r"(?m)^(?=warning: |note: |error: |working: |Wrote )", messages):
        kind, _, text = message.rstrip().partition(": ")
        if kind == "warning":
            warnings.warn(text, InputWarning, stacklevel=USERS_FRAME)
        elif kind == "note":
            logging.getLogger("mendsim").info(text)
        elif kind == "error":
            failure = text
    if status == INTERRUPTED:
        raise KeyboardInterrupt(failure)
    if status != 0:
        raise (InputError if status == BAD_INPUT else Error)(failure)
