"""CSV, JUnit, Prometheus and HTML say what the JSON says, to pandas, xmllint and promtool."""

import json
import os
import re
from datetime import datetime

import pytest
from reports import NOW, draw_all, make_report, make_result, save, save_all, text_of

pytestmark = pytest.mark.sim_only

HOSTILE = '=cmd|\'/c calc\'!A1, "x" <script>alert(1)</script> &amp; ]]> \\n {k="v"}\nµ 😀'


@pytest.fixture
def draw(gpubench, tmp_path):
    def run(report, expect=0):
        path = save(tmp_path / "saved.json", report)
        return draw_all(gpubench, tmp_path, "report", path, expect=expect)

    return run


def samples(drawn, name):
    return [(labels, value) for family, labels, value in drawn[".prom"] if family == name]


def charts(drawn):
    return {text_of(chart.find("figcaption")): chart for chart in drawn[".html"].iter("figure")}


def test_a_sweep_has_the_same_figures_in_every_format(gpubench, tmp_path):
    drawn = draw_all(gpubench, tmp_path, "vecsub", "-s", "256..1K", "--variant", "tuned,cpu")
    results = drawn[".json"]["results"]
    rates = [result["metrics"]["bytes_per_second"] for result in results]
    assert len(rates) == 6

    table = drawn[".csv"]
    assert list(table.bytes_per_second) == rates
    assert list(table["size"]) == [256, 256, 512, 512, 1024, 1024]
    assert table.simulated.dtype == bool and table.simulated.all()
    assert list(table.blocks.isna()) == [r["metrics"]["blocks"] is None for r in results]

    gauges = samples(drawn, "gpubench_bytes_per_second")
    assert [value for _, value in gauges] == rates
    assert all(labels["simulated"] == "true" and "seed" not in labels for labels, _ in gauges)

    cases = drawn[".xml"].findall(".//testcase")
    assert len({case.get("name") for case in cases}) == 6
    assert [
        float(text_of(case).split("bytes_per_second=")[1].split()[0]) for case in cases
    ] == rates

    assert "Simulated" in text_of(drawn[".html"].find(".//header"))
    lines = charts(drawn)["rate against size"].iter("polyline")
    assert [len(line.get("points").split()) for line in lines] == [3, 3]


def test_an_injected_fault_shows_in_every_format(gpubench, tmp_path):
    command = ("vecsub", "-s", 256, "--variant", "tuned", "--inject-fault")
    drawn = draw_all(gpubench, tmp_path, *command, expect=1)
    reason = drawn[".json"]["results"][0]["reason"]
    assert drawn[".csv"].loc[0, ["status", "reason", "injected"]].tolist() == ["fail", reason, True]
    assert drawn[".xml"].find(".//failure").get("message") == reason
    for name in "gpubench_status", "gpubench_gpu_status", "gpubench_result_status":
        ((labels, value),) = samples(drawn, name)
        assert (labels["injected"], value) == ("true", 1)
    assert text_of(drawn[".html"].find(".//h1")).startswith("fail")
    assert reason in text_of(drawn[".html"].find(".//section"))


def test_each_status_has_its_junit_element_and_gauge(draw):
    statuses = ("pass", "skip", "incomplete", "error", "fail")
    results = [make_result("GPU-0", variant=name, status=name, reason=name) for name in statuses]
    drawn = draw(make_report(0, status="fail", results=results), expect=1)
    outcomes = [case[0].tag for case in drawn[".xml"].iter("testcase")]
    assert outcomes == ["system-out", "skipped", "error", "error", "failure"]
    for element in drawn[".xml"], drawn[".xml"].find("testsuite"):
        assert [element.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("5121")
    gauges = {
        labels["variant"]: value for labels, value in samples(drawn, "gpubench_result_status")
    }
    assert gauges == {"pass": 0, "incomplete": 4, "error": 3, "fail": 1}
    assert (
        samples(drawn, "gpubench_started_timestamp_seconds")[0][1]
        == datetime.strptime(NOW, "%Y-%m-%dT%H:%M:%S%z").timestamp()
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"reason": "the cause", "devices": [], "results": []},
        {"reason": "the cause"},
        {
            "verdicts": [
                {"device": "GPU-0", "status": "error", "reason": "the cause", "not_tested": []}
            ]
        },
    ],
    ids=["no GPU", "the run's", "a verdict's"],
)
def test_trouble_that_no_result_shows_is_in_every_format(draw, fields):
    drawn = draw(make_report(0, status="error", **fields), expect=3)
    assert drawn[".csv"].iloc[-1][["status", "reason"]].tolist() == ["error", "the cause"]
    assert [error.get("message") for error in drawn[".xml"].iter("error")] == ["the cause"]
    assert samples(drawn, "gpubench_status")[0][1] == 3
    assert "the cause" in text_of(drawn[".html"].find("body"))


