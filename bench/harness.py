"""What the measuring modules share. Each has `measure(bench) -> Iterator[Row]`."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass
class Row:
    """One claim: `figure` must be at least `target`, or at most where `at_most` is set."""

    claim: str
    ours: str
    peer: str
    figure: float
    target: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.figure <= self.target if self.at_most else self.figure >= self.target


@dataclass
class Cost:
    output: str
    seconds: float
    host_bytes: int  # the largest resident size among the process and its workers


@dataclass
class Bench:
    build: Path

    def program(self, name: str, *arguments: object) -> Any:
        """The JSON that a program in the build folder prints. It must exit 0."""
        command = [str(self.build / name), *map(str, arguments)]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode != 0:
            output = finished.stderr + finished.stdout
            raise RuntimeError(f"{' '.join(command)} exited {finished.returncode}\n{output}")
        return json.loads(finished.stdout)

    def results(self, *arguments: object) -> list[dict[str, Any]]:
        """The verified results of one gpubench command on the first GPU."""
        report = self.program("gpubench", *arguments, "--device", 0, "--json", "--quiet")
        return list(report["results"])

    def cost(self, *arguments: object) -> Cost:
        """What a whole gpubench process takes. It must exit 0."""
        command = [str(self.build / "gpubench"), *map(str, arguments), "--quiet"]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise RuntimeError(f"{' '.join(command)} did not pass\n{output}")
        return Cost(output, time.monotonic() - start, usage.ru_maxrss * 1024)

    def by_card(self, on_h100: float, on_h200: float) -> float:
        """A limit on time, which grows with the memory that the card has."""
        return on_h200 if self.device["memory_bytes"] > 100 * 2**30 else on_h100

    @cached_property
    def device(self) -> dict[str, Any]:
        return dict(self.program("gpubench", "info", "--device", 0, "--json")["devices"][0])

    @cached_property
    def ceilings(self) -> dict[str, float]:
        """Bytes a second of plain CUDA calls.

        The keys are memset, device-to-device, host-to-device and device-to-host.
        """
        return dict(self.program("bench/ceilings"))
