"""matmul-stress: every kernel at awkward sizes, faults blamed on the right SM, and telemetry."""

import math
import re
import shlex
import signal
import time

import pytest

FORMATS = ["fp64", "fp32", "tf32", "bf16", "fp16", "fp8", "int8"]
BRIEF = ("matmul-stress", "-d", 0, "--duration", "20ms")
WIDE = 1_000_000_001  # the first set of inputs that span the exponents
on_simulator = pytest.mark.sim_only
TINY = (*BRIEF, "-s", 40, "--memory", "4M", "--variant", "naive", "--precision", "fp32")


def every_variant(*portable, real=()):
    return pytest.mark.parametrize(
        "variant", [*portable, *(pytest.param(name, marks=pytest.mark.gpu_only) for name in real)]
    )


def run_variant(gpubench, variant, *arguments, expect=0):
    """The results of the formats that the card and the variant have."""
    outcome = gpubench.json(*BRIEF, "--variant", variant, *arguments, expect=None)
    if outcome.code == 3 and re.search("needs compute capability|libcublas", outcome.err):
        pytest.skip(outcome.err)
    assert outcome.code == expect, outcome.err + outcome.out
    return [result for result in outcome.results if result["status"] != "skip"]


@every_variant("tiled", "naive", real=("wgmma", "mma", "wmma", "cublas"))
def test_any_size_is_verified(gpubench, variant):
    sizes = "1,17,130" if gpubench.simulated else "1,17,257,1000"
    memory = "4M" if gpubench.simulated else "64M"
    for result in run_variant(gpubench, variant, "-s", sizes, "--memory", memory):
        metrics, size = result["metrics"], result["params"]["size"]
        assert (result["status"], result["variant"], metrics["mismatches"]) == ("pass", variant, 0)
        assert metrics["products_verified"] == metrics["iterations"] >= 12
        assert result["details"]["input_sets"] >= 3
        operations = 2 * size**3 * metrics["iterations"]
        assert metrics["flops_per_second"] == pytest.approx(operations / metrics["total_seconds"])


def shape_of(result):
    return tuple(result["params"][name] for name in ("size", "size_y", "size_z"))


@every_variant("tiled", "naive", real=("wgmma", "mma", "wmma", "cublas"))
def test_any_shape_is_verified(gpubench, variant):
    shapes = [(3, 70, 5), (130, 2, 33), (5, 9, 300)]
    if not gpubench.simulated:
        shapes = [(3, 700, 5), (1300, 2, 330), (100, 300, 20000)]
        shapes += [(13, 17001, 330), (101, 17001, 330)]  # wide enough for the larger thin tiles
    sizes = ",".join("x".join(map(str, shape)) for shape in shapes)
    memory = "4M" if gpubench.simulated else "256M"
    results = run_variant(gpubench, variant, "-s", sizes, "--memory", memory)
    assert list(dict.fromkeys(map(shape_of, results))) == shapes
    for result in results:
        metrics = result["metrics"]
        assert metrics["products_verified"] == metrics["iterations"] >= 12
        operations = 2 * math.prod(shape_of(result)) * metrics["iterations"]
        assert metrics["flops_per_second"] == pytest.approx(operations / metrics["total_seconds"])


@pytest.mark.parametrize(
    "size", ["4x5", "4x5x", "x4x5", "4xx5", "4x5x6x7", "4x0x5", "4x5x1G", "1..4x5x6"]
)
def test_a_bad_shape_is_refused(gpubench, size):
    assert "--size" in gpubench("matmul-stress", "-s", size, expect=2).err


SPLIT = ("--precision", "fp64", "--variant", "tiled", "--memory", "4M")


