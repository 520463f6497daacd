"""A finding, with its code and its action, is in every format; and the page's grid and charts."""

import itertools

import pytest
from fleets import give_finding, make_node
from reports import draw_all, make_report, make_result, save, save_all, text_of

pytestmark = pytest.mark.sim_only


def grid_rows(page):
    table = page.find(".//section[@id='grid']/div/table")
    return [[text_of(cell).strip() for cell in row] for row in table.iter("tr")]


def assert_everywhere(drawn, code, severity, action):
    (verdict,) = [v for v in drawn[".json"]["verdicts"] if v["findings"]]
    assert (verdict["findings"][0]["code"], verdict["action"]) == (code, action)
    row = drawn[".csv"].dropna(subset="findings").iloc[0]
    assert (row.findings, row.action, row.gpu_action, row.gpu) == (code, action, action, 1)
    for text in drawn[".txt"], text_of(drawn[".xml"]):
        assert f"[{code}, action: {action}]" in " ".join(text.split())
    ((labels, value),) = [s[1:] for s in drawn[".prom"] if s[0] == "gpubench_finding"]
    assert [labels[n] for n in ("code", "severity", "action", "gpu")] == [
        code,
        severity,
        action,
        "1",
    ]
    assert value == 1
    worst = grid_rows(drawn[".html"])[1]
    assert worst[0].endswith("GPU 1") and worst[-1].startswith(f"{action} {code}")
    assert f"GPU 1 {code} ({action})" in drawn[".line"][:80]
    diagnoses = {(c["verdict"], c["type"]) for kind, c in drawn[".jsonl"] if kind == "diagnosis"}
    assert (code, "FAIL" if severity == "fail" else "UNKNOWN") in diagnoses
    assert drawn[".jsonl"][-1][1]["result"] == ("FAIL" if severity == "fail" else "PASS")


@pytest.mark.parametrize(
    ("sim", "finding"),
    [
        ("remap-failed@1=1", ("remap-failed", "fail", "replace")),
        ("ecc-corrected@1=20000", ("ecc-corrected-many", "warning", "reset-gpu")),
    ],
)
def test_a_finding_reaches_every_format_of_a_run_and_a_comparison(gpubench, tmp_path, sim, finding):
    status = int(finding[1] == "fail")
    drawn = draw_all(gpubench, tmp_path, "health", sim=f"gpus=2,{sim}", expect=status)
    assert_everywhere(drawn, *finding)
    run = (tmp_path / "drawn.json").rename(tmp_path / "run.json")
    assert_everywhere(draw_all(gpubench, tmp_path, "compare", run, expect=status), *finding)


def test_the_other_process_is_named_beside_the_rates_of_a_shared_card(gpubench, tmp_path):
    run = save(tmp_path / "0.json", make_report(0, result={"shared_with": "python (pid 7)"}))
    draw_all(gpubench, tmp_path, "report", run)
    for ending in ".csv", ".xml", ".prom", ".html", ".jsonl":
        assert "python (pid 7)" in (tmp_path / f"drawn{ending}").read_text()


def test_the_line_leads_with_the_worst_gpu_whatever_its_place(gpubench, tmp_path):
    node = give_finding(make_node(0, gpus=8), "pcie-narrow", "warning", "reseat", gpu=0)
    give_finding(node, "remap-pending", "fail", "reset-gpu", gpu=2)
    give_finding(node, "remap-failed", "fail", "replace", gpu=7)
    line = gpubench("report", save(tmp_path / "0.json", node), "--format=line", expect=1).out
    assert line == (
        "FAIL: GPU 7 remap-failed (replace): a planted remap-failed (GPU-0-7); "
        "also GPU 2 remap-pending, GPU 0 pcie-narrow\n"
    )


@pytest.mark.parametrize("command", ["check", "vecsub", "info", "matadd-managed", "scrub"])
def test_text_fits_80_columns(gpubench, command):
    text = gpubench(command, sim="gpus=2,bad-sm@1=2,ecc-corrected=20000", expect=None).out
    assert 60 < max(map(len, text.splitlines())) <= 80


def charts(page):
    return {text_of(chart.find("figcaption")): chart for chart in page.iter("figure")}


@pytest.mark.parametrize("gpus", [1, 8])
def test_every_gpu_is_charted_and_number_formats_follow_one_another(gpubench, tmp_path, gpus):
    run = save(tmp_path / "0.json", make_node(0, gpus=gpus))
    page = draw_all(gpubench, tmp_path, "report", run)[".html"]
    assert "not drawn" not in text_of(page)
    (section,) = [s for s in page.iter("section") if text_of(s[0]) == "matmul-stress"]
    lines = [
        [float(point.split(",")[0]) for point in line.get("points").split()]
        for line in charts(section)["rate over time"].iter("polyline")
    ]
    assert len(lines) == (7 if gpus == 1 else 8)
    times = list(itertools.chain(*lines)) if gpus == 1 else lines[7]
    assert len(times) == 14 and times == sorted(set(times))
    bars = [chart for title, chart in charts(section).items() if "is better" in title]
    assert sum(len(list(chart.iter("rect"))) for chart in bars) == 7 * gpus


def test_a_fleets_grid_puts_the_worst_first_and_folds_the_healthy(gpubench, tmp_path):
    reports = [make_report(n) for n in range(40)]
    reports[20] = make_report(20, results=[make_result("GPU-20", warnings=["narrow"])])
    reports[30] = make_report(30, result={"status": "fail", "reason": "bad"})
    page = draw_all(gpubench, tmp_path, "report", save_all(tmp_path / "runs", reports), expect=1)
    assert [row[:3] for row in grid_rows(page[".html"])] == [
        ["GPU", "verdict", "vecsub"],
        ["node30 GPU 0", "fail", "fail"],
        ["node20 GPU 0", "pass", "warning"],
    ]
    assert len(page[".html"].findall(".//section[@id='grid']/details//table/tr")) == 38
    (bars,) = [chart for title, chart in charts(page[".html"]).items() if "is better" in title]
    assert text_of(bars.find(".//text")).startswith("node30")
