"""`health` and the default `check`, many times in a row. A warning or worse ends the topic."""

import statistics
from collections.abc import Iterator

from bench.harness import Bench, Row

RUNS = 20


def measure(bench: Bench) -> Iterator[Row]:
    slowest = max(bench.cost("health", "--strict", "--device", 0).seconds for _ in range(5))
    yield Row("health, seconds for the slowest of 5", "", "", slowest, 0.5, at_most=True)

    seconds = [bench.cost("check", "--strict", "--device", 0).seconds for _ in range(RUNS)]
    claim = f"check, seconds for the slowest of {RUNS} passes in a row"
    ours = f"median {statistics.median(seconds):.2f} s"
    yield Row(claim, ours, "", max(seconds), bench.by_card(3.5, 5), at_most=True)
