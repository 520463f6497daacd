"""A fleet passes when every GPU of every node has shown what the others have, recently."""

import pytest
from fleets import (
    codes_by_host,
    give_finding,
    is_tensor_product,
    keep_results,
    make_node,
    results_of,
)
from reports import DAYS, hours_ago, make_report, make_result, save, save_all

pytestmark = pytest.mark.sim_only


def small_node(node, gpus=1, day=1, first=0, **fields):
    indices = range(first, first + gpus)
    devices = [
        {"index": i, "uuid": f"GPU-{node}-{i}", "name": "A", "pci_address": f"0000:0{i}:00.0"}
        for i in indices
    ]
    results = [make_result(device["uuid"]) for device in devices]
    started = f"{DAYS[day]}T12:00:00Z"
    return make_report(node, devices=devices, results=results, started=started, **fields)


def only_health(report):
    return keep_results(report, lambda result: result["workload"] == "sensors")


def text_for(report, host):
    (text,) = (f["text"] for v in report["verdicts"] if v["host"] == host for f in v["findings"])
    return text


@pytest.mark.parametrize(
    ("counts", "options", "short"),
    [
        ((8, 7, 8), (), {1}),
        ((8, 7), (), {1}),
        ((7, 7, 8), (), {0, 1}),
        ((8, 4, 8), (), {1}),
        ((4, 4, 8), (), set()),
        ((7, 7, 7), (), set()),
        ((7, 7, 8), ("--expect-gpus", 8), {0, 1}),
        ((8, 4, 8), ("--expect-gpus", 4), set()),
    ],
)
def test_a_node_with_fewer_gpus(compare, counts, options, short):
    nodes = [small_node(node, count) for node, count in enumerate(counts)]
    code = "gpu-missing" if options else "odd-gpu-count"
    report = compare(nodes, *options, expect=int(bool(short)))
    assert codes_by_host(report) == {f"node{node}": {code} for node in short}


def test_a_nodes_gpus_may_come_in_several_reports(compare):
    command = ["gpubench", "check", "--expect-gpus", "1"]
    prologs = [small_node(0, 2, command=command), small_node(0, day=2, first=2, command=command)]
    assert codes_by_host(compare([*prologs, small_node(1, 3)], "--expect-gpus", 3, expect=0)) == {}


def test_a_gpu_that_was_there_yesterday(compare):
    report = compare([small_node(0, 8), small_node(0, 7, day=2)], expect=1)
    assert codes_by_host(report) == {"node0": {"gpu-absent"}}
    assert "GPU-0-7" in text_for(report, "node0") and DAYS[2] in text_for(report, "node0")


@pytest.mark.parametrize("day", [2, 20])
def test_a_replaced_card_is_neither_missed_nor_counted_twice(compare, day):
    repaired = small_node(0, 2, day)
    repaired["devices"][1]["uuid"] = repaired["results"][1]["device"] = "GPU-new"
    assert (
        codes_by_host(compare([small_node(0, 2), repaired, small_node(1, 2, day)], expect=0)) == {}
    )


@pytest.mark.parametrize("lazy", [{0}, {0, 1, 2, 3}])
def test_a_node_that_only_had_its_records_read(compare, lazy):
    nodes = [only_health(make_node(n)) if n in lazy else make_node(n) for n in range(5)]
    nodes[0]["devices"][0]["name"] = "The only one of its model"
    assert codes_by_host(compare(nodes, expect=4)) == {f"node{n}": {"under-tested"} for n in lazy}


@pytest.mark.parametrize(
    ("is_kept", "named"),
    [
        (lambda result: result["workload"] != "scrub", "scrub"),
        (lambda result: result["params"].get("precision") != "fp8", "matmul-stress fp8"),
        (lambda result: result["variant"] != "own-address", "memtest (2 of 3 variants)"),
    ],
)
def test_the_tests_that_a_gpu_lacks_are_named(compare, is_kept, named):
    report = compare([keep_results(make_node(0), is_kept), make_node(1)], expect=4)
    assert text_for(report, "node0").endswith(f": {named}")


@pytest.mark.parametrize(("longer", "behind"), [({1, 2}, {"node0"}), ({2}, set())])
def test_a_short_stress_among_long_ones(compare, longer, behind):
    nodes = [make_node(n) for n in range(3)]
    for node in longer:
        for result in filter(is_tensor_product, nodes[node]["results"]):
            result["metrics"]["total_seconds"] = 60
    report = compare(nodes, "--tolerance=25%", expect=4 * len(behind))
    assert codes_by_host(report) == {host: {"under-tested"} for host in behind}


