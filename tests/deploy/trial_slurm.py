"""What docs/fleets.md says of Slurm's own settings, and the faults that take a job each to show."""

import contextlib

import pytest
from cluster import Cluster
from test_hooks import list_driver_gpus, uuid_of
from test_slurm import BAD_SM, sweep, work_on_node1


@pytest.fixture
def start(tmp_path, simulator):
    with contextlib.ExitStack() as stack:

        def run(**settings):
            cluster = Cluster(tmp_path, simulator, **settings)
            stack.callback(cluster.stop)
            cluster.reset()
            return cluster

        yield run


def submit_to_the_bad_node(cluster):
    cluster.configure(node1=BAD_SM)
    cluster.run("sbatch", "--gres=gpu:2", "--wrap", "hostname > ran")
    cluster.wait_until(lambda: cluster.node("node1")[0] == "drained")
    assert cluster.node("node1")[1].startswith("gpubench prolog: GPU 1")


@pytest.mark.parametrize("flags", ["", "PrologFlags=Alloc"])
def test_with_nohold_the_job_runs_on_another_node(start, flags):
    cluster = start(scheduler=",nohold_on_prolog_fail", more=flags)
    submit_to_the_bad_node(cluster)
    assert "held" not in cluster.run("squeue", "-h", "-o", "%r").lower()
    cluster.run("scontrol", "update", "JobId=1", "StartTime=now")  # a requeued job waits 2 minutes
    cluster.wait_until(lambda: not cluster.run("squeue", "-h"))
    assert (cluster.folder / "ran").read_text() == "node2\n"


@pytest.mark.parametrize("flags", ["", "PrologFlags=Alloc"])
def test_without_it_the_job_is_held(start, flags):
    cluster = start(more=flags)
    submit_to_the_bad_node(cluster)
    cluster.wait_until(lambda: "held" in cluster.run("squeue", "-h", "-o", "%r").lower())
    assert not (cluster.folder / "ran").exists()


@pytest.mark.parametrize("flags, checked", [("", 1), ("PrologFlags=Alloc", 2)])
def test_only_alloc_checks_a_node_that_has_no_step_yet(start, flags, checked):
    cluster = start(more=flags)
    cluster.job("--nodes=2", "--gres=gpu:1", "--wrap", "true")
    assert len(list(cluster.folder.glob("reports/*-prolog.json"))) == checked


def test_a_job_does_not_start_with_one_of_its_gpus_gone(start):
    cluster = start()
    cluster.configure(node1="gpus=1")
    assert not work_on_node1(cluster, gpus=2)[0]
    assert cluster.node("node1")[0] == "drained" and "gpu-missing" in cluster.node("node1")[1]


def test_a_card_that_was_only_partly_wiped_drains_the_node(start):
    cluster = start()
    ran, reports = work_on_node1(
        cluster, gpus=1, work="echo ,memory-mib=1100,used-mib=1096 > node1.sim"
    )
    assert ran and reports["epilog"]["status"] == "incomplete"
    state, reason = cluster.node("node1")
    assert state == "drained" and reason.startswith("gpubench epilog: ")
    assert "INCOMPLETE" in reason and reports["epilog"]["devices"][0]["uuid"] in reason


def test_a_job_does_not_start_after_a_check_that_did_not_finish(start):
    cluster = start()
    cluster.configure("PROLOG_COMMAND=(health --timeout 1s)", node1="nvml-hang=3")
    assert not work_on_node1(cluster, gpus=1)[0]
    assert cluster.node("node1")[0] == "drained" and "INCOMPLETE" in cluster.node("node1")[1]


def test_slurms_numbers_are_turned_into_uuids(start):
    cluster = start()
    list_driver_gpus(cluster.folder, [1, 0])
    cluster.configure("GPU_ORDER=(0 1)")
    _, reports = work_on_node1(cluster, gpus=1)
    assert [report["devices"][0]["uuid"] for report in reports.values()] == [uuid_of(1)] * 2
    cluster.configure()
    assert work_on_node1(cluster, gpus=1) == (False, {})
    assert "set GPU_ORDER" in cluster.node("node1")[1]


def test_a_sweep_expects_the_gpus_that_it_asked_for(start):
    status, log, _ = sweep(start(), node2="gpus=1")
    assert status == 1 and "gpu-missing" in log, log
