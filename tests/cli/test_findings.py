"""Each finding is raised by its fault, and not by the nearest healthy state."""

import json
import re

import pytest
from findings_table import PAGE, current_page, read_findings
from harness import ROOT

pytestmark = pytest.mark.sim_only

HEALTH = "health"
WORK = "vecsub -s 1K --variant tuned"
COPY = "bandwidth -s 4K"
OLD_CARD = "card=v100,retires-pages"
STATUS_OF = {"warning": "pass"}
EXIT_OF = {"pass": 0, "fail": 1, "error": 3, "incomplete": 4}

# code: the command, the settings that raise it, those that nearly do, its severity and action.
CASES = {
    "remap-failed": (HEALTH, "remap-failed", "remapped-rows=8", "fail replace"),
    "memory-unrepairable": (HEALTH, "unrepairable", "remapped-rows=8", "fail replace"),
    "sram-errors": (HEALTH, "sram-errors=5", "sram-errors=4", "fail replace"),
    "retired-pages-full": (
        HEALTH,
        f"{OLD_CARD},retired-pages=63",
        f"{OLD_CARD},retired-pages=62",
        "fail replace",
    ),
    "remap-pending": (HEALTH, "remap-pending", "remapped-rows=1", "fail reset-gpu"),
    "retirement-pending": (
        HEALTH,
        f"{OLD_CARD},retirement-pending",
        f"{OLD_CARD},retired-pages=1",
        "fail reset-gpu",
    ),
    "ecc-uncorrectable": (HEALTH, "ecc-uncorrectable=1", "ecc-lifetime=1", "fail reset-gpu"),
    "rows-remapped-many": (HEALTH, "remapped-rows=128", "remapped-rows=127", "warning replace"),
    "ecc-corrected-many": (
        HEALTH,
        "ecc-corrected=10000",
        "ecc-corrected=9999",
        "warning reset-gpu",
    ),
    "ecc-corrected": (WORK, "new-ecc-corrected=1", "ecc-corrected=50", "warning retry"),
    "gpu-lost": (
        HEALTH,
        "nvml-code=15,nvml-code-from=3",
        "nvml-code=3,nvml-code-from=3",
        "fail reboot-node",
    ),
    "reboot-required": (HEALTH, "recovery-action=2", "recovery-action=0", "fail reboot-node"),
    "reset-required": (
        HEALTH,
        "nvml-code=16,nvml-code-from=3",
        "nvml-code=4,nvml-code-at=9",
        "fail reset-gpu",
    ),
    "inforom-corrupt": (
        HEALTH,
        "inforom-corrupt",
        "nvml-code=13,nvml-code-at=9",
        "fail reset-gpu",
    ),
    "xid-reset": (WORK, "xid=109", "mig,xid=109,xid-instance=2", "fail reset-gpu"),
    "xid-contained": (WORK, "xid=94", "mig,xid=94,xid-instance=2", "warning reset-gpu"),
    "xid-program": (WORK, "xid=13", "xid=13,busy=4242", "warning retry"),
    "xid-notice": (WORK, "xid=63", "xid=154", "warning none"),
    "nvml-no-answer": (
        HEALTH,
        "nvml-hang=9",
        "nvml-delay-at=9,nvml-delay-ms=1000",
        "incomplete retry",
    ),
    "nvml-error": (
        WORK,
        "nvml-code=999,nvml-code-from=9",
        "nvml-code=999,nvml-code-at=9",
        "warning retry",
    ),
    "overheated": (HEALTH, "temperature=93", "temperature=4294967295", "fail check-cooling"),
    "thermal-slowdown": (HEALTH, "slowdown=0x48", "slowdown=0x04", "fail check-cooling"),
    "power-brake": (HEALTH, "slowdown=0x88", "slowdown=0x04", "fail check-power"),
    "hardware-slowdown": (
        HEALTH,
        "slowdown=0x08",
        "slowdown=0x08,slowdown-at=1",
        "fail check-power",
    ),
    "power-cable": (
        HEALTH,
        "nvml-code=8,nvml-code-at=9",
        "nvml-code=7,nvml-code-at=9",
        "fail check-power",
    ),
    "too-warm": (
        HEALTH,
        "temperature=88",
        "temperature=87,memory-temperature=95",
        "warning check-cooling",
    ),
    "thermal-throttling": (
        HEALTH,
        "slowdown=0x20",
        "slowdown=0x20,slowdown-at=1",
        "warning check-cooling",
    ),
    "brief-slowdown": (
        WORK,
        "slowdown=0x80,slowdown-at=1",
        "slowdown=0x04,slowdown-at=1",
        "warning retry",
    ),
    "power-limit-lowered": (HEALTH, "power-limit=290", "power-limit=299", "warning none"),
    "pcie-very-narrow": (COPY, "pcie-width=4", "pcie-width=4,pcie-max-width=4", "fail reseat"),
    "pcie-narrow": (COPY, "pcie-width=8", "pcie-width=8,slot-width=8", "warning reseat"),
    "pcie-slow": (
        COPY,
        "pcie-generation=3",
        "pcie-generation=3,slot-generation=3",
        "warning reseat",
    ),
    "pcie-replays": (WORK, "new-pcie-replays=500", "new-pcie-replays=10", "warning reseat"),
    "nvlink-down": (
        HEALTH,
        "nvlinks=18,nvlinks-down=1",
        "nvlinks=18,nvlinks-down=18",
        "fail check-fabric",
    ),
    "xid-nvlink": (WORK, "xid=74", "nvlinks=18", "fail check-fabric"),
    "fabric-down": (
        HEALTH,
        "fabric-state=3,fabric-status=999",
        "fabric-state=3",
        "fail check-fabric",
    ),
    "nvlink-unused": (
        HEALTH,
        "nvswitch=0,nvlinks=18,nvlinks-down=10",
        "nvswitch=0,nvlinks=18,nvlinks-down=6",
        "warning check-fabric",
    ),
    "nvlink-errors": (
        WORK,
        "nvlinks=18,new-nvlink-errors=1",
        "nvlinks=18,nvlink-errors=7",
        "warning check-fabric",
    ),
    "xid-nvlink-unit": (WORK, "xid=145", "mig,xid=145,xid-instance=2", "warning check-fabric"),
    "fabric-recovery": (HEALTH, "recovery-action=3", "recovery-action=0", "warning check-fabric"),
    "fabric-starting": (HEALTH, "fabric-state=2,uptime=60", "fabric-state=3", "warning retry"),
    "fabric-unhealthy": (HEALTH, "fabric-health=0x19a", "fabric-health=0x1aa", "fail check-fabric"),
    "nic-down": (
        HEALTH,
        "nics,nic-down,nic-link-downed=1",
        "nics,nic-link-downed=1",
        "fail check-fabric",
    ),
    "nic-failing": (
        HEALTH,
        "nics,new-nic-symbol-errors=121",
        "nics,new-nic-symbol-errors=120",
        "fail check-fabric",
    ),
    "nic-errors": (
        HEALTH,
        "nics,new-nic-receive-errors=5000",
        "nics,new-nic-receive-errors=10",
        "warning check-fabric",
    ),
    "wrong-data": ("memtest -s 16K", "stuck-high=8192", "stuck-high=1048576", "fail replace"),
    "gpu-fault": (
        WORK,
        "fail-call=40,fail-code=226",
        "fail-call=100000,fail-code=226",
        "fail reset-gpu",
    ),
    "gpu-hang": (f"{WORK} --timeout 3s", "hang=40", "compile-ms=300", "fail reset-gpu"),
    "could-not-run": (WORK, "fail-call=40,fail-code=1", "nvml-missing", "error fix-software"),
    "too-little-memory": (
        "vecsub -s 1M --variant tuned",
        "used-mib=60",
        "used-mib=40",
        "error stop-process",
    ),
    "gpu-busy": (WORK, "exclusive", "busy=4242", "error stop-process"),
    "not-finished": (
        f"{WORK} --timeout 2s",
        "compile-ms=9000",
        "compile-ms=100",
        "incomplete retry",
    ),
    "requirement-missed": (
        f"{HEALTH} --require health.temperature_celsius<=50",
        "temperature=51",
        "temperature=50",
        "fail none",
    ),
}
TABLE = [finding.code for finding in read_findings()]


