"""scrub and memtest over the whole card, against cudaMemset.

Rates count the bytes that a sweep really reads and writes, over the time of its kernels. Wall time
and host memory are those of the whole process with its worker.
"""

import json
import statistics
from collections.abc import Iterator

from bench.harness import Bench, Row

SCRUB_RUNS = 5
SCATTERED_TESTS = ("modulo-20",)  # it skips bursts, so it does not move words in sequence


def rate_row(bench: Bench, claim: str, rate: float, target: float) -> Row:
    peer = bench.ceilings["memset"]
    texts = f"{rate / 1e9:.0f} GB/s", f"{peer / 1e9:.0f} GB/s"
    return Row(f"{claim}, over cudaMemset", *texts, rate / peer, target)


def measure(bench: Bench) -> Iterator[Row]:
    scrubs = [bench.cost("scrub", "--device", 0, "--json") for _ in range(SCRUB_RUNS)]
    metrics = json.loads(scrubs[-1].output)["results"][0]["metrics"]
    yield rate_row(bench, "scrub, writing", metrics["write_bytes_per_second"], 0.97)
    yield rate_row(bench, "scrub, verifying", metrics["read_bytes_per_second"], 0.97)
    texts = (f"{metrics[name] / 2**20:.0f} MiB" for name in ("bytes_covered", "bytes_total"))
    yield Row("scrub, share covered", next(texts), next(texts), metrics["coverage_ratio"], 0.992)
    seconds = statistics.median(run.seconds for run in scrubs)
    claim = f"scrub, seconds for the whole process (median of {SCRUB_RUNS})"
    yield Row(claim, f"{seconds:.2f} s", "", seconds, bench.by_card(0.8, 1.1), at_most=True)

    memtest = bench.cost("memtest", "--device", 0, "--json")
    for result in json.loads(memtest.output)["results"]:
        if result["variant"] not in SCATTERED_TESTS:
            rate = result["metrics"]["bytes_per_second"]
            yield rate_row(bench, f"memtest {result['variant']}", rate, 0.85)
    seconds = memtest.seconds
    claim = "memtest, seconds for a default pass"
    yield Row(claim, f"{seconds:.1f} s", "", seconds, bench.by_card(15, 19), at_most=True)

    megabytes = max(run.host_bytes for run in (*scrubs, memtest)) / 1e6
    claim = "scrub and memtest, MB of host memory"
    yield Row(claim, f"{megabytes:.0f} MB", "", megabytes, 500, at_most=True)
