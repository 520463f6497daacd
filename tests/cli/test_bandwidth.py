"""bandwidth: verified copies, and what it says of the link."""

import os
import re

import pytest

DIRECTIONS = ["host-to-device", "device-to-host", "device-to-device"]
TO_DEVICE = ("bandwidth", "-s", "64K", "--variant", "host-to-device")


def test_the_default_run_verifies_all_three_directions(gpubench):
    report = gpubench.json("bandwidth", "-d", 0).report
    assert [result["variant"] for result in report["results"]] == DIRECTIONS
    for result, times_moved in zip(report["results"], (1, 1, 2), strict=True):
        metrics = result["metrics"]
        assert (result["status"], metrics["mismatches"]) == ("pass", 0)
        moved = times_moved * result["params"]["size"]
        assert metrics["bytes_per_second"] == pytest.approx(moved / metrics["copy_seconds"])
    over_link, _, on_device = (result["metrics"] for result in report["results"])
    peak = report["devices"][0]["peak_bytes_per_second"]
    assert on_device["peak_ratio"] == pytest.approx(on_device["bytes_per_second"] / peak)
    assert on_device["working_set_bytes"] == 2 * on_device["bytes_copied"]
    assert over_link["peak_ratio"] is None


def test_any_number_of_bytes_is_copied(gpubench):
    sizes = [1, 3, 4, 7, 8, 9, 16383, 16384, 16385, 100001]
    results = gpubench.json("bandwidth", "-d", 0, "-s", ",".join(map(str, sizes))).results
    copied = [(result["status"], result["metrics"]["bytes_copied"]) for result in results]
    assert copied == [("pass", size) for size in sizes for _ in DIRECTIONS]


@pytest.mark.parametrize(("where", "offset"), [("=0", 0), ("=40007", 40004), ("=last", 100000)])
def test_an_injected_fault_is_found_where_it_was_put(gpubench, where, offset):
    arguments = ("bandwidth", "-d", 0, "-s", 100001, f"--inject-fault{where}")
    results = gpubench.json(*arguments, expect=1).results
    assert len(results) == len(DIRECTIONS)
    for result in results:
        (fault,) = result["faults"]
        assert (result["metrics"]["mismatches"], fault["offset"]) == (1, offset)
        assert int(fault["expected"], 16) ^ int(fault["actual"], 16) == 1


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("variant", "size", "copies"),
    [*((name, 4099, 2) for name in DIRECTIONS), ("device-to-device", 150_001, 8)],
)
def test_every_timed_copy_is_verified(gpubench, variant, size, copies):
    arguments = ("bandwidth", "-s", size, "--variant", variant)
    trace = gpubench(*arguments, sim="trace").err
    rows = re.findall(r"cudaEventRecord\n((?:.*cudaMemcpyAsync\n)+).*cudaEventRecord", trace)
    timed = re.findall(r"call (\d+)", "".join(rows[1:]))  # the first row only warms up
    assert len(timed) == copies
    for number in timed:
        result = gpubench.json(*arguments, sim=f"corrupt-call={number}", expect=1).result
        assert [fault["offset"] for fault in result["faults"]] == [size // 8 * 4]


@pytest.mark.whole_gpu
def test_a_fault_at_the_end_of_a_large_copy_is_placed_exactly(gpubench):
    arguments = ("bandwidth", "-d", 0, "-s", "45%", "--variant", "device-to-device")
    result = gpubench.json(*arguments, "--inject-fault=last", expect=1).result
    assert result["faults"][0]["offset"] == result["metrics"]["bytes_copied"] - 4


@pytest.mark.sim_only
def test_all_of_the_free_memory_can_be_asked_for(gpubench):
    arguments = ("bandwidth", "-s", "100%", "--variant", "device-to-device")
    result = gpubench.json(*arguments, sim="used-mib=54").result
    assert 8 * 2**20 <= result["metrics"]["working_set_bytes"] <= 10 * 2**20


@pytest.mark.sim_only
def test_what_does_not_fit_is_refused(gpubench):
    assert "0 to 1023" in gpubench("bandwidth", "-s", "1K", "--inject-fault=1024", expect=2).err
    for result in gpubench.json("bandwidth", "-s", "1G", expect=3).results:
        assert "memory" in result["reason"]


@pytest.mark.sim_only
def test_a_full_link_draws_no_warning(gpubench):
    result = gpubench.json(*TO_DEVICE).result
    fourth_generation_x16 = 16 * 16e9 / 8 * 128 / 130
    rate = result["metrics"]["bytes_per_second"]
    assert result["metrics"]["link_ratio"] == pytest.approx(rate / fourth_generation_x16)
    assert result["warnings"] == []


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("sim", "warning"),
    [("pcie-width=8", "8 of its 16 lanes"), ("pcie-generation=2", "generation 2")],
)
def test_a_reduced_link_warns_and_passes(gpubench, sim, warning):
    (found,) = gpubench.json(*TO_DEVICE, sim=sim).result["warnings"]
    assert warning in found


@pytest.mark.sim_only
def test_without_nvml_the_link_is_unknown(gpubench):
    result = gpubench.json(*TO_DEVICE, sim="nvml-missing").result
    assert result["metrics"]["link_ratio"] is None
    assert "NVML" in result["details"]["link"]["unavailable"]


@pytest.mark.sim_only
def test_several_gpus_copy_alone_and_then_all_at_once(gpubench):
    for result in gpubench.json("bandwidth", "-s", "64K", sim="gpus=3").results:
        together = result["metrics"]["together_bytes_per_second"]
        assert (together is None) == (result["variant"] == "device-to-device")
    assert gpubench.json(*TO_DEVICE).result["metrics"]["together_bytes_per_second"] is None


@pytest.mark.sim_only
def test_the_thread_is_bound_to_the_node_of_its_gpu(gpubench):
    results = gpubench.json(*TO_DEVICE, sim="gpus=2,sockets=2").results
    bindings = [result["details"]["numa"] for result in results]
    expected = [(node, node in os.sched_getaffinity(0)) for node in (0, 1)]
    assert [(numa["node"], numa["thread_bound"]) for numa in bindings] == expected
    unknown = gpubench.json(*TO_DEVICE, sim="no-sysfs").result["details"]["numa"]
    assert unknown == {"node": None, "thread_bound": False, "memory_bound": False}
