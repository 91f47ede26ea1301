"""Reads the program's tables into frames. It computes no figure."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

SECONDS_IN_UNIT = {
    r"ms|msecs?|millis|мс": 0.001,
    r"s|secs?|seconds?|с|сек\w*": 1,
    r"m|mins?|minutes?|мин\w*": 60,
    r"h|hrs?|hours?|ч|час\w*": 3600,
    r"d|days?|д|дн\w*|день|сут\w*": 86400,
    r"w|wks?|weeks?": 604800,
}
TEXT_COLUMNS = ["cause", "stage", "findings", "overload_ended_by"]


def read(path: Path) -> pd.DataFrame:
    """Only an empty cell is missing, since `NA` or `null` may be a name."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    # The program puts a quote before text that a spreadsheet would take for a formula.
    return frame.replace(r"^'(?=\s*[-=+@])", "", regex=True)


def with_numbers(frame: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """Settings are saved as typed. Convert each of these columns, if it has one kind of value."""
    readers: list[Callable[[str], object]] = [int, float, seconds, share, flag]
    for key in keys:
        if pd.api.types.is_numeric_dtype(frame[key]):
            continue
        typed = frame[key].dropna().unique()
        for reader in readers:
            try:
                values = {it: None if it == "null" else reader(str(it)) for it in typed}
            except ValueError:
                continue
            frame[key] = frame[key].map(values)
            break
    return frame


def seconds(text: str) -> float:
    part = r"(\d*\.?\d+(?:e[-+]?\d+)?) *([^\W\d]+) *"
    if text != "0" and not re.fullmatch(f"(?:{part})+", text):
        raise ValueError(text)
    return round(sum(float(count) * unit(name) for count, name in re.findall(part, text)), 3)


def unit(name: str) -> float:
    for names, length in SECONDS_IN_UNIT.items():
        if re.fullmatch(names, name, re.IGNORECASE):
            return length
    raise ValueError(name)


def share(text: str) -> float:
    if not text.endswith("%"):
        raise ValueError(text)
    # Dividing by 100 would turn 99.9% into 0.9990000000000001.
    return float(text[:-1].strip() + "e-2")


def flag(text: str) -> bool:
    return bool(["false", "true"].index(text.lower()))
