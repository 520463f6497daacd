"""Deadlines, signals, and workers that hang or die."""

import os
import signal
import time
from pathlib import Path

import pytest
from harness import alone

TWO_SIZES = ("vecsub", "--variant", "tuned", "-s", "100,200", "-d", "all")
ENDLESS = ("matmul-stress", "--precision", "fp32", "--duration", "1h", "-d", 0, "--json")


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return found


def state_of(pid):
    """The state letter and the parent, or None for a process that is gone."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return None if state == "Z" else (state, int(parent))


def worker_of(process):
    def children():
        pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
        return [pid for pid in pids if (state_of(pid) or "  ")[1] == process.pid]

    return wait_until(children)[0]


def start_endless(gpubench):
    """Returns once products are being verified: the running table has a row."""
    process = gpubench.start(*ENDLESS)
    while not any(character.isdigit() for character in process.stderr.readline()[:12]):
        assert process.poll() is None
    return process


def statuses(outcome):
    return [result["status"] for result in outcome.results]


def last_launch(gpubench, gpu=0):
    return gpubench.call_number("cudaLaunchKernelEx", *TWO_SIZES, nth=-1, gpu=gpu, sim="gpus=2")


@pytest.mark.sim_only
@pytest.mark.parametrize("gpu", [0, 1])
def test_a_hang_fails_that_gpu_by_the_deadline_and_names_the_phase(gpubench, gpu):
    sim = f"gpus=2,hang@{gpu}={last_launch(gpubench, gpu)}"
    outcome = gpubench.json(*TWO_SIZES, "--timeout", "3s", sim=sim, expect=1)
    expected = ["pass"] * 4
    expected[2 * gpu + 1] = "fail"
    assert statuses(outcome) == expected
    assert outcome.report["reason"].startswith(
        f"GPU {gpu}: vecsub tuned: the GPU hung in phase 'vecsub: "
    )
    assert outcome.report["seconds"] < 3.5


@pytest.mark.sim_only
def test_a_driver_that_never_starts_still_gives_a_report(gpubench):
    report = gpubench.json(*TWO_SIZES, "--timeout", "2s", sim="hang=1", expect=1).report
    assert "starting the driver" in report["reason"]


@pytest.mark.sim_only
def test_a_gpu_that_dies_before_it_is_described_is_still_listed(gpubench):
    outcome = gpubench.json(*TWO_SIZES, sim="gpus=2,crash@1=1", expect=3)
    assert statuses(outcome) == ["pass", "pass", "error", "incomplete"]
    assert [device["index"] for device in outcome.report["devices"]] == [0, 1]
    assert "died of signal 6" in outcome.results[2]["reason"]


@pytest.mark.sim_only
def test_fail_outranks_error(gpubench):
    sim = f"gpus=2,exclusive@0,fail-code=700,fail-call@1={last_launch(gpubench, 1)}"
    outcome = gpubench.json(*TWO_SIZES, sim=sim, expect=1)
    assert statuses(outcome) == ["error", "incomplete", "pass", "fail"]
    assert "cudaErrorIllegalAddress" in outcome.report["reason"]


@pytest.mark.sim_only
def test_a_crash_does_not_erase_a_fault_already_found(gpubench):
    sim = f"crash={last_launch(gpubench)}"
    assert statuses(gpubench.json(*TWO_SIZES, "--inject-fault", sim=sim, expect=1))[0] == "fail"


@pytest.mark.parametrize("timeout", ["1ms", "2s"])
def test_a_timeout_shorter_than_the_work_does_not_blame_the_gpu(gpubench, timeout):
    if not gpubench.simulated and timeout == "2s":
        timeout = "8s"  # a card that other tests share is slow to make a context
    assert "timeout" in gpubench(*ENDLESS, "--timeout", timeout, expect=4).report["reason"]


@alone
@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGQUIT]
)
@pytest.mark.parametrize("target", ["parent", "worker"])
def test_a_signal_ends_the_run_within_two_seconds_with_a_report(gpubench, number, target, card):
    if signal.getsignal(number) == signal.SIG_IGN and number == signal.SIGHUP:
        pytest.skip("the suite runs under nohup")
    process = start_endless(gpubench)
    os.kill(process.pid if target == "parent" else worker_of(process), number)
    sent = time.monotonic()
    outcome = gpubench.finish(process, expect=128 + number)
    assert time.monotonic() - sent < 2
    assert outcome.report["status"] == outcome.result["status"] == "incomplete"


@pytest.mark.sim_only
@pytest.mark.parametrize("target", ["parent", "worker"])
def test_a_signal_during_a_hang_keeps_finished_results(gpubench, target):
    process = gpubench.start(
        *TWO_SIZES, "--json", sim=f"trace,hang={(call := last_launch(gpubench))}"
    )
    while f"call {call} " not in process.stderr.readline():
        assert process.poll() is None
    os.kill(process.pid if target == "parent" else worker_of(process), signal.SIGINT)
    sent = time.monotonic()
    outcome = gpubench.finish(process, expect=130)
    assert time.monotonic() - sent < 2
    assert statuses(outcome) == ["pass", "incomplete"]


@pytest.mark.sim_only
def test_a_killed_worker_is_an_error_and_not_the_gpus_fault(gpubench):
    process = start_endless(gpubench)
    os.kill(worker_of(process), signal.SIGKILL)
    assert "died of signal 9" in gpubench.finish(process, expect=3).result["reason"]


def test_no_worker_outlives_a_killed_parent(gpubench):
    process = start_endless(gpubench)
    worker = worker_of(process)
    process.kill()
    gpubench.finish(process, expect=-signal.SIGKILL)
    assert wait_until(lambda: state_of(worker) is None, seconds=5)