def test_a_warning_names_its_rows_unless_all_have_it(gpubench, tmp_path):
    warnings = {"a": ["of all"], "b": ["of all", "of two"], "c": ["of two", "of all"]}
    results = [make_result("GPU-0", variant=name, warnings=warnings[name]) for name in warnings]
    text = gpubench("report", save(tmp_path / "run.json", make_report(0, results=results))).out
    table = text.split("Findings on")[0]
    assert [line.strip() for line in table.splitlines() if "warning" in line] == [
        "warning: of all",
        "warning: b: of two",
        "warning: c: of two",
    ]


def test_the_page_names_each_gpu_that_has_the_same_warning(gpubench, tmp_path):
    reports = [make_report(n, result={"warnings": ["narrow"] if n else []}) for n in range(3)]
    page = draw_all(gpubench, tmp_path, "report", save_all(tmp_path / "runs", reports))[".html"]
    remarks = page.findall(".//section/div[@class='remark warning']")
    assert [text_of(remark).split()[1] for remark in remarks] == ["node1", "node2"]


def test_warnings_cannot_push_a_failure_off_the_page(draw):
    results = [make_result("GPU-0", variant=f"v{n}", warnings=[f"w{n}"]) for n in range(600)]
    results.append(make_result("GPU-0", variant="last", status="fail", reason="the cause"))
    page = draw(make_report(0, status="fail", results=results), expect=1)[".html"]
    assert "the cause" in text_of(page.find(".//section/div[@class='remark fail']"))


def test_names_stay_text(draw):
    result = {"variant": HOSTILE, "status": "fail", "reason": HOSTILE, "warnings": [HOSTILE]}
    result |= {"params": {"file": HOSTILE, HOSTILE: 1}, "metrics": {"x" + HOSTILE: -1.5}}
    result |= {"faults": [{HOSTILE: HOSTILE}], "notes": [HOSTILE], "details": {HOSTILE: [HOSTILE]}}
    texts = {"host": HOSTILE, "version": HOSTILE, "command": ["gpubench", HOSTILE]}
    drawn = draw(make_report(0, card=HOSTILE, result=result, **texts), expect=1)

    (row,) = drawn[".csv"].to_dict("records")
    for column in "host", "device_name", "variant", "reason", "warnings", "file":
        assert row[column] == "'" + HOSTILE
    assert (row["'" + HOSTILE], row["x" + HOSTILE]) == (1, -1.5)
    assert drawn[".xml"].find(".//failure").get("message") == HOSTILE
    ((labels, _),) = samples(drawn, "gpubench_result_status")
    assert labels["variant"] == labels["file"] == labels["command"] == HOSTILE
    assert drawn[".html"].find(".//script") is None
    assert HOSTILE in text_of(drawn[".html"].find(".//h3"))


