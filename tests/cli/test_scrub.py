"""scrub: coverage, the receipt, and faults found where they are."""

import re
import socket
import time

import pytest
from harness import CLAIM_START

MIB, GIB = 2**20, 2**30
SMALL = ("scrub", "-d", 0, "-s", "256K")
GLOBAL = ("scrub", "-d", 0, "--variant", "global")
SHARED = ("scrub", "-d", 0, "--variant", "shared")
PARTS = ("own_context", "other_processes", "left_free", "unattributed")
on_simulator = pytest.mark.sim_only


def test_both_variants_run_and_every_sm_is_reached(gpubench):
    report = gpubench.json(*SMALL, "--passes", 2).report
    in_global, in_shared = (result["metrics"] for result in report["results"])
    (device,) = report["devices"]
    assert [result["variant"] for result in report["results"]] == ["global", "shared"]
    assert (in_global["bytes_covered"], in_global["passes_done"]) == (256 * 1024, 2)
    assert in_shared["sms_reached"] == device["sm_count"]
    assert in_shared["bytes_covered"] == device["sm_count"] * device["max_shared_bytes_per_block"]
    assert in_global["mismatches"] == in_shared["mismatches"] == 0


def test_the_receipt_names_card_host_and_job_and_adds_up(gpubench):
    job = '12<b>"3'
    report = gpubench.json(*SMALL, "--value", 1234, env={"SLURM_JOB_ID": job}).report
    result = report["results"][0]
    receipt, metrics = result["details"]["receipt"], result["metrics"]
    assert receipt["uuid"] == report["devices"][0]["uuid"]
    assert (receipt["host"], receipt["job_id"]) == (socket.gethostname(), job)
    assert (receipt["value"], receipt["passes"]) == ("0x000004d2", 1)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", receipt["finished"])
    assert metrics["bytes_covered"] + metrics["bytes_not_covered"] == metrics["bytes_total"]
    assert sum(metrics[f"bytes_{part}"] or 0 for part in PARTS) == metrics["bytes_not_covered"]


@on_simulator
def test_old_contents_are_counted_and_never_shown(gpubench):
    outcome = gpubench.json(*SMALL)
    for result in outcome.results:
        assert result["metrics"]["bytes_found_nonzero"] == result["metrics"]["bytes_covered"]
    assert "cdcd" not in outcome.out.lower()


@on_simulator
@pytest.mark.parametrize(("value", "fault"), [(0, "stuck-high"), (0xFFFFFFFF, "stuck-low")])
def test_the_final_value_is_written_and_verified(gpubench, value, fault):
    # Under one seed the pattern agrees with the stuck bit, which leaves the value to find it.
    expected = set()
    for seed in range(1, 7):
        arguments = (*GLOBAL, "-s", "16K", "--value", value, "--seed", seed)
        result = gpubench.json(*arguments, sim=f"{fault}={CLAIM_START + 40}", expect=1).result
        expected.add(int(result["faults"][0]["expected"], 16))
    assert value in expected


@on_simulator
def test_a_write_that_does_nothing_cannot_pass_for_a_wipe(gpubench):
    arguments = (*GLOBAL, "-s", "16K", "--value", "0xcdcdcdcd")  # what the word already holds
    result = gpubench.json(*arguments, sim=f"dead-word={CLAIM_START + 8}", expect=1).result
    assert [(fault["offset"], fault["kind"]) for fault in result["faults"]] == [(8, "storage")]


@pytest.mark.parametrize(("where", "offset"), [("0", 0), ("40007", 40004), ("last", 100012)])
def test_an_injected_fault_is_found_where_it_was_put(gpubench, where, offset):
    result = gpubench.json(*GLOBAL, "-s", 100001, f"--inject-fault={where}", expect=1).result
    (fault,) = result["faults"]
    assert (result["metrics"]["mismatches"], fault["offset"]) == (1, offset)
    assert int(fault["expected"], 16) ^ int(fault["actual"], 16) == 1
    assert fault["second_read"] == fault["actual"]


def test_a_fault_in_shared_memory_names_its_sm(gpubench):
    report = gpubench.json(*SHARED, "--inject-fault=last", expect=1).report
    (result,) = report["results"]
    (fault,) = result["faults"]
    assert fault["sm"] == report["devices"][0]["sm_count"] - 1
    assert fault["offset"] == result["metrics"]["bytes_covered"] - 4


def test_a_fault_beyond_the_size_is_bad_input(gpubench):
    assert "--inject-fault" in gpubench(*SMALL, "--inject-fault=1M", expect=2).err


