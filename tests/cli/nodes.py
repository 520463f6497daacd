"""Starts the nodes of one `network` job by hand, all on the loopback interface."""

import socket
import time
from pathlib import Path

TOKEN = "this job"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def count_sockets(pid):
    return sum(file.is_socket() for file in Path(f"/proc/{pid}/fd").iterdir())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def named(report):
    """The codes against each host that has any."""
    hosts = {}
    for verdict in report["verdicts"]:
        for finding in verdict["findings"]:
            hosts.setdefault(verdict["host"], set()).add(finding["code"])
    return hosts


def job_codes(report):
    return {finding["code"] for finding in report.get("findings", [])}


class Job:
    def __init__(self, gpubench, size, *options, sim=""):
        self.gpubench, self.size, self.options, self.sim = gpubench, size, options, sim
        self.port = free_port()
        self.nodes = {}

    def launch(self, rank, *options, sim="", token=TOKEN):
        place = ("--nodes", self.size, "--rank", rank, "--rendezvous", f"127.0.0.1:{self.port}")
        settings = ",".join(filter(None, (f"node={rank}", self.sim, sim)))
        arguments = ("network", "--json", *place, *self.options, *options)
        return self.gpubench.start(*arguments, sim=settings, env={"GPUBENCH_TOKEN": token})

    def start(self, faults=None, absent=()):
        for rank in range(self.size):
            if rank not in absent and rank not in self.nodes:
                self.nodes[rank] = self.launch(rank, sim=(faults or {}).get(rank, ""))
        return self

    def finish(self, expect, writer=0):
        """Every node exits with the job's status, and only one of them prints."""
        try:
            outcomes = {r: self.gpubench.finish(p, expect) for r, p in sorted(self.nodes.items())}
        finally:
            for process in self.nodes.values():
                process.kill()
        assert [rank for rank, outcome in outcomes.items() if outcome.out] == [writer]
        self.errors = {rank: outcome.err for rank, outcome in outcomes.items()}
        return outcomes[writer].report
