"""coretest: a wrong instruction, memory word or speed is found, and its place is named."""

import re

import pytest
from harness import ROOT, alone

FAMILIES = ["integer", "fp32", "fp64", "half", "special", "convert", "warp", "atomic", "tensor"]
FMA = ("coretest", "--instruction", "fma.rn.f32")
SPEED = ("coretest", "--variant", "speed")
on_simulator = pytest.mark.sim_only


def codes(result):
    return [finding["code"] for finding in result.get("findings", [])]


def place(fault):
    return fault["sm"], fault["scheduler"], fault["lane"]


@alone
def test_a_healthy_gpu_passes_on_every_sm(gpubench, card):
    report = gpubench.json("coretest", "-d", 0).report
    results = {result["variant"]: result for result in report["results"]}
    assert list(results) == [*FAMILIES, "mixed", "memory", "speed"]
    for result in results.values():
        metrics = result["metrics"]
        assert result["status"] == "pass"
        assert metrics["sms_verified"] == report["devices"][0]["sm_count"]
        assert metrics["results_verified"] > 0 and metrics["mismatches"] == 0
        assert result["details"]["not_reached"] == []
    assert all(results[family]["metrics"]["results_recomputed"] > 0 for family in FAMILIES)
    table = (ROOT / "src/workloads/coretest/instructions.def").read_text()
    portable = len(re.findall(r"^ROW\(\w+, 60,", table, re.MULTILINE))
    assert sum(results[family]["metrics"]["instructions"] for family in FAMILIES) >= portable


@pytest.mark.parametrize("name", ["fma.rn.f32", "add.rz.f64", "shfl.sync.up.b32"])
def test_an_injected_fault_is_named_with_its_operands(gpubench, name):
    asked = ("coretest", "-d", 0, "--instruction", name, "--inject-fault=1")
    result = gpubench.json(*asked, expect=1).result
    (fault,) = result["faults"]
    assert (*place(fault), fault["instruction"], fault["repeats"]) == (1, 2, 5, name, True)
    assert int(fault["expected"], 16) ^ int(fault["actual"], 16) == 1
    assert result["reason"] == (
        f"SM 1, scheduler 2, lane 5: {name}({', '.join(fault['operands'])}) "
        f"gave {fault['actual']}, not {fault['expected']}; it repeats"
    )
    assert result["details"]["wrong_sms"] == [1]


def test_an_injected_fault_is_found_in_each_memory(gpubench):
    asked = ("coretest", "-d", 0, "--variant", "memory", "--inject-fault=2")
    wrong = gpubench.json(*asked, expect=1).result["details"]["wrong_instructions"]
    assert {entry["sm"] for entry in wrong} == {2}
    names = {entry["instruction"] for entry in wrong}
    assert names >= {"registers", "shared-memory", "l1-cache", "constant-cache"}


def test_the_sweep_and_the_speed_test_check_their_answers_too(gpubench):
    asked = ("--variant", "sweep,speed", "--instruction", "ex2.*", "--inject-fault=3")
    results = gpubench.json("coretest", "-d", 0, *asked, expect=1).results
    assert [result["details"]["wrong_sms"] for result in results] == [[3], [3]]


def test_the_seed_chooses_the_operands(gpubench):
    def operands(seed):
        outcome = gpubench.json(*FMA, "-d", 0, "--inject-fault", "--seed", seed, expect=1)
        return outcome.result["faults"][0]["operands"]

    assert operands(1) == operands(1) != operands(2)


def test_rounds_and_duration_add_work(gpubench):
    one, three = (gpubench.json(*FMA, "-d", 0, "--rounds", n).result["metrics"] for n in (1, 3))
    assert three["rounds_done"] == 3
    assert three["results_verified"] >= 3 * one["results_verified"]
    assert gpubench.json(*FMA, "-d", 0, "--duration", "500ms").report["seconds"] >= 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--instruction", "fma.f33"), "none is named 'fma.f33'"),
        (("--rounds", 0), "--rounds"),
        (("--inject-fault=900",), "no such SM"),
    ],
)
def test_bad_input_is_refused(gpubench, arguments, message):
    outcome = gpubench("coretest", "-d", 0, *arguments, expect=2)
    assert message in outcome.err + outcome.out


def test_text_has_a_line_for_each_variant(gpubench):
    shown = gpubench("coretest", "-d", 0, "--instruction", "abs.*").out
    assert re.search(r"variant +instructions +verified +SMs +wrong +status\n +integer +1 ", shown)


@on_simulator
def test_a_bad_sm_is_named(gpubench):
    result = gpubench.json(*FMA, sim="bad-sm=2", expect=1).result
    assert re.match(r"SM 2, .*: fma\.rn\.f32\(", result["reason"])
    assert (result["details"]["wrong_sms"], result["metrics"]["sms_verified"]) == ([2], 3)


