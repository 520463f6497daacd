"""network: how nodes find each other, and what happens when one is lost or a stranger calls."""

import os
import random
import signal
import socket
import struct
import time

import pytest
from harness import alone
from nodes import Job, children, count_sockets, free_port, is_running, job_codes, named, wait_for

on_simulator = pytest.mark.sim_only
HELLO = 0x67627731
LOSSES = pytest.mark.parametrize(
    "loss", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"]
)


def connect(port):
    try:
        return socket.create_connection(("127.0.0.1", port))
    except ConnectionError:
        return None


def start_long_job(gpubench):
    """Returns once the roll call is over."""
    job = Job(gpubench, 3, "--duration", "1500ms", "--timeout", "12s").start(absent={1, 2})
    wait_for(lambda: connect(job.port)).close()
    job.start()
    wait_for(lambda: not connect(job.port))
    return job


@on_simulator
@LOSSES
@pytest.mark.parametrize("rank", [0, 2])
def test_a_lost_node_is_named(gpubench, rank, loss):
    job = start_long_job(gpubench)
    workers = [pid for process in job.nodes.values() for pid in children(process.pid)]
    victim = job.nodes.pop(rank)
    victim.send_signal(loss)
    try:
        report = job.finish(expect=1, writer=int(rank == 0))
    finally:
        victim.kill()
        victim.communicate()
    assert named(report) == {f"node{rank}": {"node-lost"}} and not job_codes(report)
    assert rank > 0 or all("rank 0 (node0)" in error for error in job.errors.values())
    wait_for(lambda: not any(map(is_running, workers)))


@alone
@LOSSES
def test_a_lost_worker_is_named_and_no_process_is_left(gpubench, card, loss):
    seconds = "1s" if gpubench.simulated else "4s"
    process = gpubench.start("network", "--loopback", 3, "--duration", seconds, "--json")
    nodes = wait_for(lambda: children(process.pid)[2:] and children(process.pid)[:2])
    (worker,) = wait_for(lambda: children(nodes[0]))
    if gpubench.simulated:
        wait_for(lambda: count_sockets(worker) > 1)  # it has met a partner
    else:
        time.sleep(3)
    os.kill(worker, loss)
    report = gpubench.finish(process, expect=1).report
    assert [verdict["status"] for verdict in report["verdicts"]] == ["pass", "fail", "pass"]
    assert "node-lost" in named(report)[report["verdicts"][1]["host"]]
    assert not any(map(is_running, [*nodes, worker]))


@on_simulator
def test_a_job_that_is_cancelled_blames_nobody(gpubench):
    job = start_long_job(gpubench)
    for process in job.nodes.values():
        process.terminate()
    report = job.finish(expect=128 + signal.SIGTERM)
    assert "fail" not in {verdict["status"] for verdict in report["verdicts"]}


@on_simulator
def test_an_absent_rank_0_is_named(gpubench):
    report = Job(gpubench, 3, "--wait", "300ms").start(absent={0}).finish(expect=1, writer=1)
    assert named(report) == {"rank0": {"node-absent"}}


@on_simulator
def test_strangers_change_no_verdict(gpubench):
    job = Job(gpubench, 2, "--strict").start(absent={1})
    callers = [wait_for(lambda: connect(job.port)) for _ in range(100)]
    junk = [
        b"GET / HTTP/1.1\r\n\r\n" * 9,
        random.Random(1).randbytes(9000),
        struct.pack("<3Q", HELLO, 1, 2**40),
        struct.pack("<3Q", HELLO, 1, 4000) + b"\xff" * 4000,
        struct.pack("<3Q", HELLO, 1, 999),
    ]
    for caller, message in zip(reversed(callers), junk, strict=False):
        caller.sendall(message)
    other_job = job.launch(1, "--wait", "300ms", token="another job")
    assert "another token" in gpubench.finish(other_job, expect=1).err
    assert "cannot listen" in gpubench.finish(job.launch(0, token="another job"), expect=3).err
    assert "same --nodes" in gpubench.finish(job.launch(1, "--nodes", 3), expect=2).err
    assert named(job.start().finish(expect=0)) == {}
    for caller in callers:
        caller.close()


LAUNCHERS = {
    "slurm": "SLURM_PROCID={} SLURM_NTASKS=2 SLURM_JOB_ID={port} SLURM_JOB_NODELIST=127.0.0.[1-2]",
    "torchrun-in-slurm": "RANK={} WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT={port} "
    "SLURM_PROCID=0 SLURM_NTASKS=1",
    "mpirun-in-slurm": "OMPI_COMM_WORLD_RANK={0} OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE={port} "
    "SLURM_JOB_NODELIST=127.0.0.[1-2] SLURM_STEP_NODELIST=127.0.0.1{0} SLURM_STEP_NUM_TASKS=1",
    "mpich": "PMI_RANK={} PMI_SIZE=2 MASTER_ADDR=127.0.0.1:{port} GPUBENCH_TOKEN=word",
    "kubernetes": "JOB_COMPLETION_INDEX={} MASTER_ADDR=127.0.0.1:{port} GPUBENCH_TOKEN=word",
}


def environment(text):
    return dict(entry.split("=") for entry in text.split())


@on_simulator
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_launcher_gives_each_node_its_place(gpubench, launcher):
    port = free_port()
    options = ("--variant", "pair", "--json", *(("--nodes", 2) if launcher == "kubernetes" else ()))
    places = (environment(LAUNCHERS[launcher].format(rank, port=port)) for rank in (0, 1))
    first, second = (
        gpubench.start("network", *options, sim=f"node={rank}", env=place)
        for rank, place in enumerate(places)
    )
    report = gpubench.finish(first, expect=0).report
    assert not gpubench.finish(second, expect=0).out
    assert [verdict["host"] for verdict in report["verdicts"]] == ["node0", "node1"]


@on_simulator
def test_a_process_for_each_gpu_gets_a_clear_message(gpubench):
    job = Job(gpubench, 2).start({1: "node=0"})
    errors = [gpubench.finish(process, expect=2).err for process in job.nodes.values()]
    assert "--ntasks-per-node=1" in errors[0]


@on_simulator
@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        ("--nodes 2", "", "give --rank"),
        ("--nodes 2 --rank 2", "", "no rank 2 among 2"),
        ("--nodes 2 --rank 1", "", "--rendezvous"),
        ("--nodes 2 --rank 1 --rendezvous 127.0.0.1:99999", "", "1 to 65535"),
        ("--nodes 2 --rank 1 --rendezvous 127.0.0.1:9", "", "GPUBENCH_TOKEN"),
        ("", "JOB_COMPLETION_INDEX=1", "--nodes"),
        ("", "RANK=one WORLD_SIZE=2", "RANK"),
        ("", "SLURM_PROCID=0 SLURM_NTASKS=4 ENVIRONMENT=BATCH", "start it with srun"),
        ("--loopback 2 --rank 0", "", "its own nodes"),
        ("--loopback 2 --inject-fault=2", "", "ranks run from 0 to 1"),
        ("-s 1M,2M", "", "one number"),
    ],
)
def test_a_launch_that_cannot_work_is_refused_at_once(gpubench, options, variables, words):
    outcome = gpubench("network", *options.split(), env=environment(variables), expect=2)
    assert words in outcome.err
