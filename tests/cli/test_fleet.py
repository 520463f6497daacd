"""`compare` names what is wrong in a fleet with the spread of real runs, and nothing else."""

import csv
import itertools
import json
import re
import subprocess

import pytest
from fleets import (
    REAL,
    codes_by_host,
    give_finding,
    make_node,
    plant_problems_of_coverage_and_cause,
    plant_ten_problems,
    results_of,
    scale,
    slow_down,
)
from harness import ROOT
from reports import NOW, make_report, make_result, read_json, save, save_all

pytestmark = pytest.mark.sim_only


def with_gpus(node, *uuids, **fields):
    devices = [{"index": i, "uuid": u, "name": "A", "sm_count": 132} for i, u in enumerate(uuids)]
    return make_report(node, devices=devices, results=list(map(make_result, uuids)), **fields)


def test_one_of_each_problem_in_500_nodes_is_named_and_no_other(compare):
    baseline, nodes = ([make_node(n, day, 1 + (n == 450)) for n in range(500)] for day in (1, 28))
    planted = plant_problems_of_coverage_and_cause(baseline, nodes, day=28)
    planted |= plant_ten_problems(nodes, day=28)
    assert codes_by_host(compare(nodes, baseline=baseline, expect=1)) == planted


def test_twenty_real_runs_of_a_healthy_gpu_are_no_regression_of_one_another(compare):
    """The rates of the stress in twenty quick checks of one H200, which move the most."""

    def run(node, rates):
        results = [
            make_result(f"GPU-{node}", workload="matmul-stress", variant=work)
            | {"metrics": {"flops_per_second": float(rate) * 1e12, "total_seconds": 0.06}}
            for work, rate in rates.items()
        ]
        return make_report(node, results=results)

    runs = csv.DictReader((ROOT / "tests/cli/saved/h200-stress-tflops.csv").read_text().split("\n"))
    pairs = list(enumerate(itertools.permutations(runs, 2)))
    now, before = ([run(node, pair[side]) for node, pair in pairs] for side in (0, 1))
    report = compare(now, baseline=before, expect=0)
    assert min(result["metrics"]["baseline_ratio"] for result in report["results"]) < 0.83


def test_the_text_is_a_work_list_by_code_and_action(gpubench, tmp_path):
    nodes = [make_node(n) | {"started": NOW} for n in range(6)]
    for node in nodes[1], nodes[4]:
        give_finding(node, "pcie-narrow", "warning", "reseat")
    give_finding(nodes[5], "remap-failed", "fail", "replace")
    text = gpubench("compare", save_all(tmp_path, nodes), expect=1).out
    _, failures, warnings, _ = text.split("\n\n")
    assert failures.startswith("fail [remap-failed, action: replace]") and "165000050" in failures
    assert warnings.startswith("warning [pcie-narrow, action: reseat]")
    assert "node1 GPU 0" in warnings and "node4 GPU 0" in warnings
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("workload", "factor", "slow"),
    [("gaussian", 0.7, False), ("matmul-stress", 0.89, False), ("matmul-stress", 0.87, True),
     ("vecsub", 0.91, False), ("vecsub", 0.89, True)],
)  # fmt: skip
def test_each_figure_is_judged_by_its_own_spread(compare, workload, factor, slow):
    slower = slow_down(json.loads(REAL), workload, factor)
    report = compare([slower], baseline=[json.loads(REAL)], expect=int(slow))
    assert list(codes_by_host(report).values()) == [{"regression"}] * slow
    assert [group["workload"] for group in report["groups"] if group.get("unsteady")] == [
        "gaussian"
    ]


@pytest.mark.parametrize(
    ("seconds", "factors", "slow"),
    [(0.1, [0.77], False), (0.1, [0.75], True), (0.1, [0.8, 0.8, 0.89], False),
     (0.1, [0.87] * 3, True), (5, [0.89], False), (5, [0.87], True), (5, [0.89] * 3, True)],
)  # fmt: skip
def test_one_number_format_must_lose_more_than_several(compare, seconds, factors, slow):
    before, now = json.loads(REAL), json.loads(REAL)
    for result in results_of(before, "matmul-stress") + results_of(now, "matmul-stress"):
        result["metrics"]["total_seconds"] = seconds
    for result, factor in zip(results_of(now, "matmul-stress"), factors, strict=False):
        scale(result, factor)
    report = compare([now], baseline=[before], expect=int(slow))
    assert sum(group["not_passed"] for group in report["groups"]) == slow * len(factors)


@pytest.mark.parametrize("side", ["now", "baseline"])
def test_rates_from_a_shared_card_are_never_compared(compare, side):
    shared = {"shared_with": "python (pid 7)"}
    now = [make_report(0, 1e11, result=shared if side == "now" else None), make_report(1, 1e11)]
    before = [make_report(0, 1e12, result=None if side == "now" else shared), make_report(1, 1e11)]
    report = compare([*now, make_report(2, 9e12, result=shared)], baseline=before, expect=0)
    assert report["groups"][0]["fastest"] == 1e11
    assert "python (pid 7)" in report["verdicts"][2]["not_tested"][0]