@on_simulator
@pytest.mark.parametrize(
    "name",
    [
        "popc.b32",
        "mul.rp.f64",
        "fma.rn.f16x2",
        "ex2.approx.f32",
        "cvt.rzi.s32.f64",
        "vote.sync.ballot.b32",
        "atom.shared.cas.b32",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32",
    ],
)
def test_one_wrong_lane_loses_the_vote(gpubench, name):
    sim = f"wrong-instruction={name},wrong-sm=3,wrong-thread=39"
    result = gpubench.json("coretest", "--instruction", name, sim=sim, expect=1).result
    assert [(*place(f), f["instruction"]) for f in result["faults"]] == [(3, 1, 7, name)]


@on_simulator
def test_a_fault_that_all_sms_share_is_caught_by_the_cpu(gpubench):
    result = gpubench.json(*FMA, sim="wrong-instruction=fma.rn.f32", expect=1).result
    assert result["reason"].startswith("the SMs agree, but the CPU does not: fma.rn.f32(")
    assert place(result["faults"][0]) == (None, None, None)


@on_simulator
@pytest.mark.parametrize("wrong", [0, 1])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_with_no_majority_the_cpu_says_which_sm_is_wrong(gpubench, wrong, seed):
    sim = f"sms=2,wrong-instruction=fma.rn.f32,wrong-sm={wrong}"
    result = gpubench.json(*FMA, "--seed", seed, sim=sim, expect=1).result
    assert {fault["sm"] for fault in result["faults"]} == {wrong}
    assert (result["details"]["wrong_sms"], result["metrics"]["sms_verified"]) == ([wrong], 1)


@on_simulator
def test_a_fault_that_does_not_repeat_still_fails(gpubench):
    sim = "wrong-instruction=fma.rn.f32,wrong-sm=1,wrong-thread=0,wrong-launches=1"
    result = gpubench.json(*FMA, sim=sim, expect=1).result
    assert re.fullmatch(r"SM 1, scheduler 0, lane 0: .*; it did not repeat", result["reason"])
    assert result["faults"][0]["repeats"] is False


@on_simulator
def test_a_scheduler_that_was_not_reached_is_listed_and_is_no_pass(gpubench):
    result = gpubench.json(*FMA, sim="unreached-sm=2", expect=4).result
    assert result["status"] == "incomplete"
    assert result["details"]["not_reached"] == [{"sm": 2, "schedulers": [3]}]


@on_simulator
def test_one_slow_sm_is_found_on_a_lone_gpu(gpubench):
    result = gpubench.json(*SPEED, sim="slow-sm=2,slow-sm-percent=80", expect=1).result
    assert codes(result) == ["sm-slow"]
    assert "SM 2 runs at 80%" in result["reason"]
    assert codes(gpubench.json(*SPEED, sim="slow-sm=2,slow-sm-percent=95").result) == []


@on_simulator
@pytest.mark.parametrize(
    ("sim", "status", "found"),
    [
        ("sm-mhz=1200", 0, []),
        ("sm-mhz=900", 0, ["clock-below-normal"]),
        ("sm-mhz=600", 1, ["clock-low"]),
        ("sm-mhz=600,slowdown=4", 0, []),
        ("sm-mhz=300,slowdown=4", 1, ["clock-low"]),
        ("sm-mhz=300,integrated", 1, ["clock-low"]),
        ("sm-mhz=300,vgpu", 0, []),
    ],
)
def test_a_low_clock_is_a_fault_unless_a_power_cap_explains_it(gpubench, sim, status, found):
    result = gpubench.json(*SPEED, sim=sim, expect=status).result
    assert codes(result) == found


@on_simulator
def test_code_for_an_older_card_says_what_it_leaves_out(gpubench):
    asked = ("coretest", "--instruction", "max.*f32")
    result = gpubench.json(*asked, sim="card=a100,sms=4,code=75").result
    assert result["metrics"]["instructions"] == 1
    assert "compute capability 7.5, so its newer instructions" in result["notes"][0]
    assert gpubench.json(*asked, sim="card=a100,sms=4").result["notes"] == []


@on_simulator
def test_a_burn_alternates_products_and_coretest_with_new_seeds(gpubench):
    results = gpubench.json("check", "--level", "burn", "--duration", "500ms").results
    turns = [
        (result["workload"], result["params"]["seed"])
        for result in results
        if result["workload"] == "matmul-stress" or result["variant"] == "fp32"
    ]
    names, seeds = zip(*dict.fromkeys(turns), strict=True)
    assert names == ("matmul-stress", "coretest") * 2
    assert seeds[1] != seeds[3]
