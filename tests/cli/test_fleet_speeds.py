"""Scatter cannot excuse a slow card, and `compare` says what is likely to have slowed it."""

import random

import pytest
from fleets import codes_by_host, fall_back, make_node, results_of, scale, slow_down
from reports import NOW, draw_all, make_report, save_all, text_of

pytestmark = pytest.mark.sim_only


def rank(verdict):
    return 2 if verdict["status"] == "fail" else len(verdict["findings"][:1])


@pytest.mark.parametrize(
    ("percents", "ranks"),
    [
        ((100, 80, 5), (0, 2, 2)),
        ((100, 100, 90, 88, 80, 50), (0, 0, 0, 2, 2, 2)),
        ((100, 100, 80, 80, 80, 80, 80), (0, 0, 2, 2, 2, 2, 2)),
        ((120, 110, 100, 90, 80), (0, 0, 0, 1, 1)),
        ((200, 150, 100, 79, 20), (0, 0, 2, 2, 2)),
    ],
)
def test_scatter_is_no_excuse(compare, percents, ranks):
    nodes = [make_report(node, percent * 1e10) for node, percent in enumerate(percents)]
    report = compare(nodes, expect=int(2 in ranks))
    assert tuple(map(rank, report["verdicts"])) == ranks
    assert 1 not in ranks or codes_by_host(report)["node4"] == {"too-scattered"}


def test_a_slower_gpu_never_gets_a_better_verdict(compare):
    """Than a faster one of its group, or than it would have got if it had been faster."""
    draw = random.Random(1)
    groups = {}
    for number in range(60):
        width = draw.choice([0.05, 0.2, 0.5, 0.9])
        rates = [1 - width * draw.random() for _ in range(draw.randint(2, 9))]
        gpus = [(rate, draw.choice([0, 0, 0.05, 0.2, 9])) for rate in rates]
        groups[number, "before"] = gpus
        groups[number, "slower"] = [(gpus[0][0] * draw.uniform(0.7, 1), gpus[0][1]), *gpus[1:]]
    nodes = [
        make_report(f"{name}{gpu}", rate * 1e12, card=str(name), result={"spread": spread})
        for name, gpus in groups.items()
        for gpu, (rate, spread) in enumerate(gpus)
    ]
    verdicts = iter(compare(nodes, expect=1)["verdicts"])
    ranks = {name: [rank(next(verdicts)) for _ in gpus] for name, gpus in groups.items()}
    assert {found for its in ranks.values() for found in its} == {0, 1, 2}
    for (number, kind), gpus in groups.items():
        by_speed = [found for _, found in sorted(zip(gpus, ranks[number, kind], strict=True))]
        assert by_speed == sorted(by_speed, reverse=True), gpus
        assert ranks[number, "slower"][0] >= ranks[number, "before"][0], gpus


def test_a_tolerance_that_could_not_be_used_is_told(compare):
    now = make_node(0)
    for result in results_of(now, "matmul-stress")[:2]:
        scale(result, 0.78)
    assert codes_by_host(compare([now], baseline=[make_node(0)], expect=0)) == {}
    report = compare([now], "--tolerance", "5%", baseline=[make_node(0)], expect=0)
    assert codes_by_host(report) == {"node0": {"over-tolerance"}}
    assert "24% had to be allowed and not 5%" in report["verdicts"][0]["findings"][0]["text"]
    assert "tolerance of 5%" in report["reason"]
    compare([now], "--tolerance", "5%", "--strict", baseline=[make_node(0)], expect=1)


@pytest.mark.parametrize(("seconds", "spread", "status"), [(3, 9.58, 0), (3, 0.1, 1), (30, 0.6, 1)])
def test_a_hiccup_of_the_host_fails_no_gpu(compare, seconds, spread, status):
    def timed(node, seconds, spread):
        metrics = {"first_kernel_seconds": seconds, "total_seconds": seconds}
        result = {"workload": "matadd-managed", "variant": "prefetch"}
        return make_report(node, result=result | {"metrics": metrics | {"spread_ratio": spread}})

    report = compare([timed(0, seconds, spread), timed(1, 1, 0), timed(2, 1, 0)], expect=status)
    assert status or "held up" in report["verdicts"][0]["not_tested"][0]


