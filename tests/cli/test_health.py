"""`gpubench health`, and the same watch over the card in every other command."""

import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

on_simulator = pytest.mark.sim_only
WORKLOADS = [
    "scrub -s 64K",
    "memtest -s 16K",
    "matmul-stress -s 8 --duration 1ms --memory 1M --precision fp32",
    "gaussian -s 5",
    "matadd-managed -s 8 --block 8x8",
    "vecsub -s 20",
    "bandwidth -s 4K",
    "probe -s 16K --variant latency",
]
every_workload = pytest.mark.parametrize("command", WORKLOADS, ids=lambda c: c.split()[0])


def codes(report, gpu=0):
    return [finding["code"] for finding in report["verdicts"][gpu]["findings"]]


def untested(report):
    return " ".join(report["verdicts"][0]["not_tested"])


def test_a_healthy_card_passes_and_says_what_was_left_out(gpubench):
    report = gpubench.json("health", "--strict").report
    assert codes(report) == []
    assert "NVLink" in untested(report) and "gpubench check" in untested(report)
    device = report["devices"][0]
    assert re.fullmatch(r"\d{3}\.[\d.]+", device["driver"])
    assert device["vbios"] and device["pci_address"]


@on_simulator
def test_it_makes_no_context_and_minds_no_other_process(gpubench):
    trace = gpubench("health", "--strict", sim="trace,busy=4242,exclusive").err
    assert "cudaGetDeviceCount" in trace and "cudaSetDevice" not in trace


@on_simulator
def test_the_report_has_enough_to_return_a_card(gpubench):
    report = gpubench.json(
        "vecsub", "-s", "20", "-d", "all", sim="gpus=2,remap-failed@1", expect=1
    ).report
    device = report["devices"][1]
    assert (device["serial"], device["part_number"]) == ("5100000000001", "900-00000-0000-000")
    assert (device["module_id"], device["driver"]) == (2, "580.00.00")
    healthy, failed = report["verdicts"]
    assert not healthy.get("reproduce")
    _, *arguments = shlex.split(failed["reproduce"])
    again = gpubench.json(*arguments, sim="gpus=2,remap-failed@1", expect=1).report
    assert [verdict["device"] for verdict in again["verdicts"]] == [failed["device"]]


@on_simulator
@every_workload
@pytest.mark.parametrize(
    ("sim", "code"),
    [
        ("remap-failed", "remap-failed"),
        ("xid=79", "gpu-lost"),
        ("new-ecc-uncorrectable=1", "ecc-uncorrectable"),
    ],
)
def test_every_workload_fails_a_sick_card(gpubench, command, sim, code):
    assert code in codes(gpubench.json(*command.split(), sim=sim, expect=1).report)


@on_simulator
def test_a_scrub_on_a_sick_card_gives_no_receipt(gpubench):
    def receipts(**options):
        return [r["details"].get("receipt") for r in gpubench.json("scrub", **options).results]

    assert any(receipts(sim="memory-mib=8"))
    assert not any(receipts(sim="memory-mib=8,new-ecc-uncorrectable=1,xid=48", expect=1))


@on_simulator
@pytest.mark.parametrize(
    ("sim", "exit_status", "words"),
    [
        ("pcie-width=1,pcie-generation=1", 1, "pcie-very-narrow"),
        ("new-ecc-corrected=17000", 0, "ecc-corrected"),
        ("ecc-uncorrectable=500", 1, "ecc-uncorrectable"),
        ("nvml-hang=3", 4, "nvml-no-answer"),
        ("ecc-corrected=900000000,remapped-rows=600", 0, "rows-remapped-many"),
        ("slowdown=128,slowdown-at=3", 0, "brief-slowdown"),
    ],
)
def test_the_verdict_line_of_check_has_the_worst_finding(gpubench, sim, exit_status, words):
    (line,) = gpubench(
        "check", "-q", sim=f"memory-mib=16,{sim}", expect=exit_status
    ).out.splitlines()
    assert words in line


@on_simulator
def test_every_bad_gpu_is_named(gpubench):
    report = gpubench.json("health", sim="gpus=3,remap-failed@0,temperature@2=105", expect=1).report
    assert re.findall(r"GPU (\d)", report["reason"]) == ["0", "2"]


@on_simulator
def test_a_gpu_that_cuda_no_longer_lists_fails_the_node(gpubench):
    assert "gpu-lost" in gpubench("health", "-q", sim="gpus=3,lost-gpus=1", expect=1).out
    gpubench("health", "-d", "0", sim="gpus=3,lost-gpus=1")


@on_simulator
def test_fewer_gpus_than_expected_fail_the_node(gpubench):
    report = gpubench.json("health", "--expect-gpus", 3, sim="gpus=2", expect=1).report
    assert [finding["code"] for finding in report["findings"]] == ["gpu-missing"]
    gpubench("health", "--expect-gpus", 2, sim="gpus=2")


@on_simulator
@pytest.mark.parametrize(
    ("sim", "words"),
    [
        ("nvml-partial", "ECC errors: not supported"),
        ("temperature=4294967295", "temperature: NVML gave an impossible value"),
        ("no-kernel-log", "earlier Xids"),
    ],
)
def test_what_cannot_be_read_is_listed_as_not_tested(gpubench, sim, words):
    assert words in untested(gpubench.json("health", "--strict", sim=sim).report)


