"""links: verified copies between GPUs, and which GPU is named when they go wrong."""

import itertools
import re

import pytest
from harness import alone

on_simulator = pytest.mark.sim_only
NVSWITCH = "gpus=8,nvlinks=18"
FOUR = "gpus=4,nvlinks=18"
TWO_SOCKETS = "gpus=8,sockets=2,switches=4"
VARIANTS = ["read", "write", "all-to-all"]


def findings(outcome):
    """The codes against each GPU that has any."""
    codes = ({f["code"] for f in verdict["findings"]} for verdict in outcome.report["verdicts"])
    return {gpu: found for gpu, found in enumerate(codes) if found}


def by_pair(outcome, variant):
    index = {device["uuid"]: device["index"] for device in outcome.report["devices"]}
    results = (result for result in outcome.results if result["variant"] == variant)
    return {(index[result["device"]], result["params"]["peer"]): result for result in results}


def reason_of(outcome, gpu):
    return outcome.report["verdicts"][gpu]["reason"]


@alone
def test_loopback_runs_the_whole_method_on_one_gpu(gpubench, card):
    results = gpubench.json("links", "--loopback").results
    assert [(r["variant"], r["status"]) for r in results] == [(name, "pass") for name in VARIANTS]
    for result in results[:2]:
        metrics = result["metrics"]
        assert metrics["words_verified"] >= 2 * result["params"]["size"] / 4
        assert min(metrics["kernel_bytes_per_second"], metrics["latency_seconds"]) > 0


@alone
def test_an_injected_fault_fails_every_variant(gpubench, card):
    outcome = gpubench.json("links", "--loopback", "--inject-fault", expect=1)
    assert [result["metrics"]["mismatches"] for result in outcome.results] == [1, 1, 1]
    assert findings(outcome) == {0: {"peer-wrong-data"}}


@on_simulator
@pytest.mark.parametrize("gpus", [2, 3, 8])
def test_a_healthy_node_has_every_pair_tested_both_ways(gpubench, gpus):
    outcome = gpubench.json("links", sim=f"gpus={gpus},nvlinks=18,strict-ipc")
    assert findings(outcome) == {}
    assert {result["status"] for result in outcome.results} == {"pass"}
    for variant in VARIANTS:
        assert set(by_pair(outcome, variant)) == set(itertools.permutations(range(gpus), 2))
    result = by_pair(outcome, "write")[1, 0]
    assert (result["params"]["path"], result["params"]["nvlinks"]) == ("nvlink", 18)
    assert result["metrics"]["link_bytes_per_second"] == 450e9


@on_simulator
def test_a_node_with_more_gpus_than_one_can_map_talks_in_groups(gpubench):
    outcome = gpubench.json("links", "--variant", "all-to-all", sim="gpus=10,strict-ipc")
    assert len(outcome.results) == 8 * 7 + 2


@on_simulator
@pytest.mark.parametrize(
    ("extra", "nearest"), [("", "pcie-switch"), (",nvlinks=12,nvswitch=0", "nvlink")]
)
def test_unlike_paths_raise_no_alarm(gpubench, extra, nearest):
    outcome = gpubench.json("links", "--strict", sim=TWO_SOCKETS + extra)
    pairs = by_pair(outcome, "read")
    paths = [pairs[0, peer]["params"]["path"] for peer in (1, 2, 7)]
    assert paths == [nearest, "host-bridge", "cross-socket"]
    assert findings(outcome) == {}


@on_simulator
@pytest.mark.parametrize("gpu", [0, 3, 7])
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("peer-slow@{}=2", "peer-slow"),
        ("peer-corrupt@{}", "peer-wrong-data"),
        ("nvlinks-down@{}=1", "nvlink-down"),
    ],
)
def test_a_bad_gpu_is_named_alone(gpubench, fault, code, gpu):
    outcome = gpubench.json("links", sim=f"{NVSWITCH},{fault.format(gpu)}", expect=1)
    assert findings(outcome) == {gpu: {code}}


@on_simulator
@pytest.mark.parametrize(
    ("sim", "expected"),
    [
        (f"{FOUR},nvlinks-down@0=18", {0: {"nvlink-down"}}),
        (f"{FOUR},new-nvlink-recoveries@2=1", {2: {"nvlink-down"}}),
        (f"{FOUR},peer-percent@1=69", {1: {"peer-slow"}}),
        (f"{FOUR},peer-slow=2", {gpu: {"peer-slow"} for gpu in range(4)}),
        (f"{FOUR},peer-slow@0=2,peer-corrupt@3", {0: {"peer-slow"}, 3: {"peer-wrong-data"}}),
        (f"{FOUR},peer-corrupt@1,peer-only@1=2", {gpu: {"peer-wrong-data"} for gpu in (1, 2)}),
        (f"{FOUR},no-peer@2", {2: {"peer-no-access"}}),
        (f"{FOUR},stuck-high@2=8192", {2: {"wrong-data"}}),
        (f"{TWO_SOCKETS},peer-slow@5=2", {5: {"peer-slow"}}),
    ],
)
def test_other_faults_are_traced_to_their_gpus(gpubench, sim, expected):
    assert findings(gpubench.json("links", sim=sim, expect=1)) == expected


