"""network: what it measures, and whom it blames."""

import re

import pytest
from harness import alone
from nodes import Job, job_codes, named
from reports import SCHEMA

on_simulator = pytest.mark.sim_only
VARIANTS = ["pair", "all-reduce", "all-gather", "all-to-all"]


def statuses(report, variant):
    return [result["status"] for result in report["results"] if result["variant"] == variant]


@alone
def test_loopback_runs_the_whole_method_on_one_gpu(gpubench, card):
    report = gpubench.json("network", "--loopback", 4).report
    assert [(r["variant"], r["status"]) for r in report["results"]] == 4 * [
        (name, "pass") for name in VARIANTS
    ]
    assert len({verdict["host"] for verdict in report["verdicts"]}) == 4
    for result, ratio in zip(report["results"], (1, 1.5, 0.75, 0.75), strict=False):
        metrics = result["metrics"]
        assert metrics["bus_bytes_per_second"] == pytest.approx(ratio * metrics["bytes_per_second"])
        assert metrics["words_verified"] > result["params"]["size"] / 4
        assert metrics["mismatches"] == 0 < metrics["latency_seconds"]


@alone
def test_an_injected_fault_names_its_rank(gpubench, card):
    report = gpubench.json("network", "--loopback", 3, "--inject-fault=1", expect=1).report
    assert [verdict["status"] for verdict in report["verdicts"]] == ["pass", "fail", "pass"]
    assert list(named(report).values()) == [{"net-wrong-data"}]
    assert report["injected"] and not job_codes(report)


@on_simulator
def test_every_gpu_of_a_healthy_cluster_passes_in_every_format(gpubench, tmp_path):
    files = [tmp_path / f"report.{end}" for end in ("html", "txt", "csv", "xml", "prom", "json")]
    outputs = [word for file in files for word in ("-o", file)]
    report = Job(gpubench, 5, "--strict", *outputs, sim="gpus=2,nics").start().finish(expect=0)
    hosts = [f"node{rank}" for rank in range(5) for _ in range(2)]
    assert [verdict["host"] for verdict in report["verdicts"]] == hosts
    assert len({device["uuid"] for device in report["devices"]}) == 10
    assert {result["status"] for result in report["results"]} == {"pass"}
    assert report["results"][0]["metrics"]["link_ratio"] == pytest.approx(0.88, abs=0.01)
    assert all("node4" in file.read_text() for file in files)
    assert re.search(r"<tr><th>node4</th>(<td style[^>]*>43.9</td>){2}</tr>", files[0].read_text())
    assert gpubench("report", files[-1]).out == files[1].read_text()


@on_simulator
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("net-slow@1=2", "net-slow"),
        ("net-corrupt@1", "net-wrong-data"),
        ("net-sockets@1", "net-sockets"),
        ("new-nic-link-downed@1=1", "nic-failing"),
    ],
)
def test_one_bad_rail_is_named_alone(gpubench, fault, code):
    report = Job(gpubench, 3, sim="gpus=2,nics").start({1: fault}).finish(expect=1)
    assert named(report) == {"node1": {code}} and not job_codes(report)
    assert [v["status"] for v in report["verdicts"]] == [*3 * ["pass"], "fail", *2 * ["pass"]]
    assert "node1" in report["reason"] and "mlx5_1" in report["reason"]
    assert statuses(report, "all-reduce").count("pass") >= 4


@on_simulator
def test_a_hung_rank_0_is_named_and_its_partners_go_on(gpubench):
    report = Job(gpubench, 3, "--timeout", "15s").start({0: "net-hang"}).finish(expect=1)
    assert named(report) == {"node0": {"net-hang"}}
    assert statuses(report, "all-to-all") == ["skip", "pass", "pass"]


@on_simulator
@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({}, set()),
        ({1: "net-slow=2"}, set()),
        ({1: "net-slow=4"}, {"node0", "node1"}),
        ({1: "net-slow=4,busy=77,utilization=90"}, set()),
    ],
)
def test_two_nodes_are_held_to_their_nics(gpubench, faults, expected):
    job = Job(gpubench, 2, "--variant", "pair", sim="nics").start(faults)
    assert set(named(job.finish(expect=1 if expected else 0))) == expected


@on_simulator
@pytest.mark.parametrize(
    ("fault", "code"), [("net-slow=2", "net-path"), ("net-corrupt", "net-wrong-data")]
)
def test_a_bad_path_between_good_ends_fails_the_job_and_neither_end(gpubench, fault, code):
    report = Job(gpubench, 3).start({2: f"{fault},net-only=0"}).finish(expect=1)
    assert named(report) == {} and job_codes(report) == {code}
    assert {"node0", "node2"} == set(re.findall(r"node\d", report["reason"]))


@on_simulator
def test_a_stall_that_does_not_happen_again_is_a_warning(gpubench):
    job = Job(gpubench, 3, "--variant", "pair", "--timeout", "15s")
    report = job.start({2: "net-hang,net-after=1"}).finish(expect=0)  # its next worker counts anew
    assert named(report) == {} and job_codes(report) == {"net-unsteady"}


@on_simulator
def test_duration_finds_a_link_that_goes_bad_later(gpubench):
    job = Job(gpubench, 3, "--duration", "60s", "--variant", "pair")
    faults = {1: "net-corrupt,net-after=4", 2: "net-corrupt,net-after=8"}  # the second ends the job
    verdict = job.start(faults).finish(expect=1)["verdicts"][1]
    assert "arrived wrong, with a partner that works with others" in verdict["reason"]


@on_simulator
@pytest.mark.parametrize(
    ("fault", "blamed"), [("net-corrupt,net-ranks=3", set()), ("net-corrupt", {"node1"})]
)
def test_wrong_data_in_a_collective_fails_the_job_and_pairs_seek_its_cause(gpubench, fault, blamed):
    report = Job(gpubench, 3, "--variant", "all-reduce").start({1: fault}).finish(expect=1)
    assert {v["host"] for v in report["verdicts"] if v["status"] == "fail"} == blamed
    assert job_codes(report) == {"net-wrong-data"}


@on_simulator
def test_the_roll_call_names_who_is_unfit_and_tests_the_rest(gpubench):
    faults = {0: "nccl-version=22105", 2: "gpus=1", 3: "no-nccl"}
    job = Job(gpubench, 7, "--wait", "3s", sim="gpus=2")
    report = job.start(faults, absent={5}).finish(expect=1)
    assert named(report) == {
        "node0": {"nccl-mismatch"},
        "node2": {"gpu-missing"},
        "node3": {"could-not-run"},
        "rank5": {"node-absent"},
    }
    assert [v["host"] for v in report["verdicts"] if v["device"] is None] == ["rank5"]
    assert statuses(report, "all-gather").count("pass") == 6
    SCHEMA.validate(report)


@on_simulator
def test_a_single_node_tests_its_own_gpus(gpubench):
    assert set(statuses(gpubench.json("network", sim="gpus=9").report, "all-to-all")) == {"pass"}
    report = gpubench.json("network", sim="gpus=4,net-slow@2=2", expect=1).report
    assert [v["status"] for v in report["verdicts"]] == ["pass", "pass", "fail", "pass"]
    assert "--loopback" in gpubench("network", expect=4).out


@on_simulator
def test_without_nccl_it_says_how_to_get_it(gpubench):
    assert "pip install nvidia-nccl" in gpubench("network", sim="no-nccl", expect=3).err
