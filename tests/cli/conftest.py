"""The black-box suite takes the binary as a parameter: the simulator, or gpubench on a real GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Gpubench
from reports import as_on, read_json, save_all


def pytest_addoption(parser):
    parser.addoption("--binary", default=str(ROOT / "build/gpubench-sim"), help="what to test")
    parser.addoption("--whole-sweep", action="store_true", help="plant every fault, not a sample")


def pytest_configure(config):
    config.binary = Path(config.getoption("--binary")).resolve()
    version = subprocess.run(
        [config.binary, "--version"], capture_output=True, text=True, check=True
    )
    config.simulated = "simulat" in version.stdout


def pytest_collection_modifyitems(config, items):
    unwanted = {"gpu_only", "whole_gpu"} if config.simulated else {"sim_only"}
    dropped = [item for item in items if unwanted & {mark.name for mark in item.iter_markers()}]
    config.hook.pytest_deselected(items=dropped)
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(scope="session")
def gpubench(pytestconfig, tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    return Gpubench(pytestconfig.binary, pytestconfig.simulated)


@pytest.fixture
def compare(gpubench, tmp_path):
    """Compares a folder of the reports, on the day of the newest unless `today` is set."""

    def run(reports, *options, baseline=None, expect, today=False):
        if not today:
            options += (as_on(max(report["started"] for report in reports)),)
        if baseline:
            options += ("--baseline", save_all(tmp_path / "baseline", baseline))
        folder = save_all(tmp_path / "fleet", reports)
        return read_json(gpubench.json("compare", folder, *options, expect=expect).out)

    return run
