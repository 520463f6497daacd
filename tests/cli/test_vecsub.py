"""vecsub: the answers, who writes which element, and what is refused."""

import random

import numpy as np
import pytest

PARTITIONS = ("contiguous", "halves", "sections")
ON_GPU = (*PARTITIONS, "tuned")


def listed(items):
    return ",".join(map(str, items))


def expected_owners(variant, length, run, sections):
    """The block that each element belongs to, worked out from the element's side."""
    index = np.arange(length)
    if variant == "contiguous":
        return index // run
    if variant == "halves":
        middle = -(-length // 2)
        return np.where(index < middle, 2 * index, 2 * (index - middle) + 1) // run
    if variant == "sections":
        return index % -(-length // sections) // run
    return index // (4 * 256)


def test_the_default_run_verifies_every_variant(gpubench):
    results = {result["variant"]: result for result in gpubench.json("vecsub").results}
    assert set(results) == {"cpu", *ON_GPU}
    for result in results.values():
        metrics = result["metrics"]
        assert (result["status"], metrics["mismatches"]) == ("pass", 0)
        assert result["params"]["size"] == 62000
        assert metrics["bytes_per_second"] == pytest.approx(12 * 62000 / metrics["kernel_seconds"])
        assert metrics["total_seconds"] >= metrics["kernel_seconds"] > 0
    grids = {name: results[name]["metrics"]["blocks"] for name in ON_GPU}
    assert grids == {"contiguous": 10334, "halves": 10334, "sections": 3445, "tuned": 61}
    assert {results[name]["metrics"]["threads_per_block"] for name in PARTITIONS} == {1}
    assert results["cpu"]["metrics"]["peak_ratio"] is None


def test_the_lengths_that_break_the_textbook_kernels(gpubench):
    results = gpubench.json("vecsub", "-s", "62000,62009", "--variant", "sections").results
    results += gpubench.json("vecsub", "-s", "6200,6209", "--variant", "halves", "--run", 7).results
    assert len(results) == 4
    for result in results:
        wrong = [result["metrics"][name] for name in ("guard_writes", "not_written_once")]
        assert (result["status"], wrong) == ("pass", [0, 0])


@pytest.mark.parametrize("seed", range(6))
def test_each_element_has_one_owner_and_the_right_one(gpubench, seed):
    draw = random.Random(seed)
    run, sections = [(1, 1), (5000, 5000)][seed] if seed < 2 else draw.sample(range(2, 20), 2)
    lengths = sorted({1, 2, 3, 1027, *draw.sample(range(4, 300), 20)})
    results = gpubench.json(
        *("vecsub", "--map", "-s", listed(lengths), "--variant", listed(ON_GPU)),
        *("--run", run, "--sections", sections, "--threads", "1,5"),
    ).results
    assert len(results) == len(lengths) * (2 * len(PARTITIONS) + 1)
    for result in results:
        owners = expected_owners(result["variant"], result["params"]["size"], run, sections)
        assert result["details"]["owners"] == owners.tolist(), result["params"]
        assert result["metrics"]["blocks"] == owners.max() + 1
        assert result["status"] == "pass"


def test_the_map_is_printed(gpubench):
    out = gpubench("vecsub", "--map", "--variant", "halves", "-s", 12, "--run", 4).out
    assert "0: 0 0 1 1 2 2 0 0 1 1 2 2" in " ".join(out.split())


@pytest.mark.parametrize(
    ("where", "index"), [("", 4500), ("=0", 0), ("=4095", 4095), ("=4096", 4096), ("=last", 9000)]
)
def test_an_injected_fault_is_found_where_it_was_put(gpubench, where, index):
    results = gpubench.json("vecsub", "-s", 9001, f"--inject-fault{where}", expect=1).results
    assert len(results) == 5
    for result in results:
        (fault,) = result["faults"]
        assert (result["status"], result["metrics"]["mismatches"]) == ("fail", 1)
        assert (fault["index"], fault["offset"]) == (index, 4 * index)
        assert int(fault["expected"], 16) ^ int(fault["actual"], 16) == 1


def test_the_inputs_follow_from_the_seed(gpubench):
    def element(seed):
        arguments = ("vecsub", "-s", 9, "--variant", "tuned", "--inject-fault", "--seed", seed)
        return gpubench.json(*arguments, expect=1).result["faults"][0]["expected"]

    assert element(1) == element(1) != element(2)


@pytest.mark.gpu_only
def test_it_says_what_a_size_measures(gpubench):
    (device,) = gpubench.json("vecsub", "-s", 1, "--variant", "cpu").report["devices"]
    in_cache = device["l2_bytes"] // 4
    sizes = (8, in_cache - 1, 4 * in_cache)
    results = gpubench.json("vecsub", "-s", listed(sizes), "--variant", "tuned").results
    small, cached, large = (" ".join(result["notes"]) for result in results)
    assert "launch" in small
    assert "cache" in cached
    assert large == ""


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--run 0", "--run"),
        ("--sections 0", "--sections"),
        ("--threads 1025", "--threads"),
        ("--map -s 4097", "at most 4096"),
        ("-s 100 --inject-fault=100", "0 to 99"),
        ("-s 4M --run 4M", "one thread would take"),
        ("-s 4M --sections 4M --threads 256", "one thread would take"),
    ],
)
def test_bad_input_is_refused(gpubench, arguments, cause):
    assert cause in gpubench("vecsub", *arguments.split(), expect=2).err


def test_a_length_beyond_the_memory_or_the_grid_cannot_run(gpubench):
    arguments = ("vecsub", "-s", "512G", "--variant", "contiguous,tuned")
    partition, tuned = gpubench.json(*arguments, expect=3).results
    assert "blocks" in partition["reason"]
    assert "memory" in tuned["reason"]


@pytest.mark.gpu_only
def test_a_fault_past_4_gib_is_placed_exactly(gpubench):
    length = 2**30 + 3
    arguments = ("vecsub", "-s", length, "--variant", "tuned", "--inject-fault=last")
    outcome = gpubench.json(*arguments, expect=None)
    if outcome.code == 3 and "memory" in outcome.err:
        pytest.skip(outcome.err)
    assert [fault["offset"] for fault in outcome.result["faults"]] == [4 * (length - 1)]
