"""Runs the binary as a user would."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SANITIZER_EXIT = 99
# The simulator's planted faults count from the 4 KiB of counters that come before the claim.
CLAIM_START = 4096
COMPLAINTS = (
    "Sanitizer",
    "runtime error:",
    "simulator: leak",
    "simulator: misuse",
    "simulator: bad setting",
)

# For a test that runs on both binaries, but needs a real card to itself.
alone = pytest.mark.parametrize(
    "card",
    [
        pytest.param("simulated", marks=pytest.mark.sim_only),
        pytest.param("real", marks=pytest.mark.whole_gpu),
    ],
)


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out, parse_constant=refuse_constant)

    @property
    def results(self):
        return self.report["results"]

    @property
    def result(self):
        (only,) = self.results
        return only


@dataclass
class Gpubench:
    binary: Path
    simulated: bool

    def start(self, *arguments, sim="", env=None, **popen):
        """Starts it. `sim` holds the simulator's settings, such as "gpus=2,hang@1=5"."""
        environment = os.environ | {
            "GPUBENCH_SIM": sim,
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
        }
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [self.binary, *map(os.fspath, map(as_argument, arguments))],
            env=environment | (env or {}),
            encoding="utf-8",
            errors="surrogateescape",
            **(streams | popen),
        )

    def finish(self, process, expect=None, stdin=None, timeout=180):
        try:
            out, err = process.communicate(stdin, timeout=timeout)
        finally:
            process.kill()
        assert not any(complaint in (err or "") for complaint in COMPLAINTS), err
        assert expect in (None, process.returncode), f"exit {process.returncode}\n{err}\n{out}"
        return Outcome(process.returncode, out, err)

    def __call__(self, *arguments, expect=0, stdin=None, **options):
        """Runs it to its end and asserts the exit status, unless `expect` is None."""
        return self.finish(self.start(*arguments, **options), expect, stdin)

    def call_number(self, name, *arguments, nth=0, gpu=0, sim=""):
        """The simulator's number for the nth CUDA call of that name, to plant a fault there."""
        trace = self(*arguments, sim=f"trace,{sim}").err
        return int(re.findall(rf"call (\d+) on GPU {gpu}: {name}$", trace, re.MULTILINE)[nth])

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options)


def as_argument(argument):
    return argument if isinstance(argument, (bytes, os.PathLike)) else str(argument)