@on_simulator
@pytest.mark.parametrize("input_set", [1, 2], ids=["integers", "full-entropy"])
def test_a_fault_in_a_partial_product_names_its_sm_once(gpubench, input_set):
    arguments = ("-s", "5x9x256", "--input-set", input_set, "--inject-fault=2")
    result = gpubench.json(*BRIEF, *SPLIT, *arguments, expect=1).result
    assert result["details"]["k_splits"] == 2
    assert_names_sm(result, 2)
    assert (result["faults"][0]["row"], result["faults"][0]["column"]) == (0, 0)
    assert "--size 5x9x256 " in result["details"]["replay"]


@on_simulator
def test_a_wrong_sum_of_partial_products_is_caught(gpubench):
    arguments = (*BRIEF, *SPLIT, "-s", "5x9x256", "--input-set", 2, "--memory", "600K")
    allocations = re.findall(r"allocated (\d+) bytes", gpubench(*arguments, sim="trace").err)
    # The sum lies before two partial products. Small allocations that were freed move it a little.
    middle_of_sum = sum(map(int, allocations)) - 5 * (128 * 64 * 8) // 2
    result = gpubench.json(*arguments, sim=f"stuck-high={middle_of_sum}", expect=1).result
    assert {(fault["tile"], fault["sm"]) for fault in result["faults"]} == {(0, None)}


@pytest.mark.whole_gpu
def test_a_fault_in_a_partial_product_names_its_sm_in_every_format(gpubench):
    arguments = ("-s", "512x512x65536", "--memory", "1G", "--inject-fault=7")
    for result in run_variant(gpubench, "auto", *arguments, expect=1):
        assert result["details"]["k_splits"] > 1
        assert_names_sm(result, 7)


@on_simulator
def test_blackwell_without_cublas_says_that_the_load_was_partial(gpubench):
    def findings(card, *arguments):
        outcome = gpubench.json(*BRIEF, "-s", 8, "--memory", "4M", *arguments, sim=f"card={card}")
        return [(f["code"], f["severity"]) for f in outcome.report["verdicts"][0]["findings"]]

    assert findings("b200").count(("partial-load", "warning")) == 1
    assert ("partial-load", "warning") not in findings("b200", "--precision", "fp32")
    assert ("partial-load", "warning") not in findings("rtx5090")


@pytest.mark.whole_gpu
def test_a_large_odd_size_works_every_sm_in_every_format(gpubench):
    report = gpubench.json(*BRIEF, "-s", 8191).report
    assert list(dict.fromkeys(r["params"]["precision"] for r in report["results"])) == FORMATS
    assert ("tiled", "fp64") in [
        (r["variant"], r["params"]["precision"]) for r in report["results"]
    ]
    for result in (result for result in report["results"] if result["status"] != "skip"):
        if result["variant"] == "cublas":
            continue
        assert result["metrics"]["sms_verified"] == report["devices"][0]["sm_count"]
        # The GPU places the blocks, so of some thousands of tiles one may stay put four times.
        assert result["details"]["tiles_on_one_sm"] < 10


@pytest.mark.whole_gpu
def test_a_long_product_is_launched_in_slices(gpubench):
    (result,) = run_variant(gpubench, "naive", "-s", 8192, "--precision", "fp32", "--memory", "1G")
    assert result["details"]["launches_per_product"] > 1
    assert result["metrics"]["products_verified"] == result["metrics"]["iterations"]


def assert_names_sm(result, sm):
    (fault,) = result["faults"]
    assert (fault["sm"], fault["precision"]) == (sm, result["params"]["precision"])
    assert fault["iteration"] >= 1 and fault["tile"] >= 0
    assert f"SM {sm} " in result["reason"]
    assert result["metrics"]["mismatches"] == 1
    assert result["metrics"]["products_verified"] == result["metrics"]["iterations"] - 1


@on_simulator
@pytest.mark.parametrize("variant", ["tiled", "naive"])
@pytest.mark.parametrize("input_set", [1, 2, WIDE], ids=["integers", "full-entropy", "wide-range"])
def test_one_flipped_bit_names_its_sm(gpubench, variant, input_set):
    arguments = ("-s", 40, "--memory", "4M", "--input-set", input_set, "--inject-fault=2")
    for result in run_variant(gpubench, variant, *arguments, expect=1):
        assert_names_sm(result, 2)