@on_simulator
@pytest.mark.parametrize(
    ("sim", "expected", "exit_status"),
    [
        (f"{FOUR},peer-percent@1=71", {}, 0),
        ("gpus=4,peer-percent@1=61", {}, 0),
        (f"{FOUR},new-nvlink-errors@1=5", {1: {"nvlink-errors"}}, 0),
        ("gpus=4,peer-slow@1=2,peer-only@1=2", {1: {"peer-uneven"}, 2: {"peer-uneven"}}, 0),
        ("gpus=2,sockets=2,flat-pci", {}, 0),
        ("gpus=3,sockets=2,flat-pci", {2: {"peer-uneven"}}, 0),
        (f"{FOUR},peer-unmappable@3", {3: {"peer-unreachable"}}, 3),
    ],
)
def test_milder_trouble_does_not_fail_a_gpu(gpubench, sim, expected, exit_status):
    assert findings(gpubench.json("links", sim=sim, expect=exit_status)) == expected


@on_simulator
@pytest.mark.parametrize("sick", [0, 3])
def test_a_gpu_that_cannot_be_mapped_is_told_with_the_drivers_error(gpubench, sick):
    outcome = gpubench.json("links", sim=f"{FOUR},peer-unmappable@{sick}", expect=3)
    finding = outcome.report["verdicts"][sick]["findings"][0]
    assert re.search(r"cannot map the memory of GPU \d: .*cudaErrorMapBuffer", finding["text"])


@on_simulator
def test_every_timed_copy_of_all_to_all_is_verified(gpubench):
    arguments = ("links", "--variant", "all-to-all")
    trace = "\n".join(re.findall(r".* on GPU 1: .*", gpubench(*arguments, sim="gpus=2,trace").err))
    rows = re.findall(r"cudaEventRecord\n((?:.*Launch.*\n)+).*cudaEventRecord", trace)
    timed = re.findall(r"call (\d+)", "".join(rows))
    assert len(timed) > 1
    for number in timed:
        outcome = gpubench.json(*arguments, sim=f"gpus=2,corrupt-call@1={number}", expect=1)
        assert findings(outcome)[0] == {"peer-wrong-data"}


@on_simulator
def test_dropped_writes_point_at_the_iommu(gpubench):
    outcome = gpubench.json("links", sim="gpus=2,peer-drop", expect=1)
    assert findings(outcome) == {0: {"peer-data-lost"}, 1: {"peer-data-lost"}}
    assert "IOMMU or PCIe ACS" in reason_of(outcome, 0)


@on_simulator
@pytest.mark.parametrize(
    ("fault", "gpu", "call", "code"),
    [
        ("hang", 0, "cudaIpcOpenMemHandle", "gpu-hang"),
        ("hang", 3, "cudaEventSynchronize", "gpu-hang"),
        ("crash", 1, "cudaEventSynchronize", "could-not-run"),
    ],
)
def test_the_others_finish_without_a_gpu_that_hangs_or_dies(gpubench, fault, gpu, call, code):
    number = gpubench.call_number(call, "links", gpu=gpu, sim=FOUR)
    sim = f"{FOUR},{fault}@{gpu}={number}"
    outcome = gpubench.json("links", "--timeout", "4s", sim=sim, expect=None)
    assert findings(outcome) == {gpu: {code}}
    passed = [
        (r["device"], r["params"]["peer"])
        for r in outcome.results
        if (r["variant"], r["status"]) == ("all-to-all", "pass")
    ]
    assert len(passed) == 3 * 2


@on_simulator
@pytest.mark.parametrize(
    ("sim", "words"),
    [
        ("gpus=1", "needs two GPUs"),
        ("gpus=2,no-peer", "no peer access"),
        ("gpus=2,mig", "MIG slice"),
        ("gpus=2,no-ipc", "cannot share GPU memory"),
        ("gpus=2,wsl", "WSL2"),
    ],
)
def test_what_cannot_be_tried_is_skipped_with_its_reason(gpubench, sim, words):
    for result in gpubench.json("links", sim=sim, expect=4).results:
        assert result["status"] == "skip"
        assert words in result["reason"]


@on_simulator
@pytest.mark.parametrize(("code", "exit_status"), [(1, 4), (2, 4), (205, 4), (304, 4), (214, 1)])
def test_a_refusal_to_share_memory_is_a_skip_unless_the_gpu_died(gpubench, code, exit_status):
    number = gpubench.call_number("cudaIpcGetMemHandle", "links", sim="gpus=2")
    sim = f"gpus=2,fail-call@0={number},fail-code={code}"
    results = gpubench.json("links", sim=sim, expect=exit_status).results
    assert ({result["status"] for result in results} == {"skip"}) == (exit_status == 4)


