"""Options, lists and help."""

import re

import pytest

pytestmark = pytest.mark.sim_only

TUNED = ("vecsub", "--variant", "tuned")


def commands(gpubench):
    listing = gpubench("--help").out.split("Commands:\n")[1].split("Examples:")[0]
    return re.findall(r"^  (\S+)", listing, re.MULTILINE)


def test_every_command_of_the_contract_has_help_with_examples(gpubench):
    names = commands(gpubench)
    assert set(names) >= {
        *("scrub", "memtest", "matmul-stress", "gaussian", "matadd-managed", "vecsub"),
        *("train-step", "bandwidth", "check", "info", "report", "compare"),
    }
    assert names[:2] == ["check", "health"] and "sensors" not in names
    for name in names:
        text = gpubench(name, "--help").out
        assert text.startswith(f"Usage: gpubench {name} ")
        assert f"Examples:\n  gpubench {name}" in text
    assert gpubench("help", "vecsub").out == gpubench("vecsub", "-h").out


def test_version(gpubench):
    version = re.fullmatch(r"gpubench (\d+\.\d+\.\d+) \(simulator\)\n", gpubench("--version").out)
    assert version[1] == gpubench.json("info").report["version"]


def test_no_command_is_a_usage_error(gpubench):
    assert "Commands:" in gpubench(expect=2).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("frobnicate", "'frobnicate' is not a command"),
        ("vecsub --bogus", "--bogus"),
        ("vecsub --size", "requires an argument"),
        ("vecsub extra", "unexpected argument 'extra'"),
        ("vecsub --inject-fault 5", "--inject-fault=WHERE"),
        ("vecsub --inject-fault=soon", "--inject-fault: 'soon'"),
        ("vecsub -s 0", "--size: '0' is too small"),
        ("vecsub -s -5", "--size: '-5' is not a whole number"),
        ("vecsub -s 1.5", "'1.5' is not a whole number"),
        ("vecsub -s 12Q", "'12Q'"),
        ("vecsub -s nan", "'nan'"),
        ("vecsub -s 50%", "'50%'"),
        ("vecsub -s 4x4", "'4x4'"),
        ("vecsub -s 1,,2", "empty"),
        ("vecsub -s 8..2", "runs backwards"),
        ("vecsub -s 99999999999999999999", "too large"),
        ("vecsub -s 2T", "over the limit"),
        ("vecsub -s " + ",".join(map(str, range(1, 66))), "at most 64"),
        ("vecsub -s 1..1G --threads " + ",".join(map(str, range(1, 60))), "limit of 4096"),
        ("vecsub --variant turbo", "'turbo' is not one of: cpu contiguous"),
        ("vecsub --precision fp8", "'fp8' is not one of: fp32"),
        ("vecsub --threads 2000", "--threads: '2000' is over the limit of 1024"),
        ("vecsub --seed 9007199254740992", "--seed"),
        ("vecsub --timeout soon", "--timeout: 'soon' is not a time"),
        ("vecsub --timeout 0", "leaves no time"),
        ("vecsub --device gpu0", "--device: 'gpu0'"),
        ("vecsub --device all,0", "stands alone"),
        ("vecsub --format yaml", "--format: 'yaml'"),
        ("vecsub --format text", "disagree"),
        ("vecsub -o out.yaml", "the ending chooses the format"),
        ("vecsub --require fast", "write it as"),
        ("vecsub --require scrub.mismatches<1", "'scrub' is not one of: vecsub"),
        ("vecsub --require vecsub.speed>1", "'speed' is not one of"),
        ("vecsub --require vecsub.turbo.mismatches<1", "'turbo' is not one of"),
        ("vecsub --require vecsub.mismatches<few", "'few'"),
        ("matadd-managed --block 64x32", "over the limit of 1024 in all"),
        ("matmul-stress --variant tiled --precision fp8", "variant tiled has no fp8"),
        ("check --duration 1m", "--level burn"),
        ("check --level deep", "'deep' is not one of: quick standard burn"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_command_line_names_the_cause_and_touches_no_gpu(gpubench, arguments, cause):
    name, *rest = arguments.split()
    outcome = gpubench(name, "--json", *rest, expect=2, sim="trace")
    assert cause in outcome.err
    assert "simulator: call" not in outcome.err
    assert outcome.out == ""


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("1k,1KB, 2KiB ,0.5K", [1024, 1000, 2048, 512]),
        ("1K..8K", [1024, 2048, 4096, 8192]),
        ("100..500", [100, 200, 400, 500]),
        ("7,7,1e3", [7, 1000]),
    ],
)
def test_size_lists(gpubench, text, sizes):
    assert [r["params"]["size"] for r in gpubench.json(*TUNED, "-s", text).results] == sizes


def test_variants_run_once_each_in_the_order_given(gpubench):
    results = gpubench.json("vecsub", "-s", 64, "--variant", "tuned,HALVES,tuned").results
    assert [result["variant"] for result in results] == ["tuned", "halves"]


def test_a_size_that_does_not_fit_is_a_skip_in_a_range_and_an_error_alone(gpubench):
    sweep = gpubench.json(*TUNED, "-s", "64K..128K", sim="memory-mib=1")
    assert [result["status"] for result in sweep.results] == ["pass", "skip"]
    assert "too little GPU memory" in sweep.results[1]["reason"]
    alone = gpubench.json(*TUNED, "-s", "128K", sim="memory-mib=1", expect=3)
    assert alone.result["status"] == "error"


def test_a_run_of_nothing_but_skips_does_not_pass(gpubench):
    report = gpubench.json(*TUNED, "-s", "1M..2M", sim="memory-mib=1", expect=4).report
    assert report["status"] == "incomplete"
    assert "nothing was verified" in report["reason"]


def test_what_the_card_lacks_is_a_skip_by_default_and_an_error_by_name(gpubench):
    lacking = {"sim": "concurrent-managed=0"}
    results = gpubench.json("matadd-managed", "-s", 32, **lacking).results
    assert {r["variant"]: r["status"] for r in results}["prefetch"] == "skip"
    named = gpubench.json("matadd-managed", "-s", 32, "--variant", "prefetch", expect=3, **lacking)
    assert named.result["status"] == "error"


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("vecsub.bytes_per_second>=1", 0),
        ("vecsub.bytes_per_second >= 2e15", 1),
        ("vecsub.tuned.bytes_per_second>100TB", 1),
        ("vecsub.mismatches<=0", 0),
        ("vecsub.mismatches<0", 1),
        ("vecsub.kernel_seconds<1ms", 0),
        ("vecsub.peak_ratio>=99.9%", 1),
        ("vecsub.halves.mismatches<=0", 4),
    ],
)
def test_require(gpubench, requirement, status):
    result = gpubench.json(*TUNED, "--require", requirement, expect=status).result
    assert (requirement in (result["reason"] or "")) == (status != 0)