def findings_of(report):
    (verdict,) = report["verdicts"]
    return [(f["code"], f["severity"], f["action"]) for f in verdict["findings"]]


@pytest.mark.parametrize("code", CASES)
def test_a_fault_raises_its_finding(gpubench, code):
    command, fault, _, expected = CASES[code]
    severity, action = expected.split()
    status = STATUS_OF.get(severity, severity)
    report = gpubench.json(*command.split(), sim=fault, expect=EXIT_OF[status]).report
    assert findings_of(report)[0] == (code, severity, action)
    assert (report["verdicts"][0]["status"], report["verdicts"][0]["action"]) == (status, action)


@pytest.mark.parametrize("code", CASES)
def test_the_nearest_healthy_state_raises_nothing(gpubench, code):
    command, _, healthy, _ = CASES[code]
    assert findings_of(gpubench.json(*command.split(), "--strict", sim=healthy).report) == []


def test_a_test_that_was_cut_short_warns_but_never_fails_the_gpu(gpubench):
    command = ("memtest", "-s", "64K", "--variant", "inversions-walking", "--strict")
    cut_short = gpubench.json(*command, "--duration", "1ms").report
    assert findings_of(cut_short) == [("partly-covered", "warning", "none")]
    assert findings_of(gpubench.json(*command).report) == []