@on_simulator
@pytest.mark.parametrize(
    ("sim", "named"),
    [
        (f"{FOUR},nvlinks-down@0=18", {0}),
        (f"{FOUR},nvlinks-down@1=18,nvlinks-down@2=1,nvlinks-down@3=18", {1, 2, 3}),
        (f"{FOUR},nvlinks-down=18", {0, 1, 2, 3}),
        (f"{FOUR},mig@2,nvlinks-down@2=18", set()),
        (f"{FOUR},card@2=t4,nvlinks@2=0", set()),
        ("gpus=3,nvlinks=12,nvswitch=0,nvlinks-down@2=12", set()),
    ],
)
def test_health_holds_a_gpu_to_the_others_on_the_same_switches(gpubench, sim, named):
    outcome = gpubench.json("health", sim=sim, expect=1 if named else 0)
    assert findings(outcome) == {gpu: {"nvlink-down"} for gpu in named}
    assert sum(len(verdict["findings"]) for verdict in outcome.report["verdicts"]) == len(named)


@on_simulator
@pytest.mark.parametrize(
    ("gpus", "down", "named"),
    [(4, {2, 3}, {2, 3}), (4, {0}, {0}), (4, {0, 1, 2, 3}, set()), (5, {0, 1, 4}, {0, 1, 4})],
)
def test_health_warns_of_a_dead_bridge_among_good_ones(gpubench, gpus, down, named):
    faults = ",".join(f"nvlinks-down@{gpu}=12" for gpu in down)
    outcome = gpubench.json("health", sim=f"gpus={gpus},nvlinks=12,nvswitch=0,{faults}")
    assert findings(outcome) == {gpu: {"nvlink-unused"} for gpu in named}


@on_simulator
@pytest.mark.parametrize("fault", ["peer-drop@1", "peer-corrupt@1,remap-failed@1", "gpu-fault"])
def test_a_failure_between_gpus_is_reproduced_with_all_of_them(gpubench, fault):
    if fault == "gpu-fault":
        number = gpubench.call_number("cudaIpcOpenMemHandle", "links", gpu=1, sim="gpus=3")
        fault = f"fail-call@1={number},fail-code=220"
    verdict = gpubench.json("links", sim=f"gpus=3,{fault}", expect=1).report["verdicts"][1]
    assert verdict["reproduce"] == "gpubench links --device all"


@on_simulator
@pytest.mark.parametrize(
    ("options", "sim", "words"),
    [
        ((), "nvml-missing", "path between them is unknown"),
        (("-s", "1K"), "", "too small"),
        ((), "busy@0=77", "another process"),
        ((), "confidential", "confidential computing"),
        ((), "vgpu@0", "vGPU"),
    ],
)
def test_a_speed_that_cannot_be_judged_fairly_is_listed(gpubench, options, sim, words):
    outcome = gpubench.json("links", *options, sim=f"gpus=2,nvlinks=18,peer-slow=3,{sim}")
    assert words in "\n".join(outcome.report["verdicts"][1]["not_tested"])


@on_simulator
def test_the_matrix_and_the_heat_map_show_the_slow_gpu(gpubench, tmp_path):
    page = tmp_path / "links.html"
    text = gpubench("links", "-o", page, sim=f"{FOUR},peer-slow@2=3", expect=1).out
    assert re.search(r"GPU 1 +NV18 +\. +NV18 +NV18\n", text)
    assert re.search(r"GPU 1 +396 +\. +132 +396\n", text)
    assert re.search(r'<td class="fail" style="background:[^>]*>132</td>', page.read_text())


@on_simulator
def test_compare_does_not_blame_the_partners_of_a_slow_gpu(gpubench, tmp_path):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    gpubench("links", "-o", before, sim=FOUR)
    gpubench("links", "-o", after, sim=f"{FOUR},peer-slow@1=2", expect=1)
    outcome = gpubench.json("compare", after, "--baseline", before, expect=1)
    assert sorted(v["status"] for v in outcome.report["verdicts"]) == ["fail", *["pass"] * 3]


@on_simulator
def test_check_tries_the_links_and_passes_cards_that_have_none(gpubench):
    sim = "gpus=4,memory-mib=16,peer-corrupt@1,no-peer@3"
    outcome = gpubench.json("check", sim=sim + ",peer-only@1=0", expect=1)
    assert findings(outcome) == {0: {"peer-wrong-data"}, 1: {"peer-wrong-data"}}
    assert "no peer access" in "\n".join(outcome.report["verdicts"][3]["not_tested"])


@on_simulator
def test_a_gpu_that_dies_beside_a_corrupting_one_is_not_blamed_for_the_data(gpubench):
    number = gpubench.call_number("cudaEventSynchronize", "links", nth=3, gpu=2, sim=FOUR)
    outcome = gpubench.json("links", sim=f"{FOUR},crash@2={number},peer-corrupt@1", expect=1)
    assert findings(outcome) == {1: {"peer-wrong-data"}, 2: {"could-not-run"}}
    assert "GPUs 0, 2, 3" in reason_of(outcome, 1)
