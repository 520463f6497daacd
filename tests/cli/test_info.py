"""info, and the sensors behind it."""

import re
import subprocess

import pytest

on_simulator = pytest.mark.sim_only


def temperatures(report):
    return {r["device"][-2:]: r["metrics"]["temperature_celsius"] for r in report["results"]}


def test_it_describes_the_card(gpubench):
    (device,) = gpubench.json("info", "-d", 0).report["devices"]
    assert re.fullmatch(r"(GPU|MIG)-[-0-9a-f]{36}", device["uuid"])
    assert re.fullmatch(r"[0-9a-fA-F]{4,8}:\w\w:\w\w\.\d", device["pci_address"])
    for field in ("compute_capability", "driver_version", "runtime_version"):
        assert re.fullmatch(r"\d+\.\d+", device[field])
    for field in ("memory_bytes", "sm_count", "sm_clock_hertz", "max_threads_per_block"):
        assert device[field] > 0
    assert device["uuid"] in gpubench("info").out


@pytest.mark.gpu_only
def test_it_agrees_with_nvidia_smi(gpubench):
    report = gpubench.json("info", "-d", 0).report
    (device,), (result,) = report["devices"], report["results"]
    query = ("--query-gpu=name,compute_cap,power.limit", "--format=csv,noheader,nounits")
    told = subprocess.check_output(["nvidia-smi", "-i", device["uuid"], *query], text=True)
    name, capability, limit = told.strip().split(", ")
    assert (device["name"], device["compute_capability"]) == (name, capability)
    assert result["metrics"]["power_limit_watts"] == float(limit)


@on_simulator
@pytest.mark.parametrize("buses", ["", "nvml-other-bus"])
def test_sensors_follow_the_uuid_and_not_the_order(gpubench, buses):
    reordered = {"CUDA_VISIBLE_DEVICES": "2,0"}
    report = gpubench.json("info", sim=f"gpus=3,{buses}", env=reordered).report
    assert temperatures(report) == {"02": 42, "00": 40}


@on_simulator
def test_a_slice_reads_the_sensors_of_its_card(gpubench):
    report = gpubench.json("info", sim="gpus=2,mig@1").report
    assert [device["sliced"] for device in report["devices"]] == [False, True]
    assert temperatures(report) == {"00": 40, "01": 41}


@on_simulator
def test_the_sensors_of_a_gpu_not_chosen_are_not_touched(gpubench):
    report = gpubench.json("info", "-d", 1, sim="gpus=2,nvml-hang@0=1").report
    assert temperatures(report) == {"01": 41}


@on_simulator
def test_an_unsupported_sensor_is_null_with_its_reason(gpubench):
    result = gpubench.json("info", sim="nvml-partial").result
    assert result["metrics"]["temperature_celsius"] == 40
    assert result["metrics"]["ecc_corrected_errors"] is None
    assert "support" in result["details"]["unknown_sensors"]["ecc_corrected_errors"]


@on_simulator
@pytest.mark.parametrize("trouble", ["nvml-missing", "nvml-hang=1"])
def test_without_nvml_it_still_describes_the_card(gpubench, trouble):
    result = gpubench.json("info", sim=trouble).result
    assert set(result["metrics"].values()) == {None}
    assert "cannot be read" in result["notes"][0]


@on_simulator
def test_it_makes_no_context_and_names_who_uses_the_card(gpubench):
    outcome = gpubench("info", sim="exclusive,busy=4242,trace")
    assert "4242" in outcome.out
    assert "cudaSetDevice" not in outcome.err
