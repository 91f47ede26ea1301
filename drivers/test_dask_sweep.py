"""Runs the driver on a real scheduler and two workers, all on the loopback address."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

MENDSIM = os.environ["MENDSIM"]
DRIVER = str(Path(__file__).with_name("dask_sweep.py"))
# With its default addresses Dask reaches for an outside host.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SHARDS = 24

INPUTS = {
    "scenarios/web.yaml": """
duration: 5d
group: {from: ../infra}
load: {file: demand.csv, vm_capacity: 50}
events:
  - {kind: hang, mtbf: 2d}
  - {kind: hang, mean_interval: 2d, share: 50%, lasts: 10m}
""",
    "scenarios/demand.csv": "time,demand\n0s,100\n12h,250\n",
    "infra/main.tf": """
variable "size" {}
module "group" {
  source = "../modules/group"
  size   = var.size
}
""",
    "modules/group/main.tf": """
variable "size" {}
resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = var.size }
  }
  allocation_policy { zones = ["ru-central1-a", "ru-central1-b"] }
  deploy_policy {
    max_unavailable = 1
    max_expansion   = 0
  }
  health_check {
    tcp_options { port = 80 }
  }
}
""",
}
# The workers do not have it.
ENVIRONMENT = os.environ | {"TF_VAR_size": "12"}


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


class ClusterTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in INPUTS.items():
            path = self.scratch / "inputs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        contact = self.scratch / "scheduler.json"
        self.dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(contact))
        self.address = self.address_in(contact)
        worker = ["worker", self.address, "--nthreads", "1", "--no-nanny"]
        self.workers = {name: self.dask(name, *worker) for name in ("survivor", "victim")}

    def dask(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        """Start a part of the cluster, in a folder of its own."""
        home = self.scratch / name
        home.mkdir()
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            cwd=home,
            env=os.environ | {"TMPDIR": str(home)},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.addCleanup(self.kill, process)
        return process

    @staticmethod
    def kill(process: subprocess.Popen[bytes]) -> None:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def address_in(self, contact: Path) -> str:
        for _ in range(600):
            try:
                return str(json.loads(contact.read_bytes())["address"])
            except (FileNotFoundError, json.JSONDecodeError):
                time.sleep(0.1)
        self.fail("the scheduler did not start")

    def drive(self, *arguments: str) -> subprocess.Popen[str]:
        cluster = ["--scheduler", self.address, "--shards", str(SHARDS), "--mendsim", MENDSIM]
        driver = subprocess.Popen(
            [sys.executable, DRIVER, *cluster, "--out", "spread", *arguments],
            cwd=self.scratch,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.enterContext(driver)
        self.addCleanup(driver.kill)
        return driver

    def sweep_plainly(self, *arguments: str) -> str:
        command = [MENDSIM, "sweep", *arguments, "--out", "plain"]
        return subprocess.check_output(command, cwd=self.scratch, env=ENVIRONMENT, encoding="utf-8")

    def wait_for_a_shard_on(self, worker: str) -> None:
        for _ in range(6000):
            if any((self.scratch / worker).glob("mendsim-*")):
                return
            time.sleep(0.01)
        self.fail("the worker never ran a shard")

    def assert_same_as_plain(self, driver: subprocess.Popen[str], printed: str) -> None:
        output, errors = driver.communicate(timeout=300)
        self.assertEqual((driver.returncode, output), (0, printed), errors)
        plain = contents(self.scratch / "plain")
        self.assertIn("report.html", plain)
        self.assertEqual(contents(self.scratch / "spread"), plain)

    def test_a_worker_is_killed_in_mid_sweep_and_no_disk_is_shared(self) -> None:
        scenario = str(self.scratch / "inputs/scenarios/web.yaml")
        sweep = [scenario, "--vary", "max_unavailable=0..3", "--runs", "8000"]
        printed = self.sweep_plainly(*sweep)
        driver = self.drive(*sweep)
        self.wait_for_a_shard_on("survivor")
        shutil.rmtree(self.scratch / "inputs")
        self.wait_for_a_shard_on("victim")
        self.kill(self.workers["victim"])
        self.assertFalse((self.scratch / "spread/runs.csv").exists(), "killed too late")
        self.assert_same_as_plain(driver, printed)

    def test_a_killed_driver_carries_on_from_the_shards_that_came_back(self) -> None:
        sweep = ["inputs/scenarios/web.yaml", "--vary", "max_expansion=0,1", "--runs", "6000"]
        printed = self.sweep_plainly(*sweep)
        first = self.drive(*sweep)
        self.assertTrue(any(line.startswith("2 of") for line in first.stderr or []))
        first.kill()
        second = self.drive(*sweep)
        progress = next(line for line in second.stderr or [] if "shards are back" in line)
        self.assertGreater(int(progress.split()[0]), 2)
        self.assert_same_as_plain(second, printed)

    def test_a_shard_that_fails_ends_the_sweep_with_its_message_and_status(self) -> None:
        program = self.scratch / "failing"
        failure = 'case "$*" in *--shard*) echo "error: no room" >&2; exit 4;; esac'
        program.write_text(f'#!/bin/sh\n{failure}\nexec "$MENDSIM" "$@"\n', encoding="utf-8")
        program.chmod(0o755)
        sweep = ["inputs/scenarios/web.yaml", "--vary", "max_expansion=0,1"]
        driver = self.drive(*sweep, "--mendsim", str(program))
        _, errors = driver.communicate(timeout=120)
        self.assertEqual((driver.returncode, errors.splitlines()[-1]), (4, "error: no room"))

    def test_bad_input_is_refused_before_any_shard_is_sent(self) -> None:
        driver = self.drive("inputs/scenarios/web.yaml", "--vary", "max_unavailible=1,2")
        _, errors = driver.communicate(timeout=60)
        self.assertEqual(driver.returncode, 2)
        self.assertIn("max_unavailable", errors)
        self.assertFalse((self.scratch / "spread").exists())


if __name__ == "__main__":
    unittest.main()