@pytest.mark.parametrize("against", ["regression", "outlier"])
@pytest.mark.parametrize("factor", [0.3, 1])
def test_the_same_work_under_another_variant(compare, against, factor):
    now = [fall_back(make_node(0), factor), *[make_node(1)] * (against == "outlier")]
    baseline = [make_node(0)] if against == "regression" else None
    report = compare(now, baseline=baseline, expect=int(factor < 1))
    assert codes_by_host(report) == ({"node0": {against}} if factor < 1 else {})
    verdict = report["verdicts"][0]
    assert factor == 1 or (verdict["action"] == "fix-software" and "ran wgmma" in verdict["reason"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"driver": "590.44.01"}, "driver 580.95.05 to 590.44.01"),
        ({"vbios": "97"}, "VBIOS 96.00.A5.00.01 to 97"),
        ({"power_limit_watts": 500}, "power limit 700 W to 500 W"),
        ({}, "gpubench 0.1.0 to 9.0.0"),
    ],
)
@pytest.mark.parametrize(("slow", "action"), [(3, "fix-software"), (1, "reset-gpu")])
def test_what_changed_is_blamed_when_all_slowed_with_it(compare, change, words, slow, action):
    now = [slow_down(make_node(n, 2), "vecsub", 0.8 if n < slow else 1) for n in range(3)]
    for node in now:
        node["devices"][0] |= change
        node["version"] = node["version"] if change else "9.0.0"
    report = compare(now, baseline=[make_node(n) for n in range(3)], expect=1)
    assert report["changes"] == [f"{words} on 3 GPUs, {slow} of them now slower"]
    for verdict in report["verdicts"][:slow]:
        assert verdict["action"] == action and words in verdict["reason"]
    assert {f["action"] for r in report["results"] for f in r.get("findings", [])} == {action}


def test_a_gpu_behind_a_newer_gpubench_is_not_sent_for_a_reset(compare):
    report = compare([make_report(0), make_report(1, 2e12, version="0.10.0")], expect=1)
    verdict = report["verdicts"][0]
    assert verdict["action"] == "fix-software" and "0.1.0, and others 0.10.0" in verdict["reason"]


def test_a_change_is_printed_although_nothing_slowed(gpubench, tmp_path):
    now = make_node(0, 2)
    now["devices"][0]["driver"] = "590.44.01"
    folders = save_all(tmp_path / "now", [now]), save_all(tmp_path / "before", [make_node(0)])
    drawn = draw_all(gpubench, tmp_path, "compare", folders[0] / "0.json", "--baseline", folders[1])
    for text in drawn[".txt"], text_of(drawn[".html"]):
        assert "driver 580.95.05 to 590.44.01 on 1 GPU" in text


@pytest.mark.parametrize(("slow", "rows"), [(4, 1), (3, 3)])
def test_a_wholly_slow_node_is_named_once(gpubench, tmp_path, slow, rows):
    nodes = [make_node(n, gpus=4) for n in range(3)]
    for gpu in range(slow):
        slow_down(nodes[1], "vecsub", 0.7, gpu)
    folder = save_all(tmp_path / "runs", [node | {"started": NOW} for node in nodes])
    drawn = draw_all(gpubench, tmp_path, "compare", folder, expect=1)
    quiet = gpubench("compare", folder, "-q", expect=1).out
    for text in drawn[".txt"], quiet, text_of(drawn[".html"].find(".//section[@id='work']")):
        assert text.count("node1") == rows and ("all 4 GPUs of the node" in text) == (rows == 1)
    assert drawn[".line"].count("node1") == rows
    failed = [v for v in drawn[".json"]["verdicts"] if v["device"] and v["status"] == "fail"]
    assert len(failed) == slow


def test_a_network_moves_more_than_memory_does(compare):
    pair = {"workload": "network", "variant": "pair"}
    nodes = [
        make_report(n, result=pair | {"metrics": {"bus_bytes_per_second": rate}})
        for n, rate in enumerate([4e10, 3.2e10, 2e10])
    ]
    assert codes_by_host(compare(nodes, expect=1)) == {"node2": {"outlier"}}
