"""`check`: one verdict for each GPU."""

import re
import time

import pytest
from harness import alone

QUICK = [
    "sensors",
    "memtest",
    "coretest",
    "matmul-stress",
    "gaussian",
    "vecsub",
    "bandwidth",
    "scrub",
]
# The simulator pays for each SM and each byte.
SMALL = "sms=3,memory-mib=10"
on_simulator = pytest.mark.sim_only


def workloads(report):
    return list(dict.fromkeys(result["workload"] for result in report["results"]))


def untested(verdict):
    return "\n".join(verdict["not_tested"])


@alone
def test_a_healthy_gpu_passes_every_step(gpubench, card):
    report = gpubench.json("check", "-d", 0, sim=SMALL).report
    assert workloads(report) == QUICK
    formats = [
        r["params"]["precision"] for r in report["results"] if r["workload"] == "matmul-stress"
    ]
    assert set(formats) == {"fp64", "fp32", "tf32", "bf16", "fp16", "fp8", "int8"}
    (verdict,) = report["verdicts"]
    assert (verdict["status"], verdict["reason"]) == ("pass", None)
    assert verdict["device"] == report["devices"][0]["uuid"]
    assert verdict["evidence"]["speed"] == "shown" and "speed" not in untested(verdict)
    assert card == "real" or "bf16" in untested(verdict)


@alone
def test_an_injected_fault_fails_every_workload(gpubench, card):
    report = gpubench.json("check", "-d", 0, "--inject-fault", sim=SMALL, expect=1).report
    assert (report["injected"], report["simulated"]) == (True, card == "simulated")
    assert {r["workload"] for r in report["results"] if r["status"] == "fail"} == set(QUICK[1:])


@on_simulator
@pytest.mark.parametrize("level", [("standard",), ("burn", "--duration", "500ms")])
def test_longer_levels_add_managed_memory_and_every_memory_test(gpubench, level):
    report = gpubench.json("check", "--level", *level, sim=SMALL).report
    assert set(workloads(report)) == {*QUICK, "matadd-managed", "train-step"}
    order = [result["workload"] for result in report["results"]]
    assert order[order.index("train-step") + 1] == "coretest"
    assert "modulo-20" in [result["variant"] for result in report["results"]]
    assert "--level standard" not in untested(report["verdicts"][0])


@on_simulator
def test_eight_gpus_of_which_one_hangs_one_has_a_bad_sm_and_one_is_slow(gpubench):
    sim = f"gpus=8,{SMALL},hang@2=40,bad-sm@4=1,slow@7=3"
    report = gpubench.json("check", "--timeout", "20s", sim=sim, expect=1).report
    verdicts = report["verdicts"]
    assert [gpu for gpu, v in enumerate(verdicts) if v["status"] != "pass"] == [2, 4, 7]
    assert {verdicts[gpu]["status"] for gpu in (2, 4, 7)} == {"fail"}
    assert "hung in phase 'memtest" in verdicts[2]["reason"]
    assert "scrub global: not run" in untested(verdicts[2])
    assert "SM 1" in verdicts[4]["reason"]
    assert "slow arithmetic" in verdicts[7]["reason"]


@on_simulator
def test_a_lone_slow_gpu_is_caught_by_its_own_pins(gpubench):
    (verdict,) = gpubench.json("check", sim=f"{SMALL},slow=2", expect=1).report["verdicts"]
    assert "slow memory" in verdict["reason"]
    assert "45% of its pin rate" in verdict["reason"]


@on_simulator
@pytest.mark.parametrize(("kind", "why"), [("mig", "MIG slice"), ("integrated", "integrated")])
def test_speed_limits_are_not_applied_where_they_are_unfair(gpubench, kind, why):
    report = gpubench.json("check", sim=f"{SMALL},gpus=2,{kind}@1,slow@1=3").report
    assert re.search(f"speed limits: .*{why}", untested(report["verdicts"][1]))


@on_simulator
def test_the_line_says_when_only_some_speeds_were_judged(gpubench):
    out = gpubench("check", "-q", sim=f"{SMALL},gpus=2,integrated@1,kernel-percent@1=30").out
    assert ["judged only in part" in line for line in out.splitlines()[:2]] == [False, True]