@pytest.mark.whole_gpu
@pytest.mark.parametrize(
    ("variant", "size"), [("auto", 6000), ("mma", 4096), ("wmma", 4096), ("tiled", 4096)]
)
@pytest.mark.parametrize("input_set", [1, 2, WIDE], ids=["integers", "full-entropy", "wide-range"])
def test_one_flipped_bit_names_its_sm_in_every_format(gpubench, variant, size, input_set):
    arguments = ("-s", size, "--memory", "1G", "--input-set", input_set, "--inject-fault=7")
    for result in run_variant(gpubench, variant, *arguments, expect=1):
        assert_names_sm(result, 7)


@pytest.mark.gpu_only
def test_a_fault_under_cublas_is_caught_and_names_no_sm(gpubench):
    arguments = ("-s", 512, "--memory", "64M", "--inject-fault")
    for result in run_variant(gpubench, "cublas", *arguments, expect=1):
        assert [fault["sm"] for fault in result["faults"]] == [None]


def test_an_sm_that_the_card_lacks_is_bad_input(gpubench):
    assert "numbered 0 to" in gpubench(*TINY, "--inject-fault=1000", expect=2).err


@on_simulator
@pytest.mark.parametrize("variant", ["tiled", "naive"])
@pytest.mark.parametrize("input_set", [1, 2], ids=["integers", "full-entropy"])
def test_an_sm_that_is_always_wrong_is_named_alone(gpubench, variant, input_set):
    arguments = ("-s", 70, "--variant", variant, "--input-set", input_set, "--memory", "4M")
    report = gpubench.json(*BRIEF, *arguments, sim="bad-sm=3", expect=1).report
    for result in report["results"]:
        assert [entry["sm"] for entry in result["details"]["bad_sms"]] == [3]
        assert result["metrics"]["sms_verified"] < 4


@on_simulator
@pytest.mark.parametrize(("input_set", "check"), [(1, "checksum"), (2, "sample"), (WIDE, "sample")])
def test_an_error_that_every_sm_shares_is_caught(gpubench, input_set, check):
    result = gpubench.json(*TINY, "--input-set", input_set, sim="sms=1,bad-sm=0", expect=1).result
    assert result["faults"][0]["check"] == check
    assert result["metrics"]["products_verified"] == 0


@on_simulator
@pytest.mark.parametrize("input_set", [1, 2], ids=["integers", "full-entropy"])
def test_memory_that_loses_an_output_is_caught_and_no_sm_is_blamed(gpubench, input_set):
    arguments = (*TINY, "--memory", "64K", "--input-set", input_set)
    allocations = re.findall(r"allocated (\d+) bytes", gpubench(*arguments, sim="trace").err)
    last_output = sum(map(int, allocations)) - 4
    result = gpubench.json(*arguments, sim=f"stuck-high={last_output}", expect=1).result
    assert {(fault["check"], fault["sm"]) for fault in result["faults"]} == {("stored", None)}


@on_simulator
def test_the_replay_command_finds_the_same_sm(gpubench):
    first = gpubench.json(*TINY, "--seed", 9, sim="bad-sm=1", expect=1).result
    program, *replay = shlex.split(first["details"]["replay"])
    again = gpubench.json(*replay, "--duration", "20ms", sim="bad-sm=1", expect=1).result
    assert program == "gpubench"
    for field in ("sm", "input_set", "expected", "actual"):
        assert again["faults"][0][field] == first["faults"][0][field]


@on_simulator
def test_endless_faults_give_bounded_output(gpubench):
    outcome = gpubench(*TINY, "--duration", "1s", sim="bad-sm=1", expect=1)
    assert len((outcome.out + outcome.err).splitlines()) < 100  # a fault takes two or three


