"""Fails each CUDA call and each host allocation of every workload in turn.

A few by default, ever further apart; `make fault-sweep` takes every one. The harness itself
refuses a leak or a sanitizer's complaint.
"""

import itertools
import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.sim_only

COMMANDS = {
    "scrub": "scrub -s 64K",
    "memtest": "memtest -s 16K --variant all --fade 1ms",
    "coretest": "coretest --variant fp32,memory,speed --instruction abs.f32",
    "matmul-stress": "matmul-stress -s 8 --duration 1ms --memory 1M --variant all",
    "train-step": "train-step -s 128 --duration 1ms",
    "gaussian": "gaussian -s 5 --variant blocked,fan",
    "gaussian-file": f"gaussian -f {ROOT}/data/springs.mtx --rhs {ROOT}/data/springs-load.mtx",
    "matadd-managed": "matadd-managed -s 8 --block 8x8",
    "vecsub": "vecsub -s 20 --map",
    "kernel": f"vecsub --kernel {ROOT}/docs/labs/answers/vecsub-pieces.cu -s 20 --grid 1",
    "bandwidth": "bandwidth -s 4K",
    "links": "links --loopback -s 4K",
    "probe": "probe -s 16K --variant arithmetic,bandwidth,latency",
    "info": "info",
}
ALLOCATIONS_BEFORE_OPTIONS = 4
every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS.keys())


@pytest.fixture
def sweep(gpubench, pytestconfig, record_property):
    """Yields the outcome of each planted fault, until the run ends before the fault's turn."""

    def outcomes(command, setting, first=1):
        whole = pytestconfig.getoption("--whole-sweep")
        numbers = itertools.count(first) if whole else (first * 6**n for n in itertools.count())
        for planted, number in enumerate(numbers):
            outcome = gpubench.json(*command.split(), sim=f"sms=2,{setting}={number}", expect=None)
            if "simulator: failing" not in outcome.err:
                assert outcome.code == 0 and planted > 0
                record_property("faults", planted)
                return
            yield outcome

    return outcomes


@every_command
@pytest.mark.parametrize(
    ("code", "name", "status", "exit_status"),
    [(1, "cudaErrorInvalidValue", "error", 3), (700, "cudaErrorIllegalAddress", "fail", 1)],
    ids=["refused", "device-fault"],
)
def test_each_cuda_call(sweep, command, code, name, status, exit_status):
    for outcome in sweep(command, f"fail-code={code},fail-call"):
        if status == "error" and "cudaIpcGetMemHandle" in outcome.err:
            # Without IPC it skips, unless the other process fails first, at a call of its own.
            statuses = {result["status"] for result in outcome.results}
            assert (outcome.code, statuses) in [(4, {"skip"}), (3, {"error"})]
            continue
        assert (outcome.code, outcome.report["status"]) == (exit_status, status), outcome.err
        cause = rf"{name} from \S+ at src/\S+:\d+"
        if "--kernel" in command:
            cause += rf"|the kernel crashed \({name}\)"
        cause += rf"|cannot map the memory of GPU \d: {name}"  # as the other process was told
        assert re.search(cause, outcome.report["reason"]), outcome.err


@every_command
def test_each_allocation_of_the_worker(sweep, command):
    for outcome in sweep(command, "fail-worker-alloc"):
        assert (outcome.code, outcome.report["status"]) == (3, "error"), outcome.err
        assert "out of host memory" in outcome.report["reason"]


@every_command
def test_each_allocation_of_the_parent(sweep, command):
    for outcome in sweep(command, "fail-parent-alloc", first=ALLOCATIONS_BEFORE_OPTIONS + 1):
        assert (outcome.code, outcome.report["status"]) == (3, "error"), outcome.err
        assert "out of host memory" in outcome.err


@pytest.mark.parametrize("number", range(1, ALLOCATIONS_BEFORE_OPTIONS + 1))
def test_each_allocation_before_a_format_is_chosen(gpubench, number):
    outcome = gpubench.json("info", sim=f"fail-parent-alloc={number}", expect=3)
    assert "out of host memory" in outcome.err and not outcome.out
