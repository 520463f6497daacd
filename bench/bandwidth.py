"""Each direction of `bandwidth` against plain cudaMemcpyAsync calls of the same size.

The peer queues its copies back to back and checks nothing. A rate too high would be as wrong as
one too low, so the figure is the distance from the peer either way.
"""

from collections.abc import Iterator

from bench.harness import Bench, Row

SIZE = "256M"


def measure(bench: Bench) -> Iterator[Row]:
    ceilings = bench.program("bench/ceilings", SIZE)
    for result in bench.results("bandwidth", "--size", SIZE):
        ours, peer = result["metrics"]["bytes_per_second"], ceilings[result["variant"]]
        claim = f"bandwidth {result['variant']}, {SIZE}, distance from cudaMemcpyAsync"
        distance = abs(ours / peer - 1)
        yield Row(claim, f"{ours / 1e9:.1f} GB/s", f"{peer / 1e9:.1f} GB/s", distance, 0.03, True)