@on_simulator
def test_memory_is_what_the_products_rotate_through(gpubench):
    frame = gpubench.json(*TINY).result["metrics"]["working_set_bytes"]
    assert (
        gpubench.json(*TINY, "--memory", 2 * frame).result["metrics"]["memory_bytes"] == 2 * frame
    )
    assert "--memory" in gpubench(*TINY, "--memory", frame - 1, expect=3).err


@on_simulator
def test_formats_that_the_card_lacks_are_skipped_unless_named(gpubench):
    results = gpubench.json(*BRIEF, "-s", 8).results
    assert [result["status"] for result in results] == ["pass"] * 2 + ["skip"] * 5
    assert "8.0" in gpubench(*BRIEF, "--precision", "bf16", expect=3).err
    assert "libcublasLt" in gpubench(*BRIEF, "--variant", "cublas", expect=3).err


@pytest.mark.parametrize(
    "size", [pytest.param(96, marks=on_simulator), pytest.param(8192, marks=pytest.mark.whole_gpu)]
)
def test_ctrl_c_ends_it_within_two_seconds_with_what_was_verified(gpubench, size):
    process = gpubench.start("matmul-stress", "-d", 0, "-s", size, "--duration", "1h", "--json")
    row = process.stderr.readline()
    sent = time.monotonic()
    process.send_signal(signal.SIGINT)
    report = gpubench.finish(process, expect=128 + signal.SIGINT).report
    assert time.monotonic() - sent < 2
    assert re.search(r"iteration +\d+ .*s .*FLOP/s", row)
    assert report["status"] == "incomplete"
    assert report["results"][0]["metrics"]["products_verified"] > 0


@on_simulator
def test_compiling_the_kernels_takes_nothing_from_the_duration(gpubench):
    start = time.monotonic()
    gpubench(*TINY, "--duration", "2s", sim="compile-ms=2000")
    last_set = 0.5  # may be left out
    assert time.monotonic() - start > 2 + 2 - last_set


@on_simulator
def test_telemetry_is_a_series_with_power_and_efficiency(gpubench):
    result = gpubench.json(*TINY, "--duration", "1500ms").result
    metrics, series = result["metrics"], result["series"]
    assert metrics["power_watts"] == pytest.approx(250, rel=0.2)
    assert (metrics["power_limit_watts"], metrics["temperature_celsius"]) == (300, 40)
    efficiency = metrics["flops_per_second"] / metrics["power_watts"]
    assert metrics["flops_per_joule"] == pytest.approx(efficiency)
    assert len(series) >= 2
    assert {"power_watts", "temperature_celsius", "sm_clock_hertz", "slowdowns"} <= set(series[0])


@on_simulator
@pytest.mark.parametrize(
    ("sim", "status", "words"),
    [
        ("slowdown=0x04", "pass", None),
        ("slowdown=0x20", "pass", "software thermal"),
        ("slowdown=0x08", "fail", "hardware slowdown"),
        ("slowdown=0x40", "fail", "hardware thermal"),
        ("slowdown=0x80", "fail", "power brake"),
        ("new-ecc-uncorrectable=1", "fail", "uncorrectable"),
        ("xid=79", "fail", "Xid 79"),
        ("xid=13", "pass", "Xid 13"),
    ],
)
def test_what_the_sensors_report_is_judged(gpubench, sim, status, words):
    result = gpubench.json(*TINY, sim=sim, expect=None).result
    said = " ".join([result["reason"] or "", *result["warnings"]]).strip()
    assert result["status"] == status
    assert words in said if words else not said


@on_simulator
def test_missing_sensors_are_null_with_the_reason(gpubench):
    result = gpubench.json(*TINY, sim="nvml-missing").result
    assert result["metrics"]["power_watts"] is result["metrics"]["flops_per_joule"] is None
    assert "NVML" in result["details"]["unknown_sensors"]["power_watts"]
