"""`health` on what the driver shows: its log, lost GPUs, and the numbers that it gives GPUs."""

import re
import time

import pytest

pytestmark = pytest.mark.sim_only

LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module"
FATAL_XID = "NVRM: Xid (PCI:0000:01:00): 149, NETIR_LINK_EVT Fatal XC0 i0 Link 03 (0x00000000)"
FATAL_SXID = "nvidia-nvswitch0: SXid (PCI:0000:0a:00.0): 20034, Fatal, Link 12"
RECOVERED = "NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x1 to 0x0 (None)"
FALLEN_AT_LOAD = (
    r"NVRM: The NVIDIA GPU 0000:03:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has"
    r"\x0aNVRM: fallen off the bus and is not responding to commands."
)
FALLEN = "NVRM: GPU 0000:{:02x}:00.0: GPU has fallen off the bus."


def codes(report):
    """Those of the node, and then of each GPU."""
    lists = [report.get("findings", []), *(verdict["findings"] for verdict in report["verdicts"])]
    return [" ".join(finding["code"] for finding in findings) for findings in lists]


def write_log(folder, messages, minutes_ago=0):
    stamp = int((time.monotonic() - 60 * minutes_ago) * 1e6)
    (folder / "log").write_text("".join(f"3,9,{stamp},-;{message}\n" for message in messages))


@pytest.mark.parametrize(
    ("messages", "minutes_ago", "expected"),
    [
        ([FATAL_XID], 5, ["", "xid-nvlink", ""]),
        ([FATAL_XID, FATAL_XID.replace("Fatal", "Nonfatal")], 5, ["", "xid-nvlink", ""]),
        ([FATAL_XID.replace("Fatal", "Nonfatal")], 5, ["", "", ""]),
        ([FATAL_XID, RECOVERED], 5, ["", "", ""]),
        ([FATAL_XID], 61, ["", "", ""]),
        ([FATAL_SXID, RECOVERED], 5, ["", "nvswitch-fatal", "nvswitch-fatal"]),
        ([FATAL_SXID.replace("Fatal", "Non-fatal")], 5, ["", "", ""]),
        ([FATAL_SXID, LOADED], 5, ["", "", ""]),
        ([FALLEN_AT_LOAD, LOADED], 3000, ["gpu-lost", "", ""]),
        ([FALLEN.format(0x3B)], 5, ["gpu-lost", "", ""]),
        (["NVRM: Xid (PCI:00000000:3b:00): 79, pid=1"], 5, ["gpu-lost", "", ""]),
        ([FALLEN.format(2)], 5, ["", "", "gpu-lost"]),
        ([FALLEN.format(2), LOADED], 5, ["", "", ""]),
    ],
)
def test_grave_entries_of_the_kernel_log_fail(gpubench, tmp_path, messages, minutes_ago, expected):
    write_log(tmp_path, messages, minutes_ago)
    outcome = gpubench.json(
        "health", sim="gpus=2,kernel-log=log", cwd=tmp_path, expect=int(any(expected))
    )
    assert codes(outcome.report) == expected


@pytest.mark.parametrize(("minutes_ago", "code"), [(9, "fabric-starting"), (11, "fabric-down")])
def test_the_fabric_s_time_counts_from_the_driver_s_load(gpubench, tmp_path, minutes_ago, code):
    write_log(tmp_path, [LOADED], minutes_ago)
    outcome = gpubench.json(
        "health", sim="fabric-state=2,kernel-log=log", cwd=tmp_path, expect=None
    )
    assert codes(outcome.report) == ["", code]


@pytest.mark.parametrize(("code", "lost"), [(999, True), (16, True), (4, False), (17, False)])
def test_a_gpu_that_nvml_cannot_reach_is_lost_unless_it_is_forbidden(gpubench, code, lost):
    sim = f"gpus=2,lost-gpus=1,lost-code={code}"
    line = gpubench("health", "--format", "line", sim=sim, expect=int(lost)).out
    assert ("gpu-lost" in line and f"GPU 2 (NVML error {code})" in line) == lost


