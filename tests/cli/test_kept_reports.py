"""A run that does not pass keeps its report, even with no --output."""

import json
import re

import pytest

pytestmark = pytest.mark.sim_only
FAILING = ("health", "-q")


@pytest.fixture
def state(tmp_path):
    return {"XDG_STATE_HOME": str(tmp_path / "state")}


def kept(tmp_path):
    return sorted(tmp_path.glob("state/gpubench/*"))


def test_a_failed_run_says_where_its_report_is(gpubench, state, tmp_path):
    outcome = gpubench(*FAILING, sim="remap-failed", env=state, expect=1)
    (path,) = kept(tmp_path)
    assert f"kept in {path}\n" in outcome.err
    assert json.loads(path.read_text())["verdicts"][0]["findings"][0]["code"] == "remap-failed"
    assert "remap-failed" in gpubench("report", path, expect=1).out


def test_an_incomplete_run_is_kept_under_home_by_default(gpubench, tmp_path):
    home = {"XDG_STATE_HOME": "relative", "HOME": str(tmp_path)}
    gpubench("scrub", "--size", "1G", sim="memory-mib=4", env=home, expect=4)
    (path,) = tmp_path.glob(".local/state/gpubench/scrub-incomplete-*.json")
    assert json.loads(path.read_text())["status"] == "incomplete"


def test_a_pass_or_a_run_with_an_output_keeps_nothing(gpubench, state, tmp_path):
    gpubench(*FAILING, env=state)
    gpubench(*FAILING, "-o", tmp_path / "run.json", sim="remap-failed", env=state, expect=1)
    assert kept(tmp_path) == []


def test_many_failures_of_one_kind_push_out_only_their_own(gpubench, state, tmp_path):
    gpubench("memtest", "--variant", "own-address", sim="stuck-high=8192", env=state, expect=1)
    (rare,) = kept(tmp_path)
    own = rare.with_name("health-fail-for-the-vendor.json")
    own.write_text("{}")
    said = [gpubench(*FAILING, sim="remap-failed", env=state, expect=1).err for _ in range(12)]
    latest = [re.search(r"kept in (.*)", text)[1] for text in said[2:]]
    assert [str(path) for path in kept(tmp_path)] == [*latest, str(own), str(rare)]


def test_a_report_that_cannot_be_kept_changes_no_verdict(gpubench, state, tmp_path):
    (tmp_path / "state").write_text("not a folder")
    outcome = gpubench.json(*FAILING, sim="remap-failed", env=state, expect=1)
    assert outcome.report["status"] == "fail" and "not kept" in outcome.err
