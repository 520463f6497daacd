"""GPUs that were given the same inputs must give the same bits."""

import copy

import pytest
from fleets import codes_by_host

pytestmark = pytest.mark.sim_only


@pytest.fixture(scope="module")
def run_on(gpubench):
    saved = gpubench.json("train-step", "--size", 128, "--seed", 5, "--duration", "1ms").report

    def run(node, digest=None, seed=5, card=None, **fields):
        report = copy.deepcopy(saved) | {"host": f"node{node}"} | fields
        (device,), (result,), (verdict,) = (report[n] for n in ("devices", "results", "verdicts"))
        device["uuid"] = result["device"] = verdict["device"] = f"GPU-{node}"
        device["name"] = card or device["name"]
        result["params"]["seed"] = seed
        result["details"]["digest"] = digest or result["details"]["digest"]
        return report

    return run


def test_the_gpu_that_is_outvoted_is_named(compare, run_on):
    report = compare([run_on(0, "0xbad"), run_on(1), run_on(2)], expect=1)
    assert codes_by_host(report) == {"node0": {"odd-digest"}}
    assert "seed=5: its digest is 0xbad" in report["verdicts"][0]["reason"]


def test_a_tie_passes_nobody_and_replaces_nobody(compare, run_on):
    report = compare([run_on(0, "0xbad"), run_on(1)], expect=1)
    assert codes_by_host(report) == {"node0": {"digests-differ"}, "node1": {"digests-differ"}}
    assert {verdict["action"] for verdict in report["verdicts"]} == {"retry"}


def test_one_gpu_has_one_vote_and_the_baseline_votes_too(compare, run_on):
    report = compare([run_on(0, "0xbad")] * 3, baseline=[run_on(1), run_on(2)], expect=1)
    assert codes_by_host(report) == {"node0": {"odd-digest"}}


@pytest.mark.parametrize("other", [{"seed": 6}, {"version": "9.0.0"}, {"card": "Another model"}])
def test_only_like_runs_vote(compare, run_on, other):
    compare([run_on(0, "0x1", **other), run_on(1), run_on(2)], expect=0)
