"""The tuned subtraction of 2^28 random elements against a plain device copy.

Both rates count bytes read plus bytes written, and both are medians of event times.
"""

from collections.abc import Iterator

from bench.harness import Bench, Row


def measure(bench: Bench) -> Iterator[Row]:
    (result,) = bench.results("vecsub", "--variant", "tuned", "--size", "256M")
    ours, peer = result["metrics"]["bytes_per_second"], bench.ceilings["device-to-device"]
    claim = "vecsub tuned, 256M, over a device copy"
    yield Row(claim, f"{ours / 1e9:.0f} GB/s", f"{peer / 1e9:.0f} GB/s", ours / peer, 0.99)
