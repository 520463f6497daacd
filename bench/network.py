"""`network --loopback 4` against the clock, and against a plain ncclAllReduce loop."""

import json
from collections.abc import Iterator

from bench.harness import Bench, Row

RANKS = 4


def measure(bench: Bench) -> Iterator[Row]:
    name = f"network --loopback {RANKS}"
    cost = bench.cost(*name.split(), "--json")
    yield Row(f"{name}, seconds", f"{cost.seconds:.1f} s", "", cost.seconds, 15, at_most=True)
    result = next(r for r in json.loads(cost.output)["results"] if r["variant"] == "all-reduce")
    ours = result["metrics"]["bytes_per_second"]
    plain = bench.program("bench/all_reduce_rate", RANKS, result["params"]["size"])
    peer = plain["bytes_per_second"]
    claim = f"{name}, all-reduce over a plain loop"
    yield Row(claim, f"{ours / 1e6:.0f} MB/s", f"{peer / 1e6:.0f} MB/s", ours / peer, 0.9)
