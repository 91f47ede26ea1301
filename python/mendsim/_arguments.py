"""Writes Python's values as the command line and a scenario file take them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    """Each flag is joined to its value, so that no value can be taken for a flag."""
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            write = axis if name == "vary" else word
            yield from (f"{flag}={key}={write(item)}" for key, item in value.items())
        else:
            yield from (f"{flag}={word(item)}" for item in several(value))


def document(scenario: Mapping[str, Any]) -> str:
    """JSON is YAML too. It has a line for each key, so that an error can point at one."""
    return json.dumps(scenario, default=plain, ensure_ascii=False, indent=2)


def word(value: object) -> str:
    """Text stays as it is, as if it had been typed."""
    value = json.loads(json.dumps(value, default=plain))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def axis(values: object) -> str:
    """The values of one key of `--vary`."""
    if isinstance(values, str):
        return values
    if isinstance(values, range) and values and values.step == 1 and values.start >= 0:
        return f"{values[0]}..{values[-1]}"
    words = map(word, several(values))
    # Unquoted, text with a comma would be two values.
    return ",".join(
        it if re.fullmatch(r"[\w.%-]+|[\[{].*", it) else json.dumps(it, ensure_ascii=False)
        for it in words
    )


def several(value: object) -> Iterable[object]:
    return (
        value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    )


def plain(value: object) -> object:
    """What stands for a value that JSON does not have."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    if hasattr(value, "item"):  # A scalar of NumPy.
        return value.item()
    raise TypeError(f"a scenario cannot hold {value!r}, which is of type {type(value).__name__}")
