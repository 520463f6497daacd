"""The tests of deploy/ take the simulator as a parameter."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--simulator", default="build/gpubench-sim", help="what the nodes run")


@pytest.fixture(scope="session")
def simulator(pytestconfig):
    return Path(pytestconfig.getoption("--simulator")).resolve()