def xid_line(xid, minutes_ago, bus=1, priority=4, text="pid=812"):
    microseconds = int((time.monotonic() - 60 * minutes_ago) * 1e6)
    return f"{priority},9,{microseconds},-;NVRM: Xid (PCI:0000:{bus:02x}:00): {xid}, {text}\n"


@on_simulator
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (lambda: [xid_line(119, 5)], ["xid-logged"]),
        (lambda: [xid_line(119, 61)], []),
        (lambda: [xid_line(119, 5, bus=2)], []),
        (lambda: [xid_line(13, 5)], []),
        (lambda: [xid_line(119, 5, priority=12)], []),
        (
            lambda: [xid_line(119, 5), "4,10,9,-;NVRM: loading NVIDIA UNIX x86_64 Kernel Module\n"],
            [],
        ),
        (lambda: [xid_line(119, 5), xid_line(154, 4, text="changed from 0x1 to 0x0 (None)")], []),
    ],
    ids=["recent", "old", "other GPU", "a program's", "not the kernel's", "reloaded", "cleared"],
)
def test_an_xid_in_the_kernel_log_warns_until_it_is_cleared(gpubench, tmp_path, lines, expected):
    (tmp_path / "log").write_text("".join(lines()))
    assert codes(gpubench.json("health", sim="kernel-log=log", cwd=tmp_path).report) == expected


SICK = {
    "remap-failed": "row remapping",
    "ecc-uncorrectable=2": "ECC errors",
    "recovery-action=1": "recovery action",
    "temperature=105": "temperature",
    "nvlinks=4,nvlinks-down=1": "NVLink",
    "slowdown=0x88": "slowdowns",
}
TROUBLES = {
    "slow": "nvml-delay-ms=200,nvml-delay-at",
    "hung": "nvml-hang",
    "unsupported": "nvml-code=3,nvml-code-at",
    "forbidden": "nvml-code=4,nvml-code-at",
    "broken": "nvml-code=999,nvml-code-at",
}


@on_simulator
@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("sickness", SICK)
def test_no_trouble_with_one_nvml_call_hides_a_sick_card(gpubench, pytestconfig, sickness, trouble):
    """A sample of the calls by default; every one with --whole-sweep."""
    calls = gpubench("health", sim=f"nvml-trace,{sickness}", expect=1).err.count("NVML call")
    step = 1 if pytestconfig.getoption("--whole-sweep") else 19
    first = 1 + list(SICK).index(sickness) * 3 % step

    def run(call):
        sim = f"{sickness},{TROUBLES[trouble]}={call}"
        return call, gpubench.json(
            "health", "--timeout", "2s" if trouble == "hung" else "1m", sim=sim, expect=None
        )

    with ThreadPoolExecutor(4) as pool:
        for call, outcome in pool.map(run, range(first, calls + 1, step)):
            if trouble in ("unsupported", "forbidden") and outcome.code in (0, 4):
                gaps = untested(outcome.report)
                assert SICK[sickness] in gaps or "cannot be read" in gaps, call
            else:
                assert outcome.code in ((1, 4) if trouble == "hung" else (1,)), call


@on_simulator
@pytest.mark.parametrize(
    ("answer", "code"), [(15, "gpu-lost"), (16, "reset-required"), (14, "inforom-corrupt")]
)
@pytest.mark.parametrize("setting", ["nvml-code-at=1", "nvml-code-at=20", "nvml-code-from=1"])
def test_a_lost_gpu_fails_whichever_call_says_so(gpubench, answer, code, setting):
    assert code in codes(
        gpubench.json("health", sim=f"nvml-code={answer},{setting}", expect=1).report
    )


@on_simulator
@pytest.mark.parametrize(
    ("sim", "expected", "exit_status"),
    [
        ("nvml-code=10", ["nvml-no-answer"], 4),
        ("nvml-code=10,nvml-code-from=12", ["nvml-no-answer"], 4),
        ("nvml-code=10,nvml-code-at=12", [], 0),
        ("nvml-start-code=10", ["nvml-no-answer"], 4),
        ("nvml-start-code=15", ["gpu-lost"], 1),
        ("nvml-start-code=999", ["nothing-shown", "nvml-error"], 4),
        ("nvml-start-code=4", ["nothing-shown"], 4),
    ],
)
def test_an_nvml_in_trouble_is_not_taken_for_one_that_is_absent(
    gpubench, sim, expected, exit_status
):
    assert codes(gpubench.json("health", sim=sim, expect=exit_status).report) == expected


@on_simulator
def test_a_slow_nvml_is_asked_less_often_and_still_hides_nothing(gpubench):
    def calls(delay):
        sim = f"nvml-trace,nvml-delay-ms={delay},new-ecc-uncorrectable=1"
        outcome = gpubench.json("vecsub", "-s", "16..32K", "--variant", "tuned", sim=sim, expect=1)
        assert codes(outcome.report) == ["ecc-uncorrectable"] * len(codes(outcome.report)) != []
        return outcome.err.count("nvmlDeviceGetRemappedRows")

    assert calls(40) < calls(0) / 2
