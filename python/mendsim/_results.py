"""What each command returns. A result is read whole, so later work on its folder cannot alter it."""

import html
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from . import _tables

CAUSE_COLUMNS = ["cause", "stage", "downtime_s", "lost_requests", "late_requests"]
SIDES = {"baseline": "before", "changed": "after"}
# One setting's part of summary.json, after the columns that tell it from the others.
Side = tuple[dict[str, Any], dict[str, Any]]


class Result:
    """Printed, it is the command's text. In a notebook it shows the command's page."""

    summary: dict[str, Any]
    """The contents of summary.json."""
    html: str
    """The contents of report.html."""
    settings: pd.DataFrame
    """A row for each setting, with its means."""
    causes: pd.DataFrame
    """The mean downtime and lost requests per run, by cause and stage."""

    def __init__(self, folder: Path, text: str) -> None:
        self.summary = json.loads((folder / "summary.json").read_bytes())
        self.html = (folder / "report.html").read_text(encoding="utf-8")
        self._text = text

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script away from the notebook's.
        return (
            '<div style="height: 720px; resize: vertical; overflow: hidden">'
            f'<iframe title="{html.escape(self.summary["name"])}" sandbox="allow-scripts" '
            'style="width: 100%; height: 100%; border: 0; background: white" '
            f'srcdoc="{html.escape(self.html)}"></iframe></div>'
        )


class RunResult(Result):
    """Many runs of one setting."""

    runs: pd.DataFrame
    """runs.csv: a row for each run."""
    outages: pd.DataFrame | None
    """outages.csv, if it was asked for: a row for each period of downtime."""

    def __init__(self, folder: Path, text: str, outages: bool) -> None:
        super().__init__(folder, text)
        self.runs = _tables.read(folder / "runs.csv")
        self.causes = _tables.read(folder / "causes.csv")
        self.outages = _tables.read(folder / "outages.csv") if outages else None
        keys = ["size", "max_unavailable", "max_expansion", "max_creating", "max_deleting"]
        self.settings = means([({key: self.summary[key] for key in keys}, self.summary)])


class SweepResult(Result):
    """Every combination of some settings. Each table has a column for each varied key."""

    runs: pd.DataFrame
    """runs.csv: a row for each run of each setting."""

    def __init__(self, folder: Path, text: str) -> None:
        super().__init__(folder, text)
        keys = [axis["key"] for axis in self.summary["axes"]]
        self.runs = _tables.with_numbers(_tables.read(folder / "runs.csv"), keys)
        self.settings = _tables.with_numbers(_tables.read(folder / "sweep.csv"), keys)
        labels = self.settings[keys].to_dict("index").values()
        sides = zip(labels, self.summary["combinations"], strict=True)
        self.causes = causes(keys, (({key: it[key] for key in keys}, side) for it, side in sides))


class CompareResult(Result):
    """A change beside its baseline. The column `side` is `baseline` or `changed`."""

    def __init__(self, folder: Path, text: str) -> None:
        super().__init__(folder, text)
        self.causes = causes(["side"], (({"side": it}, self.summary[it]) for it in SIDES))
        changes = self.summary["changes"]
        sides = [
            ({"side": side} | {it["key"]: it[moment] for it in changes}, self.summary[side])
            for side, moment in SIDES.items()
        ]
        self.settings = _tables.with_numbers(means(sides), (it["key"] for it in changes))


class TuneResult(Result):
    """A search for the cheapest setting. In `causes`, `side` is `current` or `recommended`."""

    recommended: dict[str, Any]
    """The recommendation, which the other functions take as `set`."""
    patch: str | None
    """change.patch, if the group has a real definition and something in it should change."""

    def __init__(self, folder: Path, text: str) -> None:
        super().__init__(folder, text)
        self.recommended = self.summary["recommended"]
        has_patch = self.summary["handover"]["has_patch"]
        # As bytes, because a patch must keep the line endings of the file that it changes.
        self.patch = (folder / "change.patch").read_bytes().decode() if has_patch else None
        settings = _tables.read(folder / "settings.csv")
        self.settings = _tables.with_numbers(settings, settings.loc[:, :"stage"].columns)
        finalists = self.summary["finalists"]
        current = next((it for it in finalists if it["current"]), finalists[0])
        sides = [({"side": "current"}, current), ({"side": "recommended"}, finalists[0])]
        self.causes = causes(["side"], sides)


def means(sides: Iterable[Side]) -> pd.DataFrame:
    return pd.DataFrame(
        labels
        | {"runs": side["runs"], "missed_slo": side["missed_slo"]["share"]}
        | {name: estimate["mean"] for name, estimate in side["metrics"].items() if estimate}
        for labels, side in sides
    )


def causes(labels: list[str], sides: Iterable[Side]) -> pd.DataFrame:
    rows = [label | cause for label, side in sides for cause in side["causes"]]
    return pd.DataFrame(rows, columns=labels + CAUSE_COLUMNS)
