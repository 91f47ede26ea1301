"""The package as a user calls it. MENDSIM names the program, unless the wheel is installed."""

import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import mendsim
from mendsim._program import locate

TERRAFORM = Path(__file__).parents[2] / "examples" / "terraform"
SHOP: dict[str, Any] = {
    "name": "магазин 🛒",
    "duration": "2d",
    "runs": 60,
    "group": {"size": 6, "max_unavailable": 1, "health_check": {}},
    "events": [{"name": "bursts", "kind": "hang", "mean_interval": "1d", "share": "70%"}],
    "slo": {"min_serving": 4, "target": "99.7%"},
}


@pytest.fixture(autouse=True)
def folders(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Each test has a current folder with shop.yaml in it, and a temporary folder."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    Path("shop.yaml").write_text(json.dumps(SHOP, ensure_ascii=False), encoding="utf-8")


def typed(command: str) -> subprocess.CompletedProcess[str]:
    words = [locate(), *command.split()]
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=False)


def left_behind() -> list[str]:
    return [name for name in os.listdir() + os.listdir("../temporary") if name != "shop.yaml"]


def test_a_run_gives_what_the_command_gives() -> None:
    result = mendsim.run(Path("shop.yaml"), runs=40, seed=7, set={"size": 7}, outages=True)
    printed = typed("run shop.yaml --runs 40 --seed 7 --set size=7 --out typed").stdout
    assert f"{result}\n" == printed
    assert result.summary == json.loads(Path("typed/summary.json").read_bytes())
    assert result.html == Path("typed/report.html").read_text(encoding="utf-8")

    downtime = result.summary["metrics"]["downtime_s"]["mean"]
    assert downtime > 0
    assert list(result.runs["run"]) == list(range(40))
    assert result.runs["downtime_s"].mean() == pytest.approx(downtime)
    assert result.causes["downtime_s"].sum() == pytest.approx(downtime)
    assert result.settings[["size", "downtime_s"]].to_numpy().tolist() == [[7, downtime]]
    assert result.outages is not None
    assert result.outages["length_s"].sum() / 40 == pytest.approx(downtime)


def test_a_dict_gives_what_its_file_gives() -> None:
    of_dict, of_file = mendsim.run(SHOP), mendsim.run("shop.yaml")
    pd.testing.assert_frame_equal(of_dict.runs, of_file.runs)
    assert of_dict.summary["name"] == SHOP["name"]


def test_values_of_python_and_numpy_are_understood() -> None:
    group = SHOP["group"] | {"size": np.int64(6), "zones": ("ru-central1-a",)}
    changes = {"health_check": {"interval": pd.Timedelta(seconds=90)}, "max_expansion": 2.0}
    result = mendsim.run(SHOP | {"group": group, "duration": timedelta(days=2)}, set=changes)
    same = mendsim.run("shop.yaml", set={"health_check.interval": "90s", "max_expansion": "2"})
    pd.testing.assert_frame_equal(result.runs, same.runs)
    assert not result.runs.equals(mendsim.run(SHOP).runs)


def test_a_sweeps_tables_share_their_keys() -> None:
    result = mendsim.sweep(SHOP, vary={"max_unavailable": range(1, 3), "max_expansion": "0,2"})
    keys = ["max_unavailable", "max_expansion"]
    means = result.settings.set_index(keys)["downtime_s"]
    assert list(means.index) == [(1, 0), (1, 2), (2, 0), (2, 2)]
    assert means.nunique() == 4
    pd.testing.assert_series_equal(result.runs.groupby(keys)["downtime_s"].mean(), means)
    pd.testing.assert_series_equal(result.causes.groupby(keys)["downtime_s"].sum(), means)


def test_durations_become_the_seconds_that_the_program_read() -> None:
    lengths = ["1500ms", "90s", "2m", "1.5h", "1h 40m", "2 days", "1w", "3 Hours", "5 мин", "1сут"]
    result = mendsim.sweep(SHOP, runs=2, vary={"duration": [*lengths, timedelta(minutes=7)]})
    read = [combination["duration_s"] for combination in result.summary["combinations"]]
    assert len(read) == 11
    assert list(result.settings["duration"]) == read
    assert list(result.runs["duration"].unique()) == read
    assert pd.api.types.is_float_dtype(result.causes["duration"])


