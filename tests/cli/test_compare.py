"""`compare` on fleets whose faults are planted, so that the right findings are known."""

import random

import pytest
from reports import draw_all, hours_ago, make_report, make_result, save, save_all, text_of

pytestmark = pytest.mark.sim_only

WRONG_DATA = {"status": "fail", "reason": "3 wrong words"}


def fleet(*rates, **fields):
    return [make_report(node, rate * 1e12, **fields) for node, rate in enumerate(rates)]


def named(report):
    return {v["device"]: v["reason"] for v in report["verdicts"] if v["status"] != "pass"}


def test_names_the_failed_and_the_slow_in_every_format(gpubench, tmp_path):
    noise = random.Random(1)
    reports = fleet(*(noise.gauss(3, 0.03) for _ in range(40)))
    reports[7] = make_report(7, 2e12)
    reports[9] = make_report(9, None, result=WRONG_DATA)
    drawn = draw_all(gpubench, tmp_path, "compare", save_all(tmp_path / "fleet", reports), expect=1)

    findings = named(drawn[".json"])
    assert findings.keys() == {"GPU-7", "GPU-9"}
    assert "outlier: 33." in findings["GPU-7"]
    assert "3 wrong words" in findings["GPU-9"]
    (group,) = drawn[".json"]["groups"]
    assert (group["gpus"], group["not_passed"], group["slowest"]) == (40, 2, 2e12)
    assert (
        group["median"]
        == sorted(r["results"][0]["metrics"]["bytes_per_second"] or 9e99 for r in reports)[19]
    )

    table = drawn[".csv"]
    assert list(table[table.status == "fail"].host) == ["node7", "node9"]
    assert table.fleet_ratio[7] == pytest.approx(2e12 / group["median"])
    assert len(drawn[".xml"].findall(".//failure")) == 2
    statuses = [s for s in drawn[".prom"] if s[0] == "gpubench_gpu_status"]
    assert {labels["host"] for _, labels, value in statuses if value} == {"node7", "node9"}
    for text in drawn[".txt"], text_of(drawn[".html"].find(".//section[@id='work']")):
        assert "node7" in text and "node9" in text and "node8" not in text
    bins = [(bar.get("class"), text_of(bar)) for bar in drawn[".html"].iter("rect")]
    assert [title for tone, title in bins if tone == "fail"] == ["1 at 67%"]
    assert sum(int(title.split()[0]) for _, title in bins) == 39


@pytest.mark.parametrize(
    ("rates", "slow"),
    [
        ((1, 0.5), {1}),
        ((0.5, 1, 0.5, 1), {0, 2}),
        ((1, 1, 1, 2), set()),
        ((1, 1, 0.9, 0.89), {3}),
        ((0.8, 0.9, 1, 1.1, 1.2), set()),
    ],
    ids=["a pair", "half are slow", "one is fast", "the tolerance", "a wide fleet"],
)
def test_outliers(compare, rates, slow):
    assert named(compare(fleet(*rates), expect=int(bool(slow)))).keys() == {
        f"GPU-{n}" for n in slow
    }


def test_only_like_work_on_like_cards_is_compared(compare):
    sliced = make_report(4, 1e11)
    sliced["devices"][0]["sm_count"] = 16
    reordered = {"seed": 99, "precision": "fp32", "size": 1 << 28}
    reports = [
        make_report(0),
        make_report(1, 1e11, card="Card B"),
        make_report(2, 1e11, result={"variant": "halves"}),
        make_report(3, 1e11, result={"params": {"size": 1024, "precision": "fp32"}}),
        sliced,
        make_report(5, result={"params": reordered}),
    ]
    assert [group["gpus"] for group in compare(reports, expect=0)["groups"]] == [2, 1, 1, 1, 1]


def test_a_slow_cpu_does_not_blame_the_gpu(compare):
    report = compare(fleet(1, 1, 0.1, result={"variant": "cpu"}), expect=0)
    assert "no speed was compared" in report["reason"]


def test_a_longer_time_is_slower(compare):
    def timed(node, seconds):
        metrics = {"total_seconds": seconds, "first_kernel_seconds": seconds}
        result = {"workload": "matadd-managed", "variant": "prefetch", "metrics": metrics}
        return make_report(node, result=result)

    report = compare([timed(0, 1), timed(1, 1), timed(2, 0.5), timed(3, 2)], expect=1)
    assert named(report).keys() == {"GPU-3"}
    assert report["results"][3]["metrics"]["fleet_ratio"] == 0.5


@pytest.mark.parametrize(
    ("rate", "spread", "options", "code"),
    [
        (0.8, 0.01, (), 1),
        (0.8, 0.01, ("--tolerance", "25%"), 0),
        (0.95, 0.01, (), 0),
        (0.95, 0.01, ("--tolerance", "1%"), 1),
        (0.8, 0.15, (), 0),
        (1.5, 0.01, (), 0),
    ],
)
def test_a_regression_exceeds_the_tolerance_and_the_spread(compare, rate, spread, options, code):
    noisy = {"result": {"spread": spread}}
    report = compare(fleet(rate, **noisy), *options, baseline=fleet(1, **noisy), expect=code)
    assert report["results"][0]["metrics"]["baseline_ratio"] == pytest.approx(rate)
    assert ("regression" in named(report).get("GPU-0", "")) == bool(code)


