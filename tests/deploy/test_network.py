"""`network` on simulated nodes that a real srun and a real mpirun start, and its Job."""

import json
import os
import shutil
import subprocess
from unittest import mock

import cluster as slurm
import pytest
import yaml

JOB = slurm.DEPLOY / "kubernetes/network-job.yaml"
NODES = tuple(f"node{number}" for number in range(1, 9))
FAULTS = {"node1": "net-slow=3", "node3": "net-corrupt", "node6": "net-hang", "node7": "absent"}
CODES = {"node1": "net-slow", "node3": "net-wrong-data", "node6": "net-hang"}
SHORT_WAITS = ("--wait", "4s", "--timeout", "30s")

MORE_NODES = "".join(
    f"NodeName={name} NodeAddr=127.0.0.1 Port={6821 + place} CPUs=1 Gres=gpu:2\n"
    for place, name in enumerate(NODES)
    if name not in slurm.NODES
)

# mpirun starts every rank on one host. Only this node's own view of /etc/hosts changes.
NODE = """\
#!/bin/bash
node=${{SLURMD_NODENAME:-node$((OMPI_COMM_WORLD_RANK + 1))}}
export GPUBENCH_SIM=node=${{node#node}},nics$(< {0}/"$node".fault)
[[ $GPUBENCH_SIM == *absent ]] && exit 0
exec unshare --mount sh -c 'mount --bind {0}/hosts /etc/hosts && exec "$@"' - {1} "$@"
"""

needs_launchers = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, (*slurm.PROGRAMS, "mpirun"))),
    reason="needs root, and Slurm and Open MPI from scripts/setup.sh system-packages",
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, simulator):
    folder = tmp_path_factory.mktemp("network")
    (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(NODES)}\n")
    (folder / "node").write_text(NODE.format(folder, simulator))
    (folder / "node").chmod(0o755)
    with mock.patch.object(slurm, "NODES", NODES):
        started = slurm.Cluster(folder, simulator, more=MORE_NODES)
        try:
            (folder / "prolog-epilog.sh").write_text("#!/bin/sh\n")  # it would run `check`
            started.reset()
            yield started
        finally:
            started.stop()


def plant(cluster, faults):
    for node in NODES:
        (cluster.folder / f"{node}.fault").write_text(f",{faults[node]}" if node in faults else "")


def named(path):
    report = json.loads(path.read_text())
    assert not report.get("findings")
    assert len(report["verdicts"]) == len(NODES)
    bad = (v for v in report["verdicts"] if v["findings"] or v["status"] != "pass")
    return {v["host"]: " ".join(f["code"] for f in v["findings"]) for v in bad}


@needs_launchers
@pytest.mark.parametrize("faults", [{}, FAULTS], ids=["healthy", "sick"])
def test_under_srun_the_bad_nodes_are_named_and_nobody_else(cluster, faults):
    plant(cluster, faults)
    script = slurm.DEPLOY / "slurm/network.sbatch"
    export = f"--export=ALL,GPUBENCH={cluster.folder}/node"
    number, status = cluster.job(f"--nodes={len(NODES)}", export, script, *SHORT_WAITS)
    report = cluster.folder / f"gpubench-network-{number}.json"
    assert status == bool(faults), report.with_suffix(".log").read_text()
    assert named(report) == (CODES | {"node7": "node-absent"} if faults else {})
    assert "Nodes and rails" in report.with_suffix(".html").read_text()


@needs_launchers
def test_under_mpirun_the_bad_nodes_are_named_and_nobody_else(cluster):
    plant(cluster, FAULTS)
    mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", len(NODES))
    mpirun += ("--mca", "oob_tcp_if_include", "lo")
    with pytest.raises(subprocess.CalledProcessError) as ended:
        cluster.run(*mpirun, "./node", "network", *SHORT_WAITS, "-o", "mpirun.json")
    assert ended.value.returncode == 1
    assert named(cluster.folder / "mpirun.json") == CODES | {"rank6": "node-absent"}


def test_the_job_is_valid_and_its_counts_agree():
    subprocess.run(["kubernetes-validate", "--strict", JOB], check=True)
    service, job = yaml.safe_load_all(JOB.read_text())
    pod = job["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    options = dict(word.split("=") for word in container["args"][1:])
    assert int(options["--nodes"]) == job["spec"]["completions"] == job["spec"]["parallelism"]
    assert int(options["--expect-gpus"]) == container["resources"]["limits"]["nvidia.com/gpu"]
    assert pod["subdomain"] == service["metadata"]["name"]
    assert options["--rendezvous"].startswith(f"{job['metadata']['name']}-0.{pod['subdomain']}:")


def test_the_jobs_arguments_work_for_one_pod(simulator):
    _, job = yaml.safe_load_all(JOB.read_text())
    arguments = job["spec"]["template"]["spec"]["containers"][0]["args"]
    environment = {"GPUBENCH_SIM": "gpus=8", "JOB_COMPLETION_INDEX": "0"}
    subprocess.run([simulator, *arguments, "--nodes=1"], env=environment, check=True)
