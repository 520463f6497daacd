"""Finding and choosing GPUs."""

import ctypes.util
import re

import pytest
from harness import Gpubench

QUICK = ("vecsub", "--variant", "tuned", "-s", 100)


def uuid(gpu, kind="GPU"):
    return f"{kind}-510000{gpu:02x}-0000-4000-8000-0000000000{gpu:02x}"


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("choice", "gpus"),
    [
        ("all", [0, 1, 2, 3]),
        ("2", [2]),
        ("3,1,3", [3, 1]),
        (uuid(2), [2]),
        ("gpu-51000003,0", [3, 0]),
        ("51000001", [1]),
    ],
)
def test_device_list(gpubench, choice, gpus):
    report = gpubench.json(*QUICK, "-d", choice, sim="gpus=4").report
    assert [(d["index"], d["uuid"]) for d in report["devices"]] == [(g, uuid(g)) for g in gpus]
    assert [result["device"] for result in report["results"]] == [uuid(g) for g in gpus]


@pytest.mark.sim_only
def test_default_gpus(gpubench):
    assert len(gpubench.json(*QUICK, sim="gpus=3").report["devices"]) == 1
    assert len(gpubench.json("info", sim="gpus=3").report["devices"]) == 3


@pytest.mark.sim_only
def test_gpus_not_chosen_are_not_touched(gpubench):
    trace = gpubench(*QUICK, "-d", "1,3", sim="gpus=4,trace,mig@0").err
    assert set(re.findall(r"on GPU (\d+)", trace)) == {"1", "3"}


@pytest.mark.sim_only
def test_visible_devices_by_uuid_reordered_and_sliced(gpubench):
    visible = {"CUDA_VISIBLE_DEVICES": f"{uuid(3)},{uuid(1, 'MIG')}"}
    report = gpubench.json(*QUICK, "-d", "all", sim="gpus=4,mig@1", env=visible).report
    assert [(d["index"], d["uuid"], d["sliced"]) for d in report["devices"]] == [
        (0, uuid(3), False),
        (1, uuid(1, "MIG"), True),
    ]


@pytest.mark.sim_only
def test_an_ambiguous_prefix_is_bad_input(gpubench):
    outcome = gpubench.json(*QUICK, "-d", "GPU-5100", sim="gpus=2", expect=2)
    assert "fits both" in outcome.err
    assert outcome.out == ""


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("sim", "arguments", "cause"),
    [
        ("no-driver", (), "no driver"),
        ("gpus=0", (), "no GPU is visible"),
        ("exclusive", (), "busy"),
        ("gpus=2", ("-d", 2), "no GPU '2' among the 2 visible"),
        ("gpus=2", ("-d", "GPU-abc"), "no GPU 'GPU-abc'"),
    ],
)
def test_cannot_run(gpubench, sim, arguments, cause):
    outcome = gpubench.json(*QUICK, *arguments, sim=sim, expect=3)
    assert cause in outcome.err
    assert cause in outcome.report["reason"]
    assert outcome.report["status"] == outcome.result["status"] == "error"


@pytest.mark.sim_only
@pytest.mark.parametrize(("sim", "cause"), [("no-driver", "no driver"), ("gpus=0", "no GPU is")])
def test_trouble_that_stops_every_step_is_one_finding(gpubench, tmp_path, sim, cause):
    saved = tmp_path / "report.json"
    printed = gpubench("check", "-o", saved, sim=sim, expect=3).out
    assert printed.count("  error: ") == 1 and f"  error: {cause}" in printed
    assert gpubench("compare", saved, expect=3).out.count(cause) == 1


@pytest.mark.sim_only
def test_the_lone_real_binary_says_when_there_is_no_driver(gpubench):
    real = gpubench.binary.with_name("gpubench")
    if not real.exists() or ctypes.util.find_library("cuda"):
        pytest.skip("needs build/gpubench on a machine with no driver")
    assert "no driver" in Gpubench(real, simulated=False)("vecsub", expect=3, cwd="/").err


@pytest.mark.sim_only
def test_a_missing_gpu_fails_and_the_rest_still_run(gpubench):
    report = gpubench.json(*QUICK, "-d", "all", "--expect-gpus", 3, sim="gpus=2", expect=1).report
    assert "3 expected, 2 visible" in report["reason"]
    assert [result["status"] for result in report["results"]] == ["pass", "pass"]
    gpubench(*QUICK, "--expect-gpus", 2, sim="gpus=2")


def test_a_gpu_is_found_by_its_uuid(gpubench):
    own = gpubench.json("info", "-d", 0).report["devices"][0]["uuid"]
    assert gpubench.json(*QUICK, "-d", own[:12]).result["device"] == own
    by_variable = gpubench.json(*QUICK, env={"CUDA_VISIBLE_DEVICES": own})
    assert by_variable.result["device"] == own


def test_no_visible_gpu_is_an_error(gpubench):
    assert "no GPU" in gpubench(*QUICK, env={"CUDA_VISIBLE_DEVICES": ""}, expect=3).err
