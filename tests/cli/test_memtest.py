"""memtest: which test catches which planted fault, and what a fault report holds."""

import re

import pytest
from harness import CLAIM_START, ROOT

TESTS = [
    "address-lines",
    "own-address",
    "inversions-solid",
    "inversions-8bit",
    "inversions-walking",
    "inversions-random",
    "block-move",
    "random-sequence",
    "modulo-20",
]
SIZE = 64 * 1024
SMALL = ("memtest", "-d", 0, "-s", SIZE, "--seed", 1)
PLANTED_BIT = 5
on_simulator = pytest.mark.sim_only


def planted(**offsets):
    return ",".join(f"{name.replace('_', '-')}={CLAIM_START + at}" for name, at in offsets.items())


def but(*missing):
    return [name for name in TESTS if name not in missing]


# Each kind of fault, and the tests that catch it. docs/memory.md shows the same table.
FAULTS = {
    "bit stuck at 1": (planted(stuck_high=20008), but()),
    "bit stuck at 0": (planted(stuck_low=20008), but()),
    "write does nothing": (planted(dead_word=20008), but()),
    "aliased pages": (planted(alias=0, alias_of=32768), but()),
    "coupled upward": (
        planted(aggressor=1000, victim=50000),
        but("address-lines", "own-address", "random-sequence"),
    ),
    "coupled downward": (planted(aggressor=50000, victim=1000), but("address-lines", "block-move")),
}


def documented_table():
    page = (ROOT / "docs/memory.md").read_text(encoding="utf-8")
    section = page.split("## Which test catches which fault")[1].split("\n## ")[0]
    heading, _, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in re.findall(r"^\|.*", section, re.MULTILINE)
    )
    return {
        kind: [row[0] for row in rows if row[column] == "yes"]
        for column, kind in enumerate(heading)
        if column > 0
    }


def test_the_default_pass_runs_nine_tests(gpubench):
    results = gpubench.json("memtest", "-d", 0, "-s", 100001).results
    assert [result["variant"] for result in results] == TESTS
    for metrics in (result["metrics"] for result in results):
        assert (metrics["bytes_covered"], metrics["passes_done"], metrics["mismatches"]) == (
            100016,
            1,
            0,
        )


def test_the_bytes_moved_are_those_of_each_algorithm(gpubench):
    results = gpubench.json(*SMALL).results
    sweeps = {r["variant"]: r["metrics"]["bytes_moved"] / SIZE for r in results}
    marked = 3 * 12 * 16 / SIZE  # a cell for each of 12 address bits, in each round
    assert sweeps == pytest.approx(
        dict(zip(TESTS, [6 + marked, 4, 12, 48, 192, 24, 36, 16, 59], strict=True))
    )


@on_simulator
@pytest.mark.parametrize("kind", FAULTS)
def test_which_test_catches_which_fault(gpubench, kind):
    sim, catchers = FAULTS[kind]
    results = gpubench.json(*SMALL, sim=sim, expect=1).results
    assert [result["variant"] for result in results if result["status"] == "fail"] == catchers
    assert documented_table()[kind] == catchers


@on_simulator
def test_a_fault_report_has_count_range_bits_and_counters(gpubench):
    sim = planted(stuck_high=64, stuck_low=60004) + ",ecc-corrected=7"
    result = gpubench.json(*SMALL, "--variant", "inversions-solid", sim=sim, expect=1).result
    # Each stuck bit is wrong in three of the six checks.
    assert result["metrics"]["mismatches"] == 6
    assert result["details"]["fault_summary"] == {
        "lowest_offset": 64,
        "highest_offset": 60004,
        "bit_histogram": [6 * (bit == PLANTED_BIT) for bit in range(32)],
    }
    fields = ("offset", "expected", "actual", "second_read", "kind")
    assert [tuple(fault[name] for name in fields) for fault in result["faults"]] == [
        (64, "0x00000000", "0x00000020", "0x00000020", "storage"),
        (60004, "0xffffffff", "0xffffffdf", "0xffffffdf", "storage"),
    ]
    health = result["details"]["health"]
    assert health["before"]["ecc_corrected_errors"] == health["after"]["ecc_corrected_errors"] == 7


@on_simulator
def test_many_faults_are_all_counted_and_few_are_listed(gpubench):
    sim = planted(alias=0, alias_of=32768)
    result = gpubench.json(*SMALL, "--variant", "own-address", sim=sim, expect=1).result
    # In each of two rounds, the low word of every 8 bytes of one page.
    assert result["metrics"]["mismatches"] == 2 * 4096 // 8
    assert len(result["faults"]) == 16


def test_every_test_finds_an_injected_fault_once(gpubench):
    arguments = ("--variant", "all", "--fade", "1ms", "--inject-fault=40007")
    results = gpubench.json(*SMALL, *arguments, expect=1).results
    assert [result["variant"] for result in results] == [*TESTS, "bit-fade"]
    for result in results:
        assert [fault["offset"] for fault in result["faults"]] == [40004]
        assert result["metrics"]["mismatches"] == 1


def test_stop_on_fault_leaves_the_other_tests_unrun(gpubench):
    results = gpubench.json(*SMALL, "--inject-fault", "--stop-on-fault", expect=1).results
    assert [result["status"] for result in results] == ["fail"] + ["incomplete"] * 8


def test_passes_duration_and_fade_set_the_length(gpubench):
    one = (*SMALL, "--variant", "own-address")
    assert gpubench.json(*one, "--passes", 3).result["metrics"]["passes_done"] == 3
    assert gpubench.json(*one, "--duration", "300ms").result["metrics"]["total_seconds"] >= 0.3
    faded = gpubench.json(*SMALL, "--variant", "bit-fade", "--fade", "200ms").result
    assert faded["metrics"]["total_seconds"] >= 0.4


@on_simulator
def test_the_time_between_passes_counts_towards_the_duration(gpubench):
    arguments = ("memtest", "-s", "4K", "--variant", "own-address", "--duration", "1s")
    result = gpubench.json(*arguments, "--timeout", "60s", sim="nvml-delay-ms=10").result
    assert result["metrics"]["passes_done"] <= 26  # four NVML calls or more follow each


@on_simulator
def test_new_uncorrectable_errors_fail_and_new_corrected_ones_warn(gpubench):
    one = (*SMALL, "--variant", "own-address")
    assert "uncorrectable" in gpubench(*one, sim="new-ecc-uncorrectable=1", expect=1).out
    assert "remap" in gpubench(*one, sim="new-remapped-rows=1", expect=1).out
    (warning,) = gpubench.json(*one, sim="new-ecc-corrected=1").result["warnings"]
    assert "corrected" in warning
    assert gpubench.json(*one, sim="ecc-corrected=3").result["warnings"] == []


@on_simulator
@pytest.mark.parametrize("trouble", ["nvml-missing", "nvml-partial"])
def test_it_works_without_the_sensors(gpubench, trouble):
    details = gpubench.json(*SMALL, "--variant", "own-address", sim=trouble).result["details"]
    assert details["health"]["after"]["ecc_uncorrectable_errors"] is None
    assert details["unknown_sensors"]["ecc_uncorrectable_errors"]
