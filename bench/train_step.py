"""train-step, with all its checks on, against the same layer in PyTorch, which has none."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Row

SECONDS = 4
PEER = Path(__file__).parent / "peers/llama_layer.py"
TARGETS = {"eager": 1.0, "compiled": 0.9}


def measure(bench: Bench) -> Iterator[Row]:
    command = [sys.executable, str(PEER), str(SECONDS), *TARGETS]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise RuntimeError(f"the peer, which needs PyTorch, failed\n{finished.stderr}")
    peer = json.loads(finished.stdout)

    (result,) = bench.results("train-step", "--duration", f"{SECONDS}s")
    ours = result["metrics"]
    rate = ours["tokens_per_second"]
    for mode, target in TARGETS.items():
        claim = f"train-step, over PyTorch {peer['version']} {mode} with {peer['attention']}"
        yield Row(
            claim, f"{rate:,.0f} tokens/s", f"{peer[mode]:,.0f} tokens/s", rate / peer[mode], target
        )

    power, limit = ours["power_watts"], ours["power_limit_watts"]
    claim = "train-step, mean power over the limit"
    yield Row(claim, f"{power:.0f} W", f"{limit:.0f} W", power / limit, 0.95)

    seconds = bench.cost("train-step", "--duration", "1ms", "--device", 0).seconds
    claim = "train-step, seconds for a whole process that verifies its first steps"
    yield Row(claim, f"{seconds:.2f} s", "", seconds, 1, at_most=True)