@on_simulator
def test_bad_memory_is_reproduced_on_that_gpu_alone(gpubench):
    report = gpubench.json("check", sim=f"{SMALL},gpus=2,stuck-high@1=8192", expect=1).report
    verdict = report["verdicts"][1]
    assert f"memtest --device {verdict['device']} " in verdict["reproduce"]


@on_simulator
def test_what_a_run_allowed_is_in_the_last_line_of_many_runs(gpubench, tmp_path):
    gpubench("health", "-o", tmp_path / "0.json", sim="node=0")
    allowed = ("--allow", "remap-failed")
    gpubench("health", *allowed, "-o", tmp_path / "1.json", sim="node=1,remap-failed")
    for command in ("compare", "report"):
        assert "remap-failed was allowed" in gpubench(command, tmp_path, "-q").out


@on_simulator
def test_a_busy_card_is_an_error_before_anything_is_allocated(gpubench):
    outcome = gpubench.json("check", sim=f"{SMALL},gpus=2,busy@1=4242,trace", expect=3)
    assert [verdict["status"] for verdict in outcome.report["verdicts"]] == ["pass", "error"]
    assert "busy" in outcome.report["verdicts"][1]["reason"]
    assert not re.search("on GPU 1: (cudaSetDevice|cudaMalloc)", outcome.err)


@on_simulator
@pytest.mark.parametrize("fault", ["remap-pending", "remap-failed", "new-ecc-uncorrectable=1"])
def test_sensors_can_fail_a_card_whose_answers_are_right(gpubench, fault):
    assert (
        gpubench.json("check", sim=f"{SMALL},{fault}", expect=1).report["verdicts"][0]["status"]
        == "fail"
    )


@on_simulator
def test_without_nvml_the_sensors_are_listed_as_not_tested(gpubench):
    assert "sensors cannot be read" in untested(
        gpubench.json("check", sim=f"{SMALL},nvml-missing").report["verdicts"][0]
    )


@on_simulator
def test_quiet_text_is_one_line_for_each_gpu(gpubench):
    lines = gpubench("check", "-q", sim=f"{SMALL},gpus=2,bad-sm@1=2", expect=1).out.splitlines()
    assert len(lines) == 2
    assert re.fullmatch(r"GPU 0 \(GPU-[-0-9a-f]{36}\): PASS \(simulated\): Simulated GPU", lines[0])
    assert re.fullmatch(
        r"GPU 1 \(GPU-[-0-9a-f]{36}\): FAIL \(simulated\): coretest fp32: SM 2, .*", lines[1]
    )


@on_simulator
@pytest.mark.parametrize("sim", ["", "bad-sm=1"])
def test_a_missing_gpu_gets_a_line_of_its_own(gpubench, sim):
    shown = gpubench(
        "check", "-q", "--expect-gpus", 2, sim=f"{SMALL},{sim}", expect=1
    ).out.splitlines()
    assert len(shown) == 2
    assert "a GPU is missing" in shown[-1]


@on_simulator
def test_a_users_floor_reaches_the_verdict(gpubench):
    floor = "vecsub.bytes_per_second>=2e12"
    (verdict,) = gpubench.json("check", "--require", floor, sim=SMALL, expect=1).report["verdicts"]
    assert floor in verdict["reason"]


@on_simulator
def test_no_csv_column_of_any_workload_needs_a_prefix_to_be_unique(gpubench):
    header = gpubench("check", "--level", "standard", "--format", "csv", sim=SMALL).out.partition(
        "\n"
    )[0]
    assert {"passes", "passes_done"} <= set(header.split(","))
    assert not re.search(",(param|metric)_", header)


@on_simulator
def test_a_burn_is_no_shorter_on_a_card_that_skips_train_step(gpubench):
    start = time.monotonic()
    gpubench("check", "--level", "burn", "--duration", "5s", sim="card=t4,memory-mib=10,sms=2")
    assert time.monotonic() - start > 4.5


@on_simulator
def test_a_card_that_skips_train_step_keeps_its_place_in_later_groups(gpubench):
    sim = f"gpus=2,{SMALL},card@0=a10,card@1=t4"
    results = gpubench.json("check", "--level", "standard", sim=sim).results
    statuses = [(result["workload"], result["status"]) for result in results]
    assert [status for name, status in statuses if name == "train-step"] == ["pass", "skip"]
    assert {status for name, status in statuses if name == "links"} == {"pass"}