@pytest.mark.parametrize(
    ("now", "codes", "status"),
    [
        ([(0, "a", "b"), (1, "c"), (2, "d")], {}, 0),
        ([(0, "a"), (1, "c"), (2, "d")], {"node0": {"gpu-absent"}}, 1),
        ([(0, "a", "x"), (1, "c"), (2, "d")], {"node0": {"gpu-replaced"}}, 0),
        ([(0, "a", "b"), (1, "c")], {"node2": {"node-absent"}}, 1),
        ([(0, "a", "b"), (1, "c"), ("renamed", "d")], {}, 0),
        ([(1, "c")], {None: {"fleet-partial"}}, 4),
        ([(7, "x")], {}, 0),
    ],
)
def test_what_the_baseline_had_and_is_gone(compare, now, codes, status):
    baseline = [with_gpus(0, "a", "b"), with_gpus(1, "c"), with_gpus(2, "d")]
    report = compare([with_gpus(*node) for node in now], baseline=baseline, expect=status)
    own = {finding["code"] for finding in report.get("findings", [])}
    assert codes_by_host(report) | ({None: own} if own else {}) == codes


@pytest.mark.parametrize(
    ("difference", "code", "usual"),
    [
        ({"sm_count": 131}, "odd-sm-count", "132"),
        ({"sm_count": 60}, "odd-sm-count", "132"),
        ({"driver": "590.44.01"}, "odd-driver", "580.95.05"),
        ({"power_limit_watts": 699}, "odd-power-limit", "700 W"),
        ({"ecc_enabled": False}, "odd-ecc-mode", "enabled"),
    ],
)
def test_the_card_that_differs_is_named_with_what_the_others_have(compare, difference, code, usual):
    nodes = [make_node(n) for n in range(3)]
    nodes[0]["devices"][0] |= difference
    report = compare(nodes, "--strict", expect=1)
    assert codes_by_host(report) == {"node0": {code}}
    assert f"but {usual} on 2 of the 3" in report["verdicts"][0]["reason"]


@pytest.mark.parametrize(
    "difference",
    [{"sm_count": 140}, {"sm_count": 124, "sliced": True}, {"driver": None, "vbios": None},
     {"name": "Another model", "vbios": "1", "power_limit_watts": 300, "ecc_enabled": False}],
)  # fmt: skip
def test_differences_that_are_no_fault(compare, difference):
    nodes = [make_node(n) for n in range(3)]
    nodes[0]["devices"][0] |= difference
    assert codes_by_host(compare(nodes, expect=0)) == {}


def test_the_cards_and_hosts_of_the_past_do_not_outvote_todays_driver(compare):
    past = [make_node(0, day) | {"host": f"pod{day}"} for day in (1, 2)]
    replaced = make_node(1) | {"host": "pod20"}
    now = make_node(0, 20) | {"host": "pod20"}
    now["devices"][0]["driver"] = "590.44.01"
    assert codes_by_host(compare([*past, replaced, now], "--strict", expect=0)) == {}


@pytest.mark.parametrize(
    ("options", "status"), [((), 0), (("--strict",), 1), (("--strict", "--allow=odd-vbios"), 0)]
)
def test_strict_and_allow(compare, options, status):
    nodes = [make_node(n) for n in range(3)]
    nodes[0]["devices"][0]["vbios"] = "1"
    assert codes_by_host(compare(nodes, *options, expect=status)) == {"node0": {"odd-vbios"}}


@pytest.mark.parametrize(
    ("loss", "errors", "codes"),
    [
        (0.003, [0] * 11 + [1], set()),
        (0.009, [0] * 12, {"speed-drifting"}),
        (0.015, [0] * 12, {"getting-slower"}),
        (0, range(12), {"errors-growing"}),
        (0, [500] * 12, set()),
    ],
)
def test_a_trend_follows_the_card_from_node_to_node(compare, loss, errors, codes):
    runs = [slow_down(make_node(0, day + 1), "vecsub", 1 - loss * day) for day in range(12)]
    for day, (run, count) in enumerate(zip(runs, errors, strict=True)):
        results_of(run, "sensors")[0]["metrics"]["ecc_corrected_errors"] = count
        run["host"] = "old" if day < 6 else "new"
    report = compare(runs[::-1], "--allow=outlier", expect=int("getting-slower" in codes))
    found = {host: named - {"outlier"} for host, named in codes_by_host(report).items()}
    assert found == ({"new": codes} if codes else {})
    read_json(json.dumps(report))


@pytest.mark.parametrize(
    "metrics", [{"bytes_per_second": 0}, {"bytes_per_second": None, "spread_ratio": 0.01}, {}]
)
def test_a_pass_with_no_speed_is_named(compare, metrics):
    report = compare([make_report(0, result={"metrics": metrics})], expect=4)
    assert codes_by_host(report) == {"node0": {"speed-missing"}}
    assert "0.json" in report["verdicts"][0]["reason"]


