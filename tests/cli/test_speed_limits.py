"""Where a slow GPU gets a warning, where it fails, and where it is not judged."""

import itertools

import pytest

pytestmark = pytest.mark.sim_only

COPY = ("bandwidth", "--variant", "device-to-device")
PRODUCT = ("matmul-stress", "-d", "all", "--precision", "fp32", "--duration", "20ms")


def verdict_of(gpubench, *command, sim):
    """The verdict on the last GPU."""
    return gpubench.json(*command, sim=sim, expect=None).report["verdicts"][-1]


def outcome(verdict):
    return verdict["status"], {f["code"] for f in verdict["findings"] if "slow" in f["text"]}


@pytest.mark.parametrize(
    ("card", "percent", "status", "codes"),
    [
        ("h100", 71, "pass", set()),
        ("h100", 69, "pass", {"memory-below-normal"}),
        ("h100", 51, "pass", {"memory-below-normal"}),
        ("h100", 49, "fail", {"memory-slow"}),
        ("p100", 61, "pass", set()),
        ("l40s", 61, "pass", set()),
        ("t4", 59, "pass", {"memory-below-normal"}),
        ("t4", 49, "fail", {"memory-slow"}),
    ],
)
def test_memory_against_its_pins(gpubench, card, percent, status, codes):
    verdict = verdict_of(gpubench, *COPY, sim=f"card={card},copy-percent={percent}")
    assert outcome(verdict) == (status, codes)


def test_strict_fails_what_is_only_below_normal(gpubench):
    assert verdict_of(gpubench, *COPY, "--strict", sim="copy-percent=55")["status"] == "fail"


@pytest.mark.parametrize(
    ("sim", "status", "codes"),
    [
        ("kernel-percent@1=82", "pass", set()),
        ("kernel-percent@1=77", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent@1=72", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent@1=67", "fail", {"arithmetic-slow"}),
        ("kernel-percent@1=50,card@0=a10,card@1=l4", "pass", set()),
    ],
)
def test_arithmetic_against_like_gpus(gpubench, sim, status, codes):
    assert outcome(verdict_of(gpubench, *PRODUCT, sim=f"gpus=2,{sim}")) == (status, codes)


