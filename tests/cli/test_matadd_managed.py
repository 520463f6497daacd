"""matadd-managed: the answers, the phases, the counters and what is refused."""

import pytest

MANAGED = ["memset", "no-memset", "prefetch", "advise"]
VARIANTS = [*MANAGED, "explicit", "cpu"]
PHASES = ["initialise", "memset", "prefetch", "first_launch", "kernel", "read_back"]
QUICK = ("matadd-managed", "--repeats", 3)


def by_variant(outcome):
    return {result["variant"]: result for result in outcome.results}


def test_every_variant_is_verified_and_its_phases_add_up(gpubench):
    results = by_variant(gpubench.json(*QUICK, 6))
    assert list(results) == VARIANTS
    for variant, result in results.items():
        metrics = result["metrics"]
        assert (result["status"], metrics["mismatches"]) == ("pass", 0)
        assert result["params"]["size"] == 64
        phases = {phase: metrics[f"{phase}_seconds"] for phase in PHASES}
        assert metrics["total_seconds"] == pytest.approx(sum(phases.values()))
        to_first = phases["prefetch"] + phases["first_launch"]
        assert metrics["first_kernel_seconds"] == pytest.approx(to_first)
        assert metrics["bytes_per_second"] == pytest.approx(12 * 64 * 64 / phases["kernel"])
        assert (phases["memset"] > 0) == (variant == "memset")
        assert (phases["prefetch"] > 0) == (variant in ("prefetch", "advise", "explicit"))


def test_any_shape_of_matrix_and_block_is_covered(gpubench):
    sizes, blocks = ["1", "131x3", "3x67", "1028x2"], ["32x32", "1x1", "7x5", "256"]
    arguments = ("-s", ",".join(sizes), "--block", ",".join(blocks), "--variant", "explicit,cpu")
    results = gpubench.json(*QUICK, *arguments).results
    assert [result["status"] for result in results] == ["pass"] * len(sizes) * (len(blocks) + 1)


def test_a_matrix_taller_than_a_grid_is_covered(gpubench):
    result = gpubench.json(*QUICK, "-s", "1x65537", "--block", 1, "--variant", "explicit").result
    assert result["metrics"]["mismatches"] == 0


def test_an_injected_fault_fails_every_variant_and_draws_no_conclusion(gpubench):
    results = by_variant(gpubench.json(*QUICK, "-s", "33x17", "--inject-fault=last", expect=1))
    assert list(results) == VARIANTS
    for result in results.values():
        (fault,) = result["faults"]
        assert (result["metrics"]["mismatches"], fault["index"]) == (1, 33 * 17 - 1)
    assert "memset_effect" not in results["memset"]["details"]


def test_one_sentence_for_each_block_shape_says_what_the_memset_changed(gpubench):
    out = gpubench(*QUICK, 5, "--variant", "no-memset,memset", "--block", "32x4,8x8").out
    assert [out.count(f"In {block} blocks the memset made") for block in ("32x4", "8x8")] == [1, 1]


@pytest.mark.sim_only
def test_counters_that_cannot_be_had_are_unknown_with_the_reason(gpubench):
    result = gpubench.json(*QUICK, 3, "--variant", "memset").result
    assert result["metrics"]["bytes_to_device"] is None
    assert "cupti" in result["details"]["migration_unavailable"].lower()
    assert any("unavailable" in note for note in result["notes"])


@pytest.mark.sim_only
@pytest.mark.parametrize("sim", ["cupti", "cupti,cupti-lost=3"])
@pytest.mark.parametrize(("size", "bands"), [("64", 4), ("33x70", 3), ("2000x3", 1)])
def test_counted_passes_add_in_bands_until_two_agree(gpubench, sim, size, bands):
    arguments = ("-s", size, "--variant", "memset", "--block", "32x8")
    result = gpubench.json(*QUICK, *arguments, sim=sim).result
    assert result["details"]["migration"]["first_kernel"]["bytes_to_device"] == 4096 * bands


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("sim", "why"),
    [
        ("cupti-lost=99", "differed from pass to pass"),
        ("cupti-dropped=1", "dropped 2 records"),
        ("cupti-keeps-buffer", "did not deliver"),
        ("cupti-silent", "no records"),
    ],
)
def test_counts_that_may_be_short_are_withheld(gpubench, sim, why):
    result = gpubench.json(*QUICK, 3, "--variant", "memset", sim=f"cupti,{sim}").result
    assert result["metrics"]["bytes_to_device"] is None
    assert why in result["details"]["migration_unavailable"]


@pytest.mark.whole_gpu
def test_the_bytes_migrated_are_the_matrices(gpubench):
    results = gpubench.json(*QUICK, "-s", "1024,4096", "--variant", ",".join(MANAGED)).results
    for result in results:
        if why := result["details"].get("migration_unavailable"):
            assert "records" not in why, "CUPTI ran, but its counts were withheld"
            pytest.skip(why)
        variant, phases = result["variant"], result["details"]["migration"]
        matrix = 4 * result["params"]["size"] ** 2
        moves_in = "prefetch" if variant == "prefetch" else "first_kernel"
        assert phases[moves_in]["bytes_to_device"] == (3 if variant == "memset" else 2) * matrix
        assert phases["read_back"]["bytes_to_host"] == matrix
        assert not any(phases["resident_kernel"].values())
        assert (result["metrics"]["gpu_page_faults"] == 0) == (variant == "prefetch")


@pytest.mark.sim_only
def test_without_concurrent_access_hints_are_skipped_unless_named(gpubench):
    results = by_variant(gpubench.json(*QUICK, 3, sim="concurrent-managed=0"))
    skipped = {name: each["reason"] for name, each in results.items() if each["status"] == "skip"}
    assert list(skipped) == ["prefetch", "advise"]
    assert "concurrent managed access" in skipped["prefetch"]
    gpubench(*QUICK, 3, "--variant", "prefetch", sim="concurrent-managed=0", expect=3)


@pytest.mark.sim_only
@pytest.mark.parametrize(("size", "sim"), [("12", ""), ("30", ""), ("10", "used-mib=54")])
def test_more_than_is_free_is_refused(gpubench, size, sim):
    for result in gpubench.json(*QUICK, size, sim=sim, expect=3).results:
        assert "too little GPU memory" in result["reason"]


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("4096", "not an exponent"),
        ("twelve", "not an exponent"),
        ("5 -s 32", "not both"),
        ("--block 64x32", "--block"),
        ("--repeats 2", "--repeats"),
        ("-s 4x5 --inject-fault=20", "0 to 19"),
    ],
)
def test_bad_input_is_refused(gpubench, arguments, cause):
    assert cause in gpubench("matadd-managed", *arguments.split(), expect=2).err
