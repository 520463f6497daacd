"""Every card in tests/sim/cards.c, under its own limits."""

import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.sim_only

CARDS = re.findall(r'^    \{"([^"]+)",', (ROOT / "tests/sim/cards.c").read_text(), re.MULTILINE)
# The simulator pays for each SM and each byte. `make card-sweep` takes every card, at full size.
SAMPLE = ("p100", "t4", "h100", "b200", "rtx5090", "gb10")
SMALL = "sms=3,memory-mib=10"


@pytest.fixture
def machine(request, card):
    if request.config.getoption("--whole-sweep"):
        return ""
    if card not in SAMPLE:
        pytest.skip("make card-sweep")
    return SMALL


def device_of(gpubench, card):
    return gpubench.json("info", sim=f"card={card}").report["devices"][0]


@pytest.mark.parametrize("card", CARDS)
def test_a_healthy_card_passes_with_no_finding(gpubench, machine, card):
    (verdict,) = gpubench.json("check", sim=f"card={card},{machine}").report["verdicts"]
    # The simulator has no cuBLASLt, without which these two cannot be fully loaded.
    expected = ["partial-load"] if card in ("b200", "b300") else []
    assert (verdict["status"], [f["code"] for f in verdict["findings"]]) == ("pass", expected)


@pytest.mark.parametrize("card", CARDS)
def test_a_bad_sm_fails_the_card_and_is_named(gpubench, machine, card):
    report = gpubench.json("check", sim=f"card={card},bad-sm=1,{machine}", expect=1).report
    (verdict,) = report["verdicts"]
    assert (verdict["status"], verdict["action"]) == ("fail", "replace")
    assert "SM 1" in verdict["reason"]


@pytest.mark.parametrize(
    ("card", "capability", "shared_bytes", "gigabytes_per_second"),
    [
        ("p100", "6.0", 49152, 732),
        ("t4", "7.5", 65536, 320),
        ("h200", "9.0", 232448, 4814),
        ("rtx5090", "12.0", 101376, 1792),
        ("gb10", "12.1", 101376, None),
        ("orin", "8.7", 166912, None),
    ],
)
def test_a_card_reports_its_limits(gpubench, card, capability, shared_bytes, gigabytes_per_second):
    device = device_of(gpubench, card)
    assert device["compute_capability"] == capability
    assert device["max_shared_bytes_per_block"] == shared_bytes
    pins = device["peak_bytes_per_second"]
    assert (pins and round(pins / 1e9)) == gigabytes_per_second


def test_a_node_may_mix_cards(gpubench):
    devices = gpubench.json("info", sim="gpus=2,card=h100,card@1=h100-pcie").report["devices"]
    assert [device["name"].split()[-1] for device in devices] == ["HBM3", "PCIe"]


def test_a_misspelt_card_is_refused(gpubench):
    assert "no card 'h10'" in gpubench("info", sim="card=h10", expect=2).err


@pytest.mark.parametrize(
    ("code", "advice"),
    [(209, "no code for this GPU; run `make ARCH=native`"), (222, "update the driver")],
)
def test_missing_code_is_the_builds_fault_and_says_what_to_do(gpubench, code, advice):
    command = ("vecsub", "--variant", "tuned", "-s", 100)
    call = gpubench.call_number("cudaLaunchKernelEx", *command)
    assert advice in gpubench(*command, sim=f"fail-call={call},fail-code={code}", expect=3).err