@pytest.mark.parametrize(
    ("sim", "status", "codes"),
    [
        ("kernel-percent=52", "pass", set()),
        ("kernel-percent=42", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent=30", "fail", {"arithmetic-slow"}),
        ("kernel-percent=30,gpus=2", "fail", {"arithmetic-slow"}),
        ("kernel-percent=30,sm-mhz=450", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent=30,slowdown=4", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent=30,sm-mhz=550,slowdown=4,card=t4", "pass", set()),
        ("kernel-percent=35,sm-mhz=800,slowdown=4,card=l4", "pass", set()),
        ("kernel-percent=45,card=rtx4090", "pass", set()),
        ("kernel-percent=30,card=rtx4090", "pass", {"arithmetic-below-normal"}),
        ("kernel-percent=8,sm-mhz=550,slowdown=4,card=t4", "fail", {"arithmetic-slow"}),
    ],
)
def test_arithmetic_against_the_cards_own_units(gpubench, sim, status, codes):
    assert outcome(verdict_of(gpubench, *PRODUCT, sim=sim)) == (status, codes)


@pytest.mark.parametrize("blindfold", ["nvml-missing", "nvml-code=9"])
@pytest.mark.parametrize(
    ("percent", "evidence", "codes"),
    [(60, "shown", []), (20, "not-shown", ["speed-not-shown"]), (5, "failed", ["arithmetic-slow"])],
)
def test_a_rate_that_needs_an_unseen_power_cap_shows_nothing(
    gpubench, blindfold, percent, evidence, codes
):
    verdict = verdict_of(gpubench, *PRODUCT, sim=f"{blindfold},kernel-percent={percent}")
    assert verdict["evidence"]["speed"] == evidence
    assert [finding["code"] for finding in verdict["findings"]] == codes


SHORT_TRIAL = ("matmul-stress", "--precision", "fp32", "--duration", "1ms", "--strict")


def test_a_stall_between_the_sets_of_a_short_trial_is_not_in_its_rate(gpubench):
    call = gpubench.call_number("cudaEventElapsedTime", *SHORT_TRIAL)
    steady, stalled = (
        gpubench.json(*SHORT_TRIAL, sim=sim).result["metrics"] for sim in ("", f"stall-call={call}")
    )
    assert stalled["flops_per_second"] == pytest.approx(steady["flops_per_second"], rel=0.01)


def test_a_stall_within_a_set_is_not_held_against_the_card(gpubench):
    call = gpubench.call_number("cudaEventRecord", *SHORT_TRIAL) + 1
    result = gpubench.json(*SHORT_TRIAL, sim=f"stall-call={call}").result
    limit, retimed = (result["details"][f"{n}_peak_ratio"] for n in ("normal", "retimed"))
    assert result["metrics"]["peak_ratio"] < limit < retimed


@pytest.mark.parametrize("work", [("-s", 32), ("--variant", "naive", "-s", 96)])
def test_a_small_product_or_a_slow_kernel_has_a_share_but_no_limit(gpubench, work):
    report = gpubench.json(*PRODUCT, *work, "--strict", sim="kernel-percent=10").report
    assert 0 < report["results"][0]["metrics"]["peak_ratio"] < 0.2
    assert "speed" not in report["verdicts"][0]["evidence"]


@pytest.mark.parametrize(
    ("sim", "codes"),
    [
        ("time-share=90", []),
        ("time-share=70", ["time-shared"]),
        ("time-share=20", ["time-shared"]),
        ("time-share=50,nvml-missing", ["time-shared"]),
        ("time-share=50,vgpu", []),
    ],
)
def test_a_hidden_process_is_a_finding_and_no_fault_of_the_card(gpubench, sim, codes):
    verdict = verdict_of(gpubench, *PRODUCT, sim=sim)
    assert (verdict["status"], [f["code"] for f in verdict["findings"]]) == ("pass", codes)


@pytest.mark.parametrize(("megahertz", "status"), [(440, "fail"), (1400, "pass")])
def test_the_clock_of_an_integrated_gpu_is_judged(gpubench, megahertz, status):
    sim = f"card=gb10,integrated,sm-mhz={megahertz}"
    assert verdict_of(gpubench, "coretest", "--variant", "speed", sim=sim)["status"] == status


@pytest.mark.parametrize(
    ("mode", "name"), [("mig", "MIG"), ("wsl", "WSL2"), ("integrated", "integrated")]
)
@pytest.mark.parametrize("command", [COPY, PRODUCT])
def test_a_shared_gpu_is_not_judged_and_says_so(gpubench, mode, name, command):
    verdict = verdict_of(gpubench, *command, "-d", "all", sim=f"gpus=2,{mode},slow@1=3")
    assert outcome(verdict) == ("pass", set())
    speed, reach = [line for line in verdict["not_tested"] if name in line]
    assert speed.startswith("speed limits: ")
    assert "memory" in reach


@pytest.mark.parametrize("factors", list(itertools.permutations([20, 17, 10])))
def test_who_is_blamed_does_not_depend_on_the_order(gpubench, factors):
    sim = ",".join(f"kernel-percent@{gpu}={1000 // f}" for gpu, f in enumerate(factors))
    verdicts = gpubench.json(*PRODUCT, sim=f"gpus=3,{sim}", expect=1).report["verdicts"]
    assert [v["status"] == "fail" for v in verdicts] == [factor > 10 for factor in factors]


@pytest.mark.parametrize(("precision", "exit_status"), [("fp64", 1), ("fp32", 0)])
def test_a_requirement_can_name_one_precision(gpubench, precision, exit_status):
    command = ("gaussian", "-s", 32, "--variant", "fan", "--precision", "fp32,fp64")
    limit = f"gaussian.fan.{precision}.residual>=1e-12"
    gpubench(*command, "--require", limit, expect=exit_status)


def test_a_simulated_rate_does_not_follow_the_load_on_the_host(gpubench):
    rates = [
        gpubench.json(*PRODUCT, "-s", 32, "--duration", duration).result["metrics"][
            "flops_per_second"
        ]
        for duration in ("1ms", "400ms")
    ]
    assert rates[0] == pytest.approx(rates[1], rel=0.1)
