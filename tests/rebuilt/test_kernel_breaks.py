"""Breaks one kernel at a time, and expects the suite to go red."""

import subprocess
import sys

import pytest
from breaks import BREAKS

UNIT_TESTS = (
    "build/test_gemm",
    "build/test_kernels",
    "build/test_lu",
    "build/test_solve",
    "build/test_train_step",
)
PROGRAMS = ("sim", "build/dump-steps-sim", *UNIT_TESTS)
CASES = [
    pytest.param(name, tests, change, id=f"{name}-{number}")
    for name, (tests, *changes) in BREAKS.items()
    for number, change in enumerate(changes)
]


def changed(source, old, new, which=0):
    pieces = source.split(old)
    assert len(pieces) > which + 1, f"the kernel no longer has {old}"
    return old.join(pieces[: which + 1]) + new + old.join(pieces[which + 1 :])


def run_suite(tree, tests):
    if any(subprocess.run([program], cwd=tree.path).returncode != 0 for program in UNIT_TESTS):
        return pytest.ExitCode.TESTS_FAILED
    files = [f"tests/cli/{name}" for name in tests.split()]
    command = [sys.executable, "-m", "pytest", "-q", "-x", "--tb=line", *files]
    return subprocess.run(command, cwd=tree.path).returncode


def test_the_suite_is_green_before_any_break(tree):
    tree.make(*PROGRAMS)
    assert run_suite(tree, " ".join(tests for tests, *_ in BREAKS.values())) == pytest.ExitCode.OK


@pytest.mark.parametrize(("name", "tests", "change"), CASES)
def test_a_break_is_noticed(tree, name, tests, change):
    path = tree.path / "src" / name
    source = path.read_text()
    path.write_text(changed(source, *change))
    try:
        tree.make(*PROGRAMS, "WERROR=")
        assert run_suite(tree, tests) == pytest.ExitCode.TESTS_FAILED
    finally:
        path.write_text(source)