def test_a_gpu_is_held_to_its_own_baseline_or_else_to_like_gpus(compare):
    findings = named(compare(fleet(1, 1, 1), baseline=fleet(1, 2), expect=1))
    assert findings.keys() == {"GPU-1", "GPU-2"}
    assert "its baseline" in findings["GPU-1"]
    assert "its model in the baseline" in findings["GPU-2"]


def test_a_baseline_of_other_work_does_not_pass(compare):
    report = compare(fleet(1), baseline=fleet(1, card="Card B"), expect=4)
    assert "baseline" in report["reason"]


def test_a_failure_in_the_baseline_is_not_held_against_the_present(compare):
    compare(fleet(1, 1), baseline=[make_report(0, result=WRONG_DATA), make_report(1)], expect=0)


def test_the_latest_speed_and_the_worst_status_count(compare):
    later = {"started": hours_ago(-1)}
    reports = [
        *(make_report(0, **later), make_report(0, 1e11)),
        *(make_report(1, 1e11, **later), make_report(1)),
        *(make_report(2, **later), make_report(2, result=WRONG_DATA)),
    ]
    report = compare(reports, expect=1)
    assert named(report).keys() == {"GPU-1", "GPU-2"}
    assert report["verdicts"][2]["file"].endswith("5.json")
    assert (report["runs"], len(report["results"])) == (6, 3)


def test_trouble_that_no_result_shows_is_named(compare):
    verdict = {"device": "GPU-1", "status": "fail", "reason": "remap pending", "not_tested": []}
    reports = [
        make_report(0),
        make_report(1, status="fail", verdicts=[verdict]),
        make_report(2, status="error", reason="no driver", devices=[], results=[]),
    ]
    report = compare(reports, expect=1)
    assert named(report) == {"GPU-1": "remap pending", None: "no driver"}
    assert report["verdicts"][2]["host"] == "node2"


def test_runs_that_verified_nothing_do_not_pass(compare):
    compare([make_report(0, results=[make_result("GPU-0", status="skip")])], expect=4)


@pytest.mark.parametrize("flag", ["simulated", "injected"])
@pytest.mark.parametrize("command", [["compare"], ["compare", "--baseline"], ["report"]])
def test_drills_are_never_mixed_with_real_runs(gpubench, tmp_path, flag, command):
    real = save(tmp_path / "real.json", make_report(0))
    drill = save(tmp_path / "drill.json", make_report(1, **{flag: True}))
    refusal = gpubench(*command, drill, real, expect=2)
    assert refusal.out == ""
    assert all(word in refusal.err for word in (flag, "real.json", "drill.json"))


def test_a_comparison_of_drills_says_so(compare):
    report = compare(fleet(1, 1, simulated=True, injected=True), expect=0)
    assert report["simulated"] and report["injected"]


def test_a_damaged_file_is_named(gpubench, tmp_path):
    save_all(tmp_path, fleet(*[1] * 100))
    (tmp_path / "70.json").write_text('{"schema": 1, "vers')
    refusal = gpubench("compare", tmp_path, expect=2)
    assert "70.json" in refusal.err and refusal.out == ""
    assert "70.json" in gpubench("compare", tmp_path, "--skip-damaged", expect=4).out
    save(tmp_path / "slow.json", make_report("slow", 1e11))
    report = gpubench.json("compare", tmp_path, "--skip-damaged", expect=1).report
    assert (report["runs"], len(report["damaged"])) == (100, 1)


def test_folders_are_searched_and_a_comparison_can_be_kept_there(gpubench, tmp_path):
    save(tmp_path / "rack1/node0/run.json", make_report(0))
    save(tmp_path / "rack2/RUN.JSON", make_report(1))
    for name in "slurm-1.out", ".half-written.json":
        (tmp_path / name).write_text("not a report")
    (tmp_path / "loop").symlink_to(tmp_path)
    kept = tmp_path / "fleet.json"
    for _ in range(2):
        comparison = gpubench.json("compare", tmp_path, "-o", kept)
        assert comparison.report["runs"] == 2
    assert gpubench.json("report", kept).report == comparison.report
    assert "is a comparison" in gpubench("compare", kept, expect=2).err
    assert "alone" in gpubench("report", kept, tmp_path / "rack1", expect=2).err


def test_nothing_to_compare_is_bad_input(gpubench, tmp_path):
    assert "no *.json" in gpubench("compare", tmp_path, expect=2).err
    assert "absent.json" in gpubench("compare", tmp_path / "absent.json", expect=2).err
    assert gpubench("compare", expect=2).err
