"""`report`: reading saved runs, whole or damaged."""

import copy
import json

import pytest
from harness import ROOT
from reports import EXIT_CODES, READERS, draw_all, hours_ago, make_report, save, save_all, text_of

pytestmark = pytest.mark.sim_only

# Reports that the first release (schema1) and bd9d8b3 wrote. Never edit them: later releases must
# read them.
SAVED = ROOT / "tests/cli/saved"
RELEASED = sorted([*SAVED.glob("schema1/*.json"), *SAVED.glob("bd9d8b3/*.json")])
WHOLE = json.dumps(make_report(0))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_report_opens_whole_in_every_format(gpubench, tmp_path, path):
    report = json.loads(path.read_text())
    drawn = draw_all(gpubench, tmp_path, "report", path, expect=EXIT_CODES[report["status"]])
    assert drawn[".json"] == report
    results = report["results"]
    assert len(drawn[".csv"]) == len(drawn[".xml"].findall(".//testcase")) == len(results)
    gauges = {value for _, _, value in drawn[".prom"]}
    for row, result in zip(drawn[".csv"].to_dict("records"), results, strict=True):
        known = {name: figure for name, figure in result["metrics"].items() if figure is not None}
        assert {name: row.get(f"metric_{name}", row[name]) for name in known} == known
        assert gauges >= set(known.values())
        for text in drawn[".txt"], text_of(drawn[".html"]):
            assert result["workload"] in text and report["devices"][0]["name"] in text


def test_a_saved_run_is_drawn_as_it_was(gpubench, tmp_path):
    for folder in "live", "again":
        (tmp_path / folder).mkdir()
    live = draw_all(gpubench, tmp_path / "live", "vecsub", "-s", "100,200")
    again = draw_all(gpubench, tmp_path / "again", "report", tmp_path / "live/drawn.json")
    assert again[".txt"] == live[".txt"]
    for path in (tmp_path / "live").iterdir():
        assert (tmp_path / "again" / path.name).read_text() == path.read_text()


def test_several_runs_become_one_report(gpubench, tmp_path):
    later = hours_ago(-1)
    reports = [
        make_report(0),
        make_report(1, result={"status": "fail", "reason": "wrong"}),
        make_report(0, 2e12, started=later),
        make_report(3, status="error", reason="no driver", devices=[], results=[]),
    ]
    drawn = draw_all(gpubench, tmp_path, "report", save_all(tmp_path / "runs", reports), expect=1)
    assert [device["host"] for device in drawn[".json"]["devices"]] == ["node0", "node1"]
    assert list(drawn[".csv"].host) == ["node0", "node1", "node0", "node3"]
    assert list(drawn[".csv"].status) == ["pass", "fail", "pass", "error"]
    assert drawn[".csv"].started[2] == later
    rates = {s[1]["host"]: s[2] for s in drawn[".prom"] if s[0] == "gpubench_bytes_per_second"}
    assert rates == {"node0": 2e12, "node1": 1e12}
    for text in drawn[".txt"], text_of(drawn[".html"]):
        assert all(words in text for words in ("node0", "node1", "node3", "no driver"))


def test_a_file_as_an_editor_saves_it(gpubench, tmp_path):
    path = tmp_path / "edited.json"
    text = json.dumps(make_report(0), indent="\t", sort_keys=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert gpubench.json("report", path).report == make_report(0)


def test_what_a_later_release_adds_is_kept(gpubench, tmp_path):
    result = {"workload": "later", "metrics": {"copy_bytes_per_second": 2e9}, "more": [{"a": 1}]}
    report = make_report(0, result=result, novelty={"b": None})
    drawn = draw_all(gpubench, tmp_path, "report", save(tmp_path / "later.json", report))
    assert drawn[".json"] == report
    assert "2.00 GB/s" in drawn[".txt"] and "2.00 GB/s" in text_of(drawn[".html"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (WHOLE[:200].encode(), "line 1"),
        (f"{WHOLE}\n{WHOLE}".encode(), "one JSON document"),
        (WHOLE.encode("utf-16"), "UTF-8"),
        (b"[1, 2]", "not a gpubench report"),
        (WHOLE.replace('"schema": 1', '"schema": 2').encode(), "newer"),
        (WHOLE.replace('"host"', '"status"').encode(), "duplicate"),
        (WHOLE.replace('"pass"', '"fine"').encode(), "'fine'"),
        (WHOLE.replace("0.001", '"low"').encode(), "results[0]: metrics.spread_ratio"),
        (WHOLE.replace('"uuid"', '"id"').encode(), "devices[0]: uuid: is missing"),
        (b"[" * 33 + b"]" * 33, "32 levels"),
        (json.dumps(dict.fromkeys(range(1025))).encode(), "1024 fields"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(gpubench, tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    (tmp_path / "old.html").write_text("old")
    refusal = gpubench("report", tmp_path / "bad.json", "-o", tmp_path / "old.html", expect=2)
    assert "bad.json" in refusal.err and cause in refusal.err
    assert (refusal.out, (tmp_path / "old.html").read_text()) == ("", "old")


def test_a_huge_file_is_refused_unread(gpubench, tmp_path):
    with (tmp_path / "huge.json").open("wb") as huge:
        huge.truncate(513 << 20)
    assert "512 MiB" in gpubench("report", tmp_path / "huge.json", expect=2).err


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, (dict, list)):
            yield from places(child, (*path, key))


def variations(report):
    """The report with each of its values in turn removed, or replaced by one of another kind."""
    for *parents, key in places(report):
        for stand_in in (..., None, True, -1, 0.5, "", [], [[]], {}, {"a": {}}):
            changed = holder = copy.deepcopy(report)
            for parent in parents:
                holder = holder[parent]
            holder[key] = stand_in
            if stand_in is ...:
                del holder[key]
            yield changed


def test_whatever_is_accepted_can_be_drawn(gpubench, tmp_path):
    result = {"faults": [{"offset": 4}], "warnings": ["w"], "notes": ["n"], "details": {"a": [1]}}
    result |= {"series": [{"seconds": 1, "power_watts": 2}], "host": "h", "started": "s"}
    verdict = {"device": "GPU-0", "status": "fail", "reason": "r", "not_tested": ["t"]}
    report = make_report(0, result=result, verdicts=[verdict], reason="r", seconds=1)
    changes = [c for c in variations(report) if c.get("simulated") is c.get("injected") is False]
    folder = save_all(tmp_path / "runs", changes)
    outputs = [word for ending in READERS for word in ("-o", tmp_path / f"o{ending}")]

    gpubench("compare", folder, "--skip-damaged", *outputs, expect=1)
    damaged = json.loads((tmp_path / "o.json").read_text())["damaged"]
    assert 100 < len(damaged) < len(changes) - 100
    for message in damaged:
        (folder / message.split(":")[0]).unlink()
    gpubench("report", folder, *outputs, expect=1)
