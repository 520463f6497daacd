"""Whether train-step alone names the SM of an always-wrong lane, one instruction at a time."""

import json
import os
import random
import subprocess
import zlib
from collections.abc import Iterator

from bench.harness import Bench, Row

SEED = 1
SCHEDULERS, LANES = 4, 32


def faults_with(bench: Bench, place: int, instruction: str) -> list[dict[str, object]]:
    arguments = (
        "train-step",
        "--duration",
        "1ms",
        "--seed",
        SEED,
        "--device",
        0,
        "--json",
        "--quiet",
    )
    finished = subprocess.run(
        [bench.build / "gpubench-planted-step", *map(str, arguments)],
        env=os.environ | {"GPUBENCH_PLANTED": f"{place + 1} {zlib.crc32(instruction.encode())}"},
        capture_output=True,
        text=True,
        check=False,
    )
    if finished.returncode not in (0, 1):
        raise RuntimeError(f"{instruction}: it exited {finished.returncode}\n{finished.stderr}")
    (result,) = json.loads(finished.stdout)["results"]
    return list(result["faults"])


def measure(bench: Bench) -> Iterator[Row]:
    if faults := faults_with(bench, 0, "no instruction"):
        raise RuntimeError(f"it found faults where none was planted: {faults}")
    draw = random.Random(SEED)
    for instruction in (bench.build / "gpubench-planted-step.instructions").read_text().split():
        place = draw.randrange(bench.device["sm_count"] * SCHEDULERS * LANES)
        sm = place // (SCHEDULERS * LANES)
        faults = faults_with(bench, place, instruction)
        # Later faults may name no SM, as when a tile's runs give no clear vote.
        named = {fault["sm"] for fault in faults[:1] + [f for f in faults if f["sm"] is not None]}
        ours = f"SMs {named} in {faults[0]['operation']}" if faults else "no fault"
        claim = f"train-step names the SM of a lane that gets {instruction} wrong"
        yield Row(claim, ours, f"SM {sm}", float(named == {sm}), 1)