def test_a_failure_from_before_findings_does_not_ask_for_a_new_card(compare):
    report = compare([make_report(0, result={"status": "fail", "reason": "slow"})], expect=1)
    assert codes_by_host(report) == {"node0": {"run-failed"}}


@pytest.mark.parametrize("command", ["report", "compare"])
class TestReading:
    def test_a_linked_folder_is_read(self, gpubench, tmp_path, command):
        save(tmp_path / "runs/0.json", make_report(0))
        save(tmp_path / "rack/1.json", make_report(1, result={"status": "fail", "reason": "bad"}))
        (tmp_path / "runs/link").symlink_to(tmp_path / "rack")
        assert "node1" in gpubench(command, tmp_path / "runs", "-q", expect=1).out
        (tmp_path / "rack").rename(tmp_path / "unmounted")
        assert "runs/link" in gpubench(command, tmp_path / "runs", expect=2).err

    def test_a_pass_with_no_results_is_incomplete(self, gpubench, tmp_path, command):
        save_all(tmp_path, [make_report(0), make_report(1, results=[])])
        assert "1.json" in gpubench(command, tmp_path, "-q", expect=4).out

    def test_a_pass_over_a_failed_result_fails(self, gpubench, tmp_path, command):
        report = make_report(0, result={"status": "fail", "reason": "bad"}, status="pass")
        gpubench(command, save(tmp_path / "0.json", report), expect=1)

    @pytest.mark.parametrize("keeps_skips", [False, True])
    def test_a_pass_for_one_gpu_with_nothing_verified_is_incomplete(
        self, gpubench, tmp_path, command, keeps_skips
    ):
        report = make_node(0, gpus=2)
        skips = [r | {"status": "skip"} for r in report["results"] if r["device"] == "GPU-0-1"]
        report["results"] = [r for r in report["results"] if r["device"] == "GPU-0-0"]
        report["results"] += skips if keeps_skips else []
        out = gpubench(command, save(tmp_path / "0.json", report), "-q", expect=4).out
        assert re.search(r"GPU 1 .*INCOMPLETE: .*0\.json", out)

    def test_a_pass_over_a_failing_finding_fails(self, gpubench, tmp_path, command):
        report = give_finding(make_node(0), "remap-failed", "fail", "replace")
        for record in report, report["verdicts"][0]:
            record |= {"status": "pass", "reason": None}
        gpubench(command, save(tmp_path / "0.json", report), expect=1)

    @pytest.mark.parametrize("part", ["report", "verdict"])
    def test_a_failure_with_no_reason_names_its_file(self, gpubench, tmp_path, command, part):
        report = make_node(0)
        (report if part == "report" else report["verdicts"][0])["status"] = "fail"
        out = gpubench(command, save(tmp_path / "0.json", report), "-q", expect=1).out
        assert "0.json gives no reason" in out
        assert "warning" not in out

    def test_an_output_never_replaces_a_run(self, gpubench, tmp_path, command):
        run = save(tmp_path / "runs/deep/0.json", make_report(0))
        (tmp_path / "alias.html").symlink_to(run)
        for output in run, tmp_path / "runs/deep/../deep/0.json", tmp_path / "alias.html":
            assert "0.json" in gpubench(command, tmp_path / "runs", "-o", output, expect=2).err
        assert json.loads(run.read_text()) == make_report(0)

    @pytest.mark.parametrize("start", ["[", '{"simulated": false, "devices": ['])
    def test_endless_json_on_standard_input_is_refused(self, gpubench, command, start):
        endless = ["sh", "-c", 'printf %s "$0"; exec yes {},', start]
        with subprocess.Popen(endless, stdout=subprocess.PIPE) as source:
            refusal = gpubench.finish(gpubench.start(command, "-", stdin=source.stdout), expect=2)
        assert "standard input: is not a gpubench report" in refusal.err


def test_an_output_never_replaces_a_baseline(gpubench, tmp_path):
    before, now = (save(tmp_path / f"{name}/0.json", make_report(0)) for name in ("before", "now"))
    gpubench("compare", now, "--baseline", before.parent, "-o", before, expect=2)
    assert json.loads(before.read_text()) == make_report(0)


def test_a_workload_of_another_release_is_compared_by_its_saved_definitions(gpubench, compare):
    saved = gpubench.json("vecsub", "-s", 256, "--variant", "tuned").report["definitions"]["vecsub"]
    assert (saved["kernel_seconds"]["unit"], saved["kernel_seconds"]["better"]) == (
        "seconds",
        "lower",
    )
    definitions = {"later": {"wait": saved["kernel_seconds"] | {"roles": ["headline"]}}}
    reports = [
        make_report(
            n, result={"workload": "later", "metrics": {"wait": t}}, definitions=definitions
        )
        for n, t in enumerate([1, 1, 0.5, 2])
    ]
    assert codes_by_host(compare(reports, expect=1)) == {"node3": {"outlier"}}