@pytest.mark.parametrize("warnings", [["the PCIe link is narrow"], []])
def test_a_warning_in_an_old_report_reaches_compare(gpubench, tmp_path, warnings):
    report = gpubench.json("vecsub", "-s", 20, "--variant", "tuned").report
    del report["verdicts"]
    report["results"][0]["warnings"] = warnings
    (tmp_path / "old.json").write_text(json.dumps(report))
    assert ("test-remark" in gpubench("compare", tmp_path / "old.json").out) == bool(warnings)


def test_every_finding_has_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests").glob("*/test_*"))
    assert len(TABLE) > len(CASES)
    assert [code for code in TABLE if f'"{code}"' not in tests] == []


def test_the_help_and_the_docs_list_every_code(gpubench):
    in_help = re.findall(r"^  ([a-z0-9-]+) ", gpubench("health", "--help").out, re.M)
    assert [code for code in in_help if code in TABLE] == TABLE
    assert PAGE.read_text() == current_page(), "run scripts/findings_table.py"


def test_strict_fails_a_warning_unless_it_is_allowed(gpubench):
    assert "power-limit-lowered" in gpubench("health", "-q", sim="power-limit=200").out
    gpubench("health", "--strict", sim="power-limit=200", expect=1)
    allowed = gpubench.json(
        "health", "--strict", "--allow", "power-limit-lowered", sim="power-limit=200"
    )
    assert findings_of(allowed.report) == [("power-limit-lowered", "warning", "none")]


def test_allowing_one_failure_leaves_the_others(gpubench):
    arguments = ("health", "-q", "--allow", "remap-pending")
    gpubench(*arguments, sim="remap-pending")
    assert "overheated" in gpubench(*arguments, sim="remap-pending,temperature=99", expect=1).out


@pytest.mark.parametrize("code", ["wrong-data", "gpu-hang", "nvml-no-answer", "pcie-narow"])
def test_wrong_data_and_unknown_codes_cannot_be_allowed(gpubench, code):
    assert code in gpubench("health", "--allow", code, expect=2).err


def test_the_worst_finding_comes_first_and_gives_the_action(gpubench):
    report = gpubench.json(
        "health", sim="power-limit=200,remap-pending,remap-failed", expect=1
    ).report
    assert [code for code, _, _ in findings_of(report)] == [
        "remap-failed",
        "remap-pending",
        "power-limit-lowered",
    ]
    assert report["verdicts"][0]["action"] == "replace"
