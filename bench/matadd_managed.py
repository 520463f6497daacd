"""Unified memory at 4096 a side: what a prefetch gains, what migrates, and the resident rate.

The time to a finished first kernel includes the prefetch, and is the median of shuffled repeats on
fresh allocations. With the memset all three matrices must migrate to the GPU, else A and B; C alone
comes back. The resident rate counts 12 bytes an element, with the L2 emptied before each repeat.
It is taken again at twice the side, where the start and end of the kernel weigh less.
"""

from collections.abc import Iterator

from bench.harness import Bench, Row

SIDE = 4096
MATRIX_BYTES = 4 * SIDE * SIDE
BLOCKS = "32x32,32x8,128x1,256x1"


def first_kernel_and_migrations(bench: Bench) -> Iterator[Row]:
    results = bench.results("matadd-managed", "-s", SIDE, "--variant", "memset,prefetch")
    memset, prefetch = (result["metrics"]["first_kernel_seconds"] for result in results)
    claim = "matadd-managed, first kernel: times sooner with prefetch than with memset"
    yield Row(claim, f"{prefetch * 1e3:.2f} ms", f"{memset * 1e3:.2f} ms", memset / prefetch, 5)

    for result, matrices in zip(results, (4, 3), strict=True):
        if why := result["details"].get("migration_unavailable"):
            raise RuntimeError(f"migrations cannot be counted: {why}")
        moved = result["metrics"]["bytes_to_device"] + result["metrics"]["bytes_to_host"]
        sizes = matrices * MATRIX_BYTES
        claim = f"matadd-managed {result['variant']}, bytes migrated: distance from the matrices'"
        distance = abs(moved / sizes - 1)
        yield Row(claim, f"{moved / 2**20:g} MiB", f"{sizes / 2**20:g} MiB", distance, 0.01, True)


def resident_rate(bench: Bench, side: int, blocks: str) -> Row:
    arguments = ("-s", side, "--variant", "prefetch", "--block", blocks, "--repeats", 3)
    results = bench.results("matadd-managed", *arguments)
    best = max(results, key=lambda result: result["metrics"]["bytes_per_second"])
    ours, peer = best["metrics"]["bytes_per_second"], bench.ceilings["device-to-device"]
    claim = f"matadd-managed {side}, resident, {best['params']['block']} blocks, over a device copy"
    return Row(claim, f"{ours / 1e9:.0f} GB/s", f"{peer / 1e9:.0f} GB/s", ours / peer, 0.9)


def measure(bench: Bench) -> Iterator[Row]:
    yield resident_rate(bench, SIDE, BLOCKS)
    yield resident_rate(bench, 2 * SIDE, "128x1")
    yield from first_kernel_and_migrations(bench)
