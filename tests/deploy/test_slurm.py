"""The prolog, the epilog, the health check and the sweep, on a real Slurm."""

import json
import os
import re
import shutil

import pytest
from cluster import DEPLOY, PROGRAMS, Cluster

BAD_SM = "bad-sm@1=2"

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)),
    reason="needs root, and Slurm from scripts/setup.sh system-packages",
)


@pytest.fixture(scope="module")
def started(tmp_path_factory, simulator):
    cluster = Cluster(tmp_path_factory.mktemp("slurm"), simulator)
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(started):
    started.reset()
    return started


def work_on_node1(cluster, gpus, work="true"):
    """Returns whether the job's own work ran, and the reports kept for it by stage."""
    gres = [f"--gres=gpu:{gpus}"] if gpus else []
    number, _ = cluster.job("-w", "node1", *gres, "--wrap", f"{work}; touch ran-$SLURM_JOB_ID")
    paths = cluster.folder.glob(f"reports/node1-{number}-*.json")
    reports = {path.stem.split("-")[-1]: json.loads(path.read_text()) for path in paths}
    return (cluster.folder / f"ran-{number}").exists(), reports


def test_good_gpus_are_checked_before_a_job_and_scrubbed_after(cluster):
    ran, reports = work_on_node1(cluster, gpus=2)
    assert ran
    assert [verdict["status"] for verdict in reports["prolog"]["verdicts"]] == ["pass", "pass"]
    assert {(r["workload"], r["status"]) for r in reports["epilog"]["results"]} == {
        ("scrub", "pass")
    }
    assert len(reports["epilog"]["devices"]) == 2
    assert cluster.node("node1") == ("idle", "none")


def test_a_bad_gpu_drains_the_node_with_our_reason_before_the_job_starts(cluster):
    cluster.configure("EPILOG_COMMAND=(scrub --inject-fault)", node1=BAD_SM)
    ran, reports = work_on_node1(cluster, gpus=2)
    assert not ran
    assert reports["epilog"]["status"] == "fail"  # and yet the prolog's reason stands
    bad = reports["prolog"]["verdicts"][1]
    state, reason = cluster.node("node1")
    assert state == "drained"
    assert reason.startswith("gpubench prolog: GPU 1 (GPU-51000001")
    assert f"FAIL (simulated): {bad['reason'][:100]}" in reason
    assert "GPU 0" not in reason
    assert cluster.node("node2") == ("idle", "none")


def test_memory_that_goes_bad_during_a_job_drains_the_node_after_it(cluster):
    ran, reports = work_on_node1(cluster, gpus=1, work="echo ,stuck-high=8192 > node1.sim")
    assert ran
    assert (reports["prolog"]["status"], reports["epilog"]["status"]) == ("pass", "fail")
    state, reason = cluster.node("node1")
    assert state == "drained"
    assert reason.startswith("gpubench epilog: ") and "FAIL" in reason


def test_a_job_with_no_gpu_is_left_alone(cluster):
    cluster.configure(node1=BAD_SM)
    assert work_on_node1(cluster, gpus=0) == (True, {})
    assert cluster.node("node1") == ("idle", "none")


def test_only_the_jobs_own_gpus_are_touched(cluster):
    cluster.configure(node1=BAD_SM)
    ran, reports = work_on_node1(cluster, gpus=1)
    assert ran
    assert [len(report["devices"]) for report in reports.values()] == [1, 1]
    assert cluster.node("node1") == ("idle", "none")


def test_a_report_that_cannot_be_kept_drains_nothing(cluster):
    cluster.configure("REPORTS=/dev/full/x")
    ran, _ = work_on_node1(cluster, gpus=1)
    assert ran
    assert cluster.node("node1") == ("idle", "none")


def sweep(cluster, program="gpubench", **faults):
    """Returns the sweep's exit status, its log and its page. The prolog is kept out of the way."""
    cluster.configure("exit 0", **faults)
    options = [
        "--nodes=2",
        "--gpus-per-node=2",
        f"--export=ALL,GPUBENCH={cluster.folder}/{program}",
    ]
    number, status = cluster.job(*options, DEPLOY / "slurm/sweep.sbatch")
    stem = cluster.folder / f"gpubench-sweep-{number}"
    return status, stem.with_suffix(".log").read_text(), stem.with_suffix(".html").read_text()


def test_a_sweep_of_good_nodes_passes_whatever_is_on_standard_error(cluster):
    program = cluster.folder / "noisy"
    program.write_text(f'#!/bin/bash\necho a remark >&2\nexec {cluster.folder}/gpubench "$@"')
    program.chmod(0o755)
    status, log, page = sweep(cluster, program.name)
    assert status == 0, log
    assert "node2.err:a remark" in log
    assert "node1" in page and "node2" in page


def test_a_sweep_names_the_bad_gpu(cluster):
    status, log, _ = sweep(cluster, node2=BAD_SM)
    assert status == 1, log
    assert set(re.findall(r"node\d GPU \d", log)) == {"node2 GPU 1"}, log
    assert "[wrong-data, action: replace]" in log


def test_a_sweep_names_a_node_that_gave_no_report(cluster):
    program = cluster.folder / "missing-on-node2"
    program.write_text(f'#!/bin/bash\n[[ $(hostname) != node2 ]] && {cluster.folder}/gpubench "$@"')
    program.chmod(0o755)
    status, log, _ = sweep(cluster, program.name)
    assert status == 4, log
    assert "node2.json" in log


def test_the_health_check_drains_the_node_with_a_sick_gpu(tmp_path, simulator):
    hook = f"HealthCheckProgram={tmp_path}/health-check.sh\nHealthCheckInterval=1"
    cluster = Cluster(tmp_path, simulator, more=hook)
    metrics = tmp_path / "node2.prom"
    try:
        settings = f"HEALTH_METRICS={tmp_path}/$SLURMD_NODENAME.prom"
        cluster.configure(settings, node1="remap-failed@1=1")
        cluster.wait_until(lambda: cluster.node("node1")[0] == "drained" and metrics.exists())
        assert cluster.node("node1")[1].startswith(
            "gpubench health: FAIL (simulated): GPU 1 remap-failed (replace)"
        )
        assert cluster.node("node2") == ("idle", "none")
        assert 'gpubench_status{command="health",simulated="true"} 0' in metrics.read_text()
    finally:
        cluster.stop()