@pytest.mark.parametrize(
    ("key", "values", "column"),
    [
        ("startup_duration", [0, "1m"], [0, 60]),
        ("slo.target", ["99.9%", "99%"], [0.999, 0.99]),
        ("preemptible", [False, True], [False, True]),
        ("slo.min_serving", [2, "50%"], ["2", "50%"]),
        ("zones", [["a"], ["a", "b"]], ["[a]", "[a, b]"]),
        ("timings.boot", ["1m", {"samples": ["5s"]}], ["1m", "{samples: [5s]}"]),
    ],
)
def test_a_column_is_converted_only_if_it_has_one_kind_of_value(
    key: str, values: list[object], column: list[object]
) -> None:
    assert list(mendsim.sweep(SHOP, runs=2, vary={key: values}).settings[key]) == column


@pytest.mark.parametrize("name", ["NA", "007", "5m", "=1+1", 'a, "b"'])
def test_the_name_of_a_cause_stays_text(name: str) -> None:
    scenario = SHOP | {"events": [SHOP["events"][0] | {"name": name}]}
    assert set(mendsim.run(scenario).causes["cause"]) == {name}


def test_a_table_with_no_rows_keeps_its_columns() -> None:
    calm: dict[str, Any] = SHOP | {"events": []}
    for result in (mendsim.run(calm), mendsim.sweep(calm, vary={"size": [6, 7]})):
        assert result.causes.empty
        assert result.causes["downtime_s"].sum() == 0


def test_compare_takes_keys_or_a_second_scenario() -> None:
    changes = {"max_unavailable": 3, "health_check.interval": "1m"}
    result = mendsim.compare(SHOP, with_=changes, set={"health_check.interval": "5s"})
    settings = result.settings.set_index("side")
    assert settings[list(changes)].to_numpy().tolist() == [[1, 5], [3, 60]]
    difference = settings["downtime_s"]["changed"] - settings["downtime_s"]["baseline"]
    assert result.summary["difference"]["downtime_s"]["mean"] == pytest.approx(difference)
    causes = result.causes.groupby("side")["downtime_s"].sum()
    pd.testing.assert_series_equal(causes, settings["downtime_s"])

    faster = SHOP | {"group": SHOP["group"] | {"max_unavailable": 3}}
    assert mendsim.compare("shop.yaml", faster).summary["verdict"] == "better"


def test_paths_in_two_dicts_start_from_the_current_folder() -> None:
    Path("infra").symlink_to(TERRAFORM)
    Path("changed.yaml").write_text("mine")
    before, after = (SHOP | {"group": {"from": "infra", "max_unavailable": it}} for it in (1, 3))
    result = mendsim.compare(before, after)
    assert list(result.settings["max_unavailable"]) == [1, 3]
    assert sorted(os.listdir()) == ["changed.yaml", "infra", "shop.yaml"]
    assert Path("changed.yaml").read_text() == "mine"


def test_tune_gives_a_setting_to_run_and_a_patch() -> None:
    Path("infra").mkdir()
    for file in TERRAFORM.iterdir():
        Path("infra", file.name).write_bytes(file.read_bytes())
    scenario = SHOP | {"group": {"from": "infra"}, "slo": {"min_serving": 6, "target": "99.5%"}}
    result = mendsim.tune(scenario, max_miss=0.2, limits_only=True, no_sensitivity=True)
    assert result.summary["verdict"] == "change"
    assert result.patch is not None
    assert "+++ b/infra/" in result.patch
    downtime = result.causes.groupby("side")["downtime_s"].sum()
    assert downtime["recommended"] < downtime["current"]

    best = result.summary["finalists"][0]
    again = mendsim.run(scenario, set=result.recommended, runs=best["runs"], seed=best["seed"])
    assert again.runs["downtime_s"].mean() == pytest.approx(downtime["recommended"])


