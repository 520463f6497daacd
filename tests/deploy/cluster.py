"""A real Slurm of two nodes, whose GPUs are simulated.

It lives in namespaces of its own: its only network is a loopback, and killing the first process
ends every daemon and job.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
NODES = ("node1", "node2")
PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip")

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/%n.spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/%n.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1{1}
SlurmdParameters=config_overrides
GresTypes=gpu
Prolog={0}/prolog-epilog.sh
Epilog={0}/prolog-epilog.sh
NodeName=node1 NodeAddr=127.0.0.1 Port=6821 CPUs=1 Gres=gpu:2
NodeName=node2 NodeAddr=127.0.0.1 Port=6822 CPUs=1 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
{2}
"""

# Slurm gives its scripts a clean environment, so each node's simulator settings are in a file.
GPUBENCH = """\
#!/bin/bash
GPUBENCH_SIM=gpus=2$(< {0}/"$(hostname)".sim) exec {1} "$@"
"""

# The resolver ignores IPv4 while 127.0.0.1 is the only address.
BOOT = """\
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mungekey --create --keyfile munge.key
munged --force --key-file munge.key --socket "$PWD/munge.socket" --pid-file munge.pid \
    --log-file munge.log --seed-file munge.seed
slurmctld
for node in "$@"; do unshare --uts sh -c "hostname $node && slurmd -N $node"; done
echo started
read -r _
"""


class Cluster:
    def __init__(self, folder, simulator, scheduler="", more=""):
        """`scheduler` is added to SchedulerParameters, and `more` to slurm.conf."""
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "SLURM_CONF": str(folder / "slurm.conf")}
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder, scheduler, more))
        self.write_configuration(simulator)
        namespaces = ["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
        self.first = subprocess.Popen(
            ["unshare", *namespaces, "bash", "-c", BOOT, "boot", *NODES],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.first.stdout.readline() == b"started\n"

    def write_configuration(self, simulator):
        folder = self.folder
        for script in "prolog-epilog.sh", "health-check.sh":
            shutil.copy(DEPLOY / "slurm" / script, folder)
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
        (folder / "gpu0").symlink_to("/dev/null")
        (folder / "gpu1").symlink_to("/dev/zero")
        (folder / "gpubench").write_text(GPUBENCH.format(folder, simulator))
        (folder / "gpubench").chmod(0o755)
        self.configure()

    def configure(self, settings="", **faults):
        """Writes gpubench.conf, and gives each node its faults: node1="bad-sm@1=2"."""
        paths = f"GPUBENCH={self.folder}/gpubench\nREPORTS={self.folder}/reports\n"
        paths += f"DRIVER_GPUS={self.folder}/gpus\n"  # and not this machine's own
        (self.folder / "gpubench.conf").write_text(paths + settings)
        for node in NODES:
            (self.folder / f"{node}.sim").write_text(f",{faults[node]}" if node in faults else "")

    def stop(self):
        self.first.communicate(timeout=30)

    def run(self, *command):
        return subprocess.run(
            ["nsenter", f"--target={self.first.pid}", "--net", "--uts", *map(str, command)],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
            timeout=120,
            check=True,
        ).stdout.strip()

    def wait_until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, self.run("sinfo") + self.run("squeue")
            time.sleep(0.3)

    def node(self, name):
        """Its state and the reason for it."""
        return tuple(self.run("sinfo", "-h", "-n", name, "-o", "%T|%E").split("|", 1))

    def reset(self):
        self.configure()
        for name in NODES:
            if self.node(name)[0].startswith("drain"):
                self.run("scontrol", "update", f"NodeName={name}", "State=RESUME")
        self.wait_until(lambda: all(self.node(name)[0] == "idle" for name in NODES))

    def job(self, *arguments):
        """Runs a batch job to the end of its epilog. Returns its number and its exit status."""
        number = self.run("sbatch", "--parsable", "--no-requeue", *arguments)
        self.wait_until(lambda: not self.run("squeue", "-h"))
        status = self.run("squeue", "-h", "-t", "all", "-j", number, "-O", "exit_code")
        return number, os.waitstatus_to_exitcode(int(status))