@pytest.mark.parametrize("level", [{"level": "burn"}, {"command": ["g", "check", "--level=burn"]}])
def test_a_quick_check_among_burns(compare, level):
    report = compare([make_node(0), make_node(1) | level, make_node(2) | level], expect=4)
    assert codes_by_host(report) == {"node0": {"under-tested"}}
    assert "check --level burn" in text_for(report, "node0")


@pytest.mark.parametrize(("records", "status"), [("not-shown", 4), ("not-applicable", 0)])
def test_records_that_were_not_read_where_the_others_were(compare, records, status):
    nodes = [make_node(0), make_node(1)]
    shown = dict.fromkeys(("memory", "arithmetic", "host_link"), "shown")
    nodes[0]["verdicts"][0]["evidence"] = shown | {"records": records}
    report = compare(nodes, expect=status)
    assert text_for(report, "node0").endswith(": records") if status else not codes_by_host(report)


@pytest.mark.parametrize(
    ("day", "options", "status"),
    [(28, (), 4), (4, (), 0), (5, (), 4), (28, ("--allow=stale-report",), 0)],
)
def test_a_dead_nodes_old_report(compare, day, options, status):
    report = compare([small_node(0, 2), small_node(1, 2, day)], *options, expect=status)
    assert codes_by_host(report) == ({"node0": {"stale-report"}} if day > 4 else {})
    assert day == 4 or DAYS[1] in text_for(report, "node0")


def test_an_old_check_is_not_kept_fresh_by_health(compare):
    report = compare([make_node(0), only_health(make_node(0, 28)), make_node(1, 28)], expect=4)
    assert codes_by_host(report) == {"node0": {"under-tested"}}


def test_a_card_that_only_old_runs_have(compare):
    lately = small_node(0, day=20, command=["gpubench", "vecsub", "-d", "0"])
    report = compare([small_node(0, 2), lately], expect=4)
    assert [v["device"] for v in report["verdicts"] if v["status"] != "pass"] == ["GPU-0-1"]


@pytest.mark.parametrize(
    ("hours", "options", "stale"),
    [(70, (), False), (74, (), True), (30, ("--max-age", "1d"), True), (-2, (), False),
     (-9000, (), True), (None, (), True)],
)  # fmt: skip
def test_age_counts_from_now_and_a_wrong_clock_keeps_no_node_fresh(compare, hours, options, stale):
    nodes = [
        make_report(0, started=hours_ago(20)),
        make_report(1, started=hours and hours_ago(hours)),
    ]
    report = compare(nodes, *options, today=True, expect=4 * stale)
    assert codes_by_host(report) == ({"node1": {"stale-report"}} if stale else {})


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("runs", 4),
        ("runs --baseline before", 4),
        ("runs/0.json runs/1.json runs/2.json", 4),
        ("merged.json", 4),
        ("runs/0.json --max-age 7d", 4),
        ("runs --allow stale-report", 0),
        ("runs --max-age 31d", 0),
        ("runs/0.json runs/1.json", 0),
        ("runs/0.json --baseline before/0.json", 0),
    ],
)
def test_a_fleet_that_stopped_reporting_a_month_ago(gpubench, tmp_path, arguments, status):
    for folder, hours in ("runs", 720), ("before", 999):
        save_all(tmp_path / folder, [make_report(n, started=hours_ago(hours)) for n in range(3)])
    gpubench("report", "runs", "-o", "merged.json", cwd=tmp_path)
    report = gpubench.json("compare", *arguments.split(), cwd=tmp_path, expect=status).report
    assert codes_by_host(report) == {}
    assert "31d" in arguments or "the newest test" in report["reason"]


def test_an_old_folder_is_still_judged_as_on_its_day(compare):
    nodes = [make_node(0), make_node(1, 28), only_health(make_node(2, 28))]
    report = compare(nodes, today=True, expect=4)
    assert codes_by_host(report) == {"node0": {"stale-report"}, "node2": {"under-tested"}}
    assert DAYS[28] in report["findings"][0]["text"]


def test_health_does_not_hide_that_every_check_has_stopped(compare):
    health = [only_health(make_node(n)) | {"started": hours_ago(1)} for n in range(2)]
    compare(health, today=True, expect=0)
    report = compare([*health, make_node(0), make_node(1)], today=True, expect=4)
    assert DAYS[1] in report["reason"] and codes_by_host(report) == {}