@on_simulator
def test_chunks_shrink_when_the_driver_refuses(gpubench):
    sim = f"memory-mib=24,largest-allocation={3 * MIB}"
    result = gpubench.json(*GLOBAL, "--inject-fault=last", sim=sim, expect=1).result
    assert result["metrics"]["bytes_covered"] == 22 * MIB
    assert result["faults"][0]["offset"] == 22 * MIB - 4


@on_simulator
@pytest.mark.parametrize("container", ["", "own-pid=77"])
def test_memory_out_of_reach_is_incomplete_and_its_holder_is_named(gpubench, container):
    sim = f"memory-mib=1100,used-mib=1096,busy=4242,busy-mib=1095,own-mib=3,{container}"
    result = gpubench.json(*GLOBAL, "--even-if-busy", sim=sim, expect=4).result
    assert result["metrics"]["bytes_covered"] == 2 * MIB
    assert result["metrics"]["bytes_other_processes"] == 1095 * MIB
    assert result["metrics"]["bytes_own_context"] == 1 * MIB
    assert "4242" in result["reason"]


@on_simulator
def test_less_than_a_gibibyte_out_of_reach_passes_unless_more_is_demanded(gpubench):
    sim = "memory-mib=16,used-mib=7"
    assert gpubench.json(*GLOBAL, sim=sim).result["metrics"]["coverage_ratio"] == 0.5
    gpubench(*GLOBAL, "--min-coverage", "50%", sim=sim)
    assert "--min-coverage" in gpubench(*GLOBAL, "--min-coverage", "51%", sim=sim, expect=4).out


@on_simulator
def test_a_size_that_cannot_be_had_scrubs_what_can(gpubench):
    result = gpubench.json(*GLOBAL, "-s", "32M", sim="memory-mib=8", expect=4).result
    assert result["metrics"]["bytes_covered"] == 6 * MIB


@on_simulator
def test_it_waits_only_while_another_process_holds_memory(gpubench):
    arguments = (*GLOBAL, "--wait", "500ms", "--even-if-busy")
    held = gpubench.json(*arguments, sim="memory-mib=4,own-mib=1,busy=4242").result
    free = gpubench.json(*GLOBAL, "--wait", "1h", sim="memory-mib=4,own-mib=1").result
    assert held["metrics"]["wait_seconds"] >= 0.5
    assert free["metrics"]["wait_seconds"] < 60


@on_simulator
@pytest.mark.parametrize("workload", ["scrub", "memtest"])
def test_an_integrated_gpu_is_never_taken_whole(gpubench, workload):
    assert "--size" in gpubench(workload, "-s", "100%", sim="integrated", expect=3).err
    gpubench(workload, "-s", "16K", sim="integrated")
    assert "--size" in gpubench("scrub", sim="integrated", expect=3).err


@pytest.mark.whole_gpu
@pytest.mark.parametrize("where", [0, 4 * GIB + 4, 16 * GIB + 1028, "last"])
def test_a_fault_anywhere_on_a_whole_card_is_placed_exactly(gpubench, where):
    (device,) = gpubench.json("info", "-d", 0).report["devices"]
    if where != "last" and where > 0.9 * device["memory_bytes"]:
        pytest.skip("the card is smaller than that")
    for command in (GLOBAL, ("memtest", "-d", 0, "--variant", "own-address")):
        result = gpubench.json(*command, f"--inject-fault={where}", expect=1).result
        offset = result["metrics"]["bytes_covered"] - 4 if where == "last" else where
        assert [fault["offset"] for fault in result["faults"]] == [offset]
        assert result["metrics"]["mismatches"] == 1


@pytest.mark.whole_gpu
def test_another_process_keeps_its_memory_and_its_data(gpubench):
    # bit-fade holds its memory untouched while the scrub runs, and then verifies every word.
    fade = ("--variant", "bit-fade", "--fade", "2s", "-s", "30%")
    holder = gpubench.start("memtest", "-d", 0, *fade, "--json")
    while (gpubench.json("info", "-d", 0).result["metrics"]["bytes_used"] or 0) < GIB:
        assert holder.poll() is None
    time.sleep(0.2)
    result = gpubench.json(*GLOBAL, "--value", "0xdeadbeef", expect=4).result
    held = gpubench.finish(holder, expect=0).result["metrics"]
    assert held["mismatches"] == 0
    assert 0.9 < result["metrics"]["coverage_ratio"] + held["coverage_ratio"] < 1
