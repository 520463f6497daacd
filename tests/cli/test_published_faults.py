"""Wrong data is sent as soon as it is found, so a worker that then dies cannot lose it."""

import re

import pytest

pytestmark = pytest.mark.sim_only


def status_after_a_crash_in_the_last_launch(gpubench, arguments, sim=""):
    trace = gpubench(*arguments, sim=f"trace,{sim}", expect=1).err
    last = re.findall(r"call (\d+) on GPU 0: cudaLaunch", trace)[-1]
    outcome = gpubench.json(*arguments, sim=f"crash={last},{sim}", expect=None)
    assert "signal" in outcome.out
    return outcome.result["status"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("scrub", "--variant", "shared", "--passes", 2),
        ("memtest", "--variant", "own-address"),
        ("coretest", "--instruction", "add.[su]*"),
        ("coretest", "--variant", "memory"),
        ("matadd-managed", "--variant", "explicit"),
    ],
    ids=lambda arguments: "-".join(map(str, arguments)),
)
def test_an_injected_fault_survives_a_crash(gpubench, arguments):
    arguments = (*arguments, "--inject-fault")
    assert status_after_a_crash_in_the_last_launch(gpubench, arguments) == "fail"


def test_a_damaged_copy_survives_a_crash_in_the_next(gpubench):
    arguments = ("bandwidth", "-s", "64K", "--variant", "device-to-device")
    first_timed = gpubench.call_number("cudaEventRecord", *arguments, nth=2) + 1
    sim = f"corrupt-call={first_timed}"
    assert status_after_a_crash_in_the_last_launch(gpubench, arguments, sim) == "fail"


def test_a_wrong_count_of_writes_survives_a_crash_in_the_timing(gpubench):
    arguments = ("vecsub", "-s", "1K", "--variant", "tuned")
    sim = f"corrupt-call={gpubench.call_number('cudaMemcpyAsync', *arguments)}"
    assert status_after_a_crash_in_the_last_launch(gpubench, arguments, sim) == "fail"