@pytest.mark.parametrize(
    ("command", "sim", "code"),
    [
        ("health", "remap-failed", "remap-failed"),
        ("health", "fail-code=802,fabric-state=1", "fabric-down"),
        ("check", "remap-pending", "remap-pending"),
    ],
)
def test_a_card_s_fault_is_found_when_cuda_does_not_start(gpubench, command, sim, code):
    report = gpubench.json(command, sim=f"fail-call=1,{sim}", expect=1).report
    assert codes(report)[1].split() == [code, "could-not-run"]
    assert report["devices"][0]["serial"] and report["devices"][0]["index"] is None
    assert "ecc_enabled" not in report["devices"][0]


@pytest.mark.parametrize("command", ["health", "info"])
def test_a_node_where_cuda_does_not_start_never_passes(gpubench, command):
    outcome = gpubench.json(command, sim="gpus=2,fail-call=1,fail-code=802", expect=3)
    assert "fabric manager" in outcome.err
    assert [result["metrics"]["temperature_celsius"] for result in outcome.results] == [40, 41]


@pytest.mark.parametrize(
    ("visible", "choice", "numbers"),
    [("3,1", "all", [3, 1]), ("3,1", "1", [1]), ("GPU-51000002", "0", [2]), ("", "all", [])],
)
def test_without_cuda_the_same_gpus_are_chosen(gpubench, visible, choice, numbers):
    environment = {"CUDA_VISIBLE_DEVICES": visible}
    report = gpubench.json(
        "health", "-d", choice, sim="gpus=4,fail-call=1", env=environment, expect=3
    ).report
    assert [device["node_index"] for device in report["devices"]] == numbers


def test_the_only_gpu_being_lost_is_a_failure(gpubench):
    sim = "gpus=0,lost-gpus=1,lost-code=999"
    assert "gpu-lost" in gpubench("health", "-q", sim=sim, expect=1).out


def test_every_format_names_the_gpu_as_nvidia_smi_does(gpubench, tmp_path):
    saved = tmp_path / "run.json"
    environment = {"CUDA_VISIBLE_DEVICES": "5,2"}
    text = gpubench("health", "-o", saved, sim="gpus=8,remap-pending@5", env=environment, expect=1)
    reset = "nvidia-smi --gpu-reset -i GPU-51000005-0000-4000-8000-000000000005"
    assert reset in text.out and "CUDA's device 0" in text.out
    report = gpubench.json("report", saved, expect=None).report
    assert [(d["index"], d["node_index"]) for d in report["devices"]] == [(0, 5), (1, 2)]
    for name in "text", "line", "html", "junit", "ocp", "prometheus":
        drawn = gpubench("report", saved, "--format", name, expect=None).out
        assert set(re.findall(r'(?:GPU |gpu=")(\d)\b', drawn)) - {"2"} == {"5"}, name


@pytest.mark.parametrize("trouble", ["nvml-code=10", "fail-call=2"])
def test_the_number_is_right_when_the_card_does_not_answer(gpubench, trouble):
    environment = {"CUDA_VISIBLE_DEVICES": "5"}
    outcome = gpubench("health", "-q", sim=f"gpus=8,{trouble}", env=environment, expect=None)
    assert outcome.out.startswith("GPU 5 ")


def test_partners_are_named_as_nvidia_smi_does(gpubench):
    environment = {"CUDA_VISIBLE_DEVICES": "7,5,6"}
    text = gpubench("links", sim="gpus=8,nvlinks=18,peer-corrupt@5", env=environment, expect=1).out
    assert set(re.findall(r"GPUs? (\d)", text)) == {"5", "6", "7"}


def test_a_slice_is_reset_by_its_card_s_address(gpubench):
    assert "-i 0000:01:00.0" in gpubench("health", sim="mig,remap-pending", expect=1).out


@pytest.mark.parametrize("slot", ["no-sysfs", "flat-pci"])
@pytest.mark.parametrize(("lanes", "expected"), [(8, ""), (4, "pcie-very-narrow")])
def test_eight_lanes_are_healthy_where_the_slot_cannot_be_seen(gpubench, slot, lanes, expected):
    outcome = gpubench.json("bandwidth", "-s", "4K", sim=f"pcie-width={lanes},{slot}", expect=None)
    assert set(codes(outcome.report)[1].split()) == set(expected.split())
    assert ("cannot be seen" in outcome.out) == (lanes == 8)