def test_bytes_that_are_not_text_are_replaced(gpubench, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9\x01\xef\xbf\xbf.json")
    drawn = draw_all(gpubench, tmp_path, "compare", save(odd, make_report(0)))
    expected = "caf" + 3 * "\ufffd" + ".json"
    assert expected in drawn[".xml"].find(".//property").get("value")
    assert expected in text_of(drawn[".html"].find(".//code"))


def test_names_that_clash_are_kept_apart(draw):
    result = {"params": {"status": "x", "gpu": 7}, "metrics": {"gpu": 1.5, "bytes_total": 8}}
    drawn = draw(make_report(0, result=result))
    row = drawn[".csv"].iloc[0]
    assert row[["status", "param_status", "gpu", "param_gpu", "metric_gpu"]].tolist() == [
        "pass",
        "x",
        0,
        7,
        1.5,
    ]
    ((labels, value),) = samples(drawn, "gpubench_total_bytes")
    assert (labels["gpu"], labels["param_gpu"], value) == ("0", "7", 8)


def test_a_repeated_result_is_one_series_and_a_failure_stands(draw):
    failed = make_result("GPU-0", 1, status="fail", reason="wrong")
    repeat = make_result("GPU-0", 2)
    repeat["params"] = dict(reversed(repeat["params"].items()))
    drawn = draw(make_report(0, status="fail", results=[failed, repeat]), expect=1)
    assert [value for _, value in samples(drawn, "gpubench_result_status")] == [1]


def test_the_page_needs_nothing_else(draw):
    page = draw(make_report(0))[".html"]
    assert not [key for element in page.iter() for key in element.attrib if key in ("src", "href")]
    style = text_of(page.find(".//style"))
    assert "url(" not in style and "@import" not in style
    assert "prefers-color-scheme:dark" in style and "@media print" in style


def guide_ends(chart):
    return [
        [float(number) for number in path.get("d")[1:].replace("L", " ").split()]
        for path in chart.iter("path")
        if path.get("class") == "guide"
    ]


def test_the_cache_and_the_peak_are_marked_where_they_are(draw):
    def at(size, rate):
        result = make_result("GPU-0", rate, params={"size": size})
        result["metrics"] |= {"working_set_bytes": 12 * size, "flops_per_byte": 1 / 12}
        return result

    report = make_report(0, results=[at(1 << 10, 1e9), at(1 << 20, 1e11), at(1 << 28, 3e12)])
    report["devices"][0] |= {"l2_bytes": 12 << 20, "peak_bytes_per_second": 3e12}
    report["devices"][0] |= {"sm_clock_hertz": 1.98e9, "compute_capability": "9.0"}
    figures = charts(draw(report))

    sweep = figures["rate against size"]
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in sweep.iter("circle")]
    peak, cache = guide_ends(sweep)
    assert (cache[0], peak[1]) == (dots[1][0], dots[2][1])

    (dot,) = figures["roofline"].iter("circle")
    _, (x0, y0, x1, y1) = guide_ends(figures["roofline"])
    on_the_slope = y0 + (y1 - y0) * (float(dot.get("cx")) - x0) / (x1 - x0)
    assert float(dot.get("cy")) == pytest.approx(on_the_slope, abs=0.3)
    assert "66.9 TFLOP/s" in text_of(figures["roofline"])


def test_phases_stack_in_proportion(draw):
    phases = {"upload_seconds": 4, "kernel_seconds": 1, "download_seconds": 2}
    chart = charts(draw(make_report(0, result={"metrics": phases})))["time by phase"]
    bars = [(float(bar.get("x")), float(bar.get("width"))) for bar in chart.iter("rect")]
    assert [width / bars[1][1] for _, width in bars] == pytest.approx([4, 1, 2], rel=0.01)
    assert bars[2][0] == pytest.approx(sum(bars[1]), abs=0.2)
    assert "7.00 s" in text_of(chart)


def test_a_series_is_drawn_over_time(draw):
    point = {"flops_per_second": 6e14, "power_watts": 690, "power_limit_watts": 700}
    series = [point | {"seconds": second, "temperature_celsius": 60} for second in range(5)]
    figures = charts(draw(make_report(0, result={"workload": "matmul-stress", "series": series})))
    assert figures.keys() == {"rate over time", "power over time", "temperature over time"}
    assert "limit 700 W" in text_of(figures["power over time"])


@pytest.mark.parametrize("figure", [0, -1, 5e-324, 1e-30, 1e30, 1.7e308])
def test_extreme_figures_give_finite_charts(gpubench, tmp_path, figure):
    names = ("bytes_per_second", "working_set_bytes", "flops_per_byte", "kernel_seconds")
    metrics = dict.fromkeys((*names, "upload_seconds"), figure)
    series = [{"seconds": figure, "power_watts": figure, "power_limit_watts": figure}] * 3
    results = [
        make_result("GPU-0", metrics=metrics, params={"size": size}, series=series)
        for size in (1, 2, figure)
    ]
    report = make_report(0, results=results)
    report["devices"][0] |= dict.fromkeys(
        ("l2_bytes", "peak_bytes_per_second", "sm_clock_hertz"), figure
    )
    page = gpubench("report", "-", "--format", "html", stdin=json.dumps(report)).out
    assert not re.search(r'[" ,ML(-](nan|inf)\b', page)