def test_tunes_settings_have_durations_as_numbers() -> None:
    vary = {"health_check.interval": ["5s", "1m"], "max_unavailable": [1, 3]}
    result = mendsim.tune(SHOP, vary=vary, limits_only=True, no_sensitivity=True, max_miss="30%")
    assert {5, 60} <= set(result.settings["health_check.interval"])
    assert result.patch is None


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("run missing.yaml", lambda: mendsim.run("missing.yaml")),
        ("run shop.yaml --set sise=3", lambda: mendsim.run("shop.yaml", set={"sise": 3})),
        ("run shop.yaml --runs -1", lambda: mendsim.run("shop.yaml", runs=-1)),
        ("run shop.yaml --runs 0", lambda: mendsim.run("shop.yaml", runs=0)),
        ("run -- --help", lambda: mendsim.run("--help")),
        ("sweep shop.yaml", lambda: mendsim.sweep("shop.yaml")),
        ("sweep shop.yaml --vary size=", lambda: mendsim.sweep("shop.yaml", vary={"size": []})),
        ("tune shop.yaml --max-miss 7", lambda: mendsim.tune("shop.yaml", max_miss=7)),
    ],
)
def test_bad_input_raises_the_commands_message(command: str, call: Callable[[], object]) -> None:
    with pytest.raises(mendsim.InputError) as raised:
        call()
    assert f"error: {raised.value}\n" == typed(command).stderr
    assert left_behind() == []


def test_a_mistake_in_a_dict_is_pointed_at() -> None:
    with pytest.raises(ValueError, match=r'(?s)Did you mean `size`.*"sise": 3'):
        mendsim.run({"group": {"sise": 3}})
    with pytest.raises(TypeError, match="cannot hold"):
        mendsim.run(SHOP, set={"size": object()})
    with pytest.raises(TypeError, match="rnus"):
        mendsim.run(SHOP, rnus=3)  # type: ignore[call-arg]
    with pytest.raises(mendsim.InputError, match="resume needs out"):
        mendsim.sweep(SHOP, resume=True)


def test_other_failures_are_not_bad_input(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(mendsim.Error, match="shop.yaml") as raised:
        mendsim.run(SHOP, out="shop.yaml/results")
    assert not isinstance(raised.value, mendsim.InputError)
    monkeypatch.setenv("MENDSIM", "./missing")
    with pytest.raises(mendsim.Error, match="cannot start ./missing"):
        mendsim.run(SHOP)


def test_a_warning_points_at_the_callers_line() -> None:
    with pytest.warns(mendsim.InputWarning, match="skipped max_unavailable=0") as caught:
        mendsim.sweep(SHOP, vary={"max_unavailable": [0, 1]})
    assert [warning.filename for warning in caught] == [__file__]


def test_only_out_keeps_files() -> None:
    result = mendsim.run(SHOP)
    copy = pickle.loads(pickle.dumps(result))
    del result
    gc.collect()
    assert left_behind() == []
    assert len(copy.runs) == 60

    first = mendsim.run(SHOP, runs=5, out="kept")
    mendsim.run(SHOP, runs=9, out="kept")
    gc.collect()
    assert (len(first.runs), len(pd.read_csv("kept/runs.csv"))) == (5, 9)


def test_a_notebook_gets_the_whole_page_in_a_frame() -> None:
    tags: list[tuple[str, dict[str, str | None]]] = []

    class Tags(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            tags.append((tag, dict(attrs)))

    result = mendsim.run(SHOP | {"name": '"></iframe><script>alert(1)</script>'})
    Tags().feed(result._repr_html_())
    assert [tag for tag, _ in tags] == ["div", "iframe"]
    assert tags[1][1]["srcdoc"] == result.html
    assert tags[1][1]["sandbox"] == "allow-scripts"


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["to the group", "to Python alone"])
def test_ctrl_c_stops_the_work(send: Callable[[int, int], None]) -> None:
    script = """if True:
        import mendsim, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            mendsim.sweep("shop.yaml", vary={"size": [6, 7]}, runs=10**7, threads=1)
        except KeyboardInterrupt:
            print(len(mendsim.run("shop.yaml").runs))
    """
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as python:
        while python.poll() is None and not list(Path("../temporary").rglob("runs.csv")):
            time.sleep(0.05)
        send(python.pid, signal.SIGINT)
        assert python.communicate()[0] == b"60\n"
    # No process of the group is left.
    with pytest.raises(ProcessLookupError):
        os.killpg(python.pid, 0)
    assert left_behind() == []