@pytest.mark.parametrize("code", ["under-tested", "work-missing"])
@pytest.mark.parametrize(("size", "status"), [(1 << 30, 4), (100 << 30, 0)])
def test_a_test_of_little_memory_among_tests_of_it_all(compare, code, size, status):
    def node(number):
        return keep_results(make_node(number), lambda r: r["workload"] in ("memtest", "vecsub"))

    little = node(0)
    for result in results_of(little, "memtest"):
        result["params"]["size"] = size
    runs, baseline = ([little, node(1)], None) if code == "under-tested" else ([little], [node(0)])
    report = compare(runs, baseline=baseline, expect=status)
    assert codes_by_host(report) == ({"node0": {code}} if status else {})


@pytest.mark.parametrize("command", ["vecsub -d 0,1", "vecsub --device=all", "check"])
def test_gpus_of_the_baseline_that_another_command_left_out(compare, command):
    now = [small_node(n, 2, command=["gpubench", *command.split()]) for n in range(2)]
    report = compare(now, baseline=[small_node(0, 3), small_node(1, 2)], expect=4)
    assert codes_by_host(report) == {"node0": {"work-missing"}}


@pytest.mark.parametrize(
    "arguments",
    [
        "all --baseline all/before",
        "all/now --baseline all",
        "all/now all/before/0.json all/before/2.json --baseline all/before/0.json "
        "--baseline all/before/2.json",
    ],
)
def test_a_file_is_a_run_or_the_baseline_and_never_both(gpubench, tmp_path, arguments):
    save_all(tmp_path / "all/before", [make_report(n) for n in range(3)])
    save_all(tmp_path / "all/now", [make_report(n, 5e11) for n in range(2)])
    report = gpubench.json("compare", *arguments.split(), cwd=tmp_path, expect=1).report
    slow = {"node0": {"regression"}, "node1": {"regression"}}
    assert (report["runs"], codes_by_host(report)) == (2, slow | {"node2": {"node-absent"}})


def test_a_folder_with_nothing_but_the_baseline(gpubench, tmp_path):
    before = save(tmp_path / "before.json", make_report(0))
    assert "baseline" in gpubench("compare", tmp_path, "--baseline", before, expect=2).err


@pytest.mark.parametrize("node", [0, 7], ids=["the same card", "a new card"])
def test_work_that_the_baseline_has(compare, node):
    now = keep_results(make_node(node, 2), lambda result: not is_tensor_product(result))
    report = compare([now], baseline=[make_node(0)], expect=4)
    assert codes_by_host(report) == {f"node{node}": {"work-missing"}}
    assert text_for(report, f"node{node}").count("matmul-stress") == 5


@pytest.mark.parametrize("in_baseline", [True, False])
@pytest.mark.parametrize(
    ("change", "codes"),
    [
        ({"sm_count": 60}, {"odd-sm-count"}),
        ({"memory_bytes": 100 << 30}, {"memory-shrank"}),
        ({"memory_bytes": 138 << 30}, set()),
    ],
)
def test_a_card_that_shrank(compare, in_baseline, change, codes):
    before, now = [make_node(0)], [make_node(0, 2)]
    now[0]["devices"][0] |= change
    runs, baseline = (now, before) if in_baseline else (now + before, None)
    report = compare(runs, baseline=baseline, expect=int(bool(codes)))
    assert codes_by_host(report).get("node0", set()) == codes


def test_a_run_that_covered_only_part_says_so(compare):
    node = give_finding(make_node(0), "partly-covered", "warning", "none")
    assert codes_by_host(compare([node], expect=0)) == {"node0": {"partly-covered"}}


def test_in_a_history_each_finding_has_its_date(compare):
    runs = [make_node(0, day) for day in (1, 2, 3)]
    give_finding(runs[0], "remap-pending", "fail", "reset-gpu")
    for day in 1, 2:
        give_finding(runs[day], "too-warm", "warning", "check-cooling")
    runs[2]["verdicts"][0]["findings"][0]["text"] = "warmer still"
    (verdict,) = compare(runs, expect=1)["verdicts"]
    assert [verdict["reason"], *(finding["text"] for finding in verdict["findings"])] == [
        *[f"a planted remap-pending (on {DAYS[1]})"] * 2,
        f"a planted too-warm (first on {DAYS[2]}, and last on {DAYS[3]})",
    ]
