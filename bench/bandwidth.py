"""Each direction of `bandwidth` against plain cudaMemcpyAsync calls of the same size.

The peer queues its copies back to back and checks nothing. A rate too high would be as wrong as
one too low, so the figure is the distance from the peer either way. The rate over the link can
differ by more than the target from one process to the next, so the sides take turns, each time in
a new process, and their medians are compared.
"""

import statistics
from collections.abc import Iterator

from bench.harness import Bench, Row

SIZE = "256M"
TURNS = 5


def our_rates(bench: Bench) -> dict[str, float]:
    results = bench.results("bandwidth", "--size", SIZE)
    return {result["variant"]: result["metrics"]["bytes_per_second"] for result in results}


def describe(rates: list[float]) -> str:
    giga = [rate / 1e9 for rate in rates]
    return f"{statistics.median(giga):.1f} GB/s ({min(giga):.1f} to {max(giga):.1f})"


def measure(bench: Bench) -> Iterator[Row]:
    turns = [(our_rates(bench), bench.program("bench/ceilings", SIZE)) for _ in range(TURNS)]
    for direction in turns[0][0]:
        ours, peer = ([rates[direction] for rates in side] for side in zip(*turns, strict=True))
        claim = f"bandwidth {direction}, {SIZE}, distance from cudaMemcpyAsync"
        distance = abs(statistics.median(ours) / statistics.median(peer) - 1)
        yield Row(claim, describe(ours), describe(peer), distance, 0.03, at_most=True)
