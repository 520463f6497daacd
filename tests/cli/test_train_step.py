"""train-step: its checks, the vote between GPUs, and the cards that it fits on."""

import pytest
from harness import alone

BRIEF = ("train-step", "--duration", "1ms", "--seed", 5)
ONE_GPU = (*BRIEF, "--device", 0)
SMALL = (*BRIEF, "--size", 128)
# Bit 5 of one of the first weights. Both runs of a step read the same wrong weight.
STUCK_WEIGHT = "stuck-high@1=4096"


def codes(outcome):
    """For each GPU."""
    verdicts = outcome.report["verdicts"]
    return [[finding["code"] for finding in verdict["findings"]] for verdict in verdicts]


@alone
def test_every_sm_is_verified_and_only_the_seed_and_size_decide_the_digest(gpubench, card):
    command = SMALL if card == "simulated" else ONE_GPU
    outcome = gpubench.json(*command)
    result = outcome.result
    metrics, details = result["metrics"], result["details"]
    assert (result["variant"], result["status"], codes(outcome)) == ("bf16", "pass", [[]])
    assert metrics["mismatches"] == 0
    assert metrics["steps_verified"] == metrics["iterations"] + 1 >= 2
    assert metrics["sms_verified"] == outcome.report["devices"][0]["sm_count"]
    tokens = 2 * metrics["iterations"] * result["params"]["size"]
    assert metrics["tokens_per_second"] == pytest.approx(tokens / metrics["total_seconds"], 1e-3)
    assert details["tiles_on_one_sm"] < details["tiles"] / 20
    assert 0 < details["sample_error_ratio"] <= 1
    assert details["loss"] > 0

    longer = gpubench.json(*command, "--duration", "1s").result
    assert longer["details"]["digest"] == details["digest"]
    reseeded = gpubench.json(*command, "--seed", 6).result
    assert reseeded["details"]["digest"] != details["digest"]


@alone
def test_a_size_need_not_fill_a_tile(gpubench, card):
    results = gpubench.json(
        *ONE_GPU, "--size", "1,127" if card == "simulated" else "1,4200"
    ).results
    assert [result["status"] for result in results] == ["pass", "pass"]
    assert results[0]["params"]["size"] == 1
    assert results[0]["details"]["digest"] != results[1]["details"]["digest"]


@alone
def test_one_flipped_bit_is_named_with_its_step_operation_and_sm(gpubench, card):
    result = gpubench.json(
        *ONE_GPU, "--size", 128 if card == "simulated" else 8192, "--inject-fault=3", expect=1
    ).result
    (fault,) = result["faults"]
    assert (fault["step"], fault["operation"], fault["sm"]) == (1, "qkv", 3)
    assert result["reason"] == "SM 3 computed a wrong answer (step 1, qkv)"
    assert result["metrics"]["steps_verified"] == result["metrics"]["iterations"]
    assert "digest" not in result["details"]


@pytest.mark.sim_only
def test_a_bad_sm_is_named_and_its_gpu_has_no_vote(gpubench):
    outcome = gpubench.json(*SMALL, sim="card=a100,gpus=2,bad-sm@1=2", expect=1)
    assert codes(outcome) == [[], ["wrong-data"]]
    bad = outcome.results[1]
    assert {(f["operation"], f["sm"]) for f in bad["faults"]} == {("attention-norm", 2)}
    assert bad["metrics"]["steps_verified"] == 0


@pytest.mark.sim_only
def test_the_host_catches_a_fault_that_all_sms_share(gpubench):
    result = gpubench.json(*SMALL, sim="sms=1,bad-sm=0", expect=1).result
    fault = result["faults"][0]
    assert (fault["check"], fault["operation"], fault["sm"]) == ("sample", "attention-norm", None)


@pytest.mark.sim_only
def test_gpus_outvote_one_that_repeats_its_own_wrong_answer(gpubench):
    outcome = gpubench.json(*SMALL, sim=f"gpus=3,{STUCK_WEIGHT}", expect=1)
    assert codes(outcome) == [[], ["odd-digest"], []]
    assert [result["details"]["gpus_agreeing"] for result in outcome.results] == [2, 1, 2]
    assert "--device all" in outcome.report["verdicts"][1]["reproduce"]


@pytest.mark.sim_only
def test_a_gpu_with_bad_memory_does_not_tie_the_vote_with_a_healthy_one(gpubench, compare):
    sim = "gpus=2,sms=3,memory-mib=10,dead-word@0=8192"
    outcome = gpubench.json("check", "--level", "standard", "--seed", 43, sim=sim, expect=1)
    steps = [result for result in outcome.results if result["workload"] == "train-step"]
    assert len({step["details"]["digest"] for step in steps}) == 2
    # matadd-managed is timed by the host's real clock, so a loaded machine can make an outlier.
    steady = [result for result in outcome.results if result["workload"] != "matadd-managed"]
    compared = compare([outcome.report | {"results": steady}], expect=1)
    for report in (outcome.report, compared):
        sick, healthy = report["verdicts"]
        assert {finding["code"] for finding in sick["findings"]} == {"wrong-data"}
        assert healthy["status"] == "pass"


@pytest.mark.sim_only
def test_compare_holds_nodes_that_were_given_one_seed_against_each_other(gpubench, compare):
    sims = "node=1", "node=2,stuck-high=4096", "node=3"
    reports = [gpubench.json(*SMALL, sim=sim).report for sim in sims]
    verdicts = compare(reports, expect=1)["verdicts"]
    blamed = [v["device"] for v in verdicts for f in v["findings"] if f["code"] == "odd-digest"]
    assert blamed == [reports[1]["devices"][0]["uuid"]]


@pytest.mark.sim_only
def test_two_gpus_that_differ_do_not_pass_and_a_third_of_another_model_has_no_say(gpubench):
    outcome = gpubench.json(*SMALL, sim=f"gpus=3,{STUCK_WEIGHT},card@2=a10", expect=None)
    assert outcome.code != 0
    assert codes(outcome) == [["digests-differ"]] * 2 + [[]]


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("sim", "reason"), [("card=t4", "compute capability 8.0"), ("memory-mib=1", "of memory")]
)
def test_an_older_or_smaller_card_skips_with_the_reason(gpubench, sim, reason):
    result = gpubench.json(*BRIEF, sim=sim, expect=None).result
    assert result["status"] == "skip"
    assert reason in result["reason"]


@pytest.mark.sim_only
def test_the_default_size_shrinks_to_fit_and_a_given_one_does_not(gpubench):
    crowded = "used-mib=63"
    result = gpubench.json(*BRIEF, sim=crowded).result
    assert result["params"]["size"] == 128
    refused = gpubench.json(*BRIEF, "--size", 4096, sim=crowded, expect=3)
    assert codes(refused) == [["too-little-memory"]]


def test_a_size_past_the_limit_is_refused(gpubench):
    assert "--size" in gpubench("train-step", "--size", "1M", expect=2).err
