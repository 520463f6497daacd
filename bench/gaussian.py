"""gaussian against cuSOLVER's getrf and getrs, and against its mixed-precision DHgesv.

All solve the same random systems. Times are medians with the data resident, and ours includes any
refinement. The backward error is that of each side's own answer. Sizes that do not fit the card are
left out.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from bench.harness import Bench, Row

SPEED_TARGETS = {
    1024: {"fp32": 2.4, "fp64": 2.3},
    2048: {"fp32": 2.8, "fp64": 2.5},
    4096: {"fp32": 3.1, "fp64": 2.6},
    8192: {"fp32": 2.4, "fp64": 2.4},
    16384: {"fp32": 2.8, "fp64": 2.1},
    32768: {"fp32": 3.2, "fp64": 2.4},
}
DHGESV_TARGETS = {8192: 3, 16384: 4, 32768: 4}
PLAIN_SIZE, PLAIN_TARGET = 32768, 1.2  # `check` and the fallback use the plain solver
ROUND_NEIGHBOURS = {20001: 20480, 30011: 30720}  # the next multiple of 1024
LARGEST_SIZE, LARGEST_TERAFLOPS = 65536, 105
ELEMENT_BYTES = {"fp32": 4, "fp64": 8}
MIB = 2**20

Result = dict[str, Any]


def allowed_bytes(size: int, precision: str, *, mixed: bool) -> float:
    """Mixed keeps an fp32 copy of the matrix."""
    matrix = size * size * ELEMENT_BYTES[precision]
    return 1.1 * matrix + (4 * size * size + 1024 * MIB if mixed else 256 * MIB)


def solve(bench: Bench, variants: str, sizes: Iterable[int], precision: str) -> list[Result]:
    memory = bench.device["memory_bytes"]
    fitting = ",".join(str(n) for n in sizes if allowed_bytes(n, "fp64", mixed=True) < memory)
    if not fitting:
        return []
    choices = ("--variant", variants, "--size", fitting, "--precision", precision)
    return bench.results("gaussian", "--matrix", "random", *choices)


def name(result: Result) -> str:
    return f"{result['params']['precision']} {result['params']['size']}"


def seconds(result: Result) -> float:
    return float(result["metrics"]["solve_seconds"])


def teraflops(result: Result) -> float:
    return float(result["metrics"]["flops_per_second"]) / 1e12


def milliseconds(result: Result) -> str:
    return f"{seconds(result) * 1e3:.2f} ms"


def rate(result: Result) -> str:
    return f"{teraflops(result):.1f} TFLOP/s"


def speed_row(ours: Result, peer: Result, target: float) -> Row:
    claim = f"gaussian {ours['variant']} {name(ours)}, speed over cuSOLVER's"
    return Row(claim, milliseconds(ours), milliseconds(peer), seconds(peer) / seconds(ours), target)


def dhgesv_row(bench: Bench, ours: Result) -> Row:
    size = ours["params"]["size"]
    peer = bench.program("bench/dhgesv", size, ours["params"]["seed"])
    outcome = "gave up" if peer["steps"] < 0 else f"{peer['steps']} steps"
    claim = f"gaussian {ours['variant']} {name(ours)}, speed over DHgesv's"
    theirs = f"{peer['solve_seconds'] * 1e3:.2f} ms, {outcome}"
    ratio = peer["solve_seconds"] / seconds(ours)
    return Row(claim, milliseconds(ours), theirs, ratio, DHGESV_TARGETS[size])


def error_row(ours: Result, peer: Result) -> Row:
    own, theirs = ours["metrics"]["residual"], peer["metrics"]["residual"]
    claim = f"gaussian, backward error over cuSOLVER's at its worst ({name(ours)})"
    return Row(claim, f"{own:.2g}", f"{theirs:.2g}", own / theirs, 3, at_most=True)


def memory_row(ours: Result) -> Row:
    taken = ours["metrics"]["device_bytes"] / MIB
    params = ours["params"]
    mixed = ours["variant"] == "mixed"
    allowed = allowed_bytes(params["size"], params["precision"], mixed=mixed) / MIB
    claim = f"gaussian {ours['variant']}, device memory over its allowance at worst ({name(ours)})"
    return Row(claim, f"{taken:.0f} MiB", f"{allowed:.0f} MiB", taken / allowed, 1, at_most=True)


def ragged_rows(results: list[Result]) -> Iterator[Row]:
    by_name = {name(result): result for result in results}
    for ragged in results:
        neighbour_size = ROUND_NEIGHBOURS.get(ragged["params"]["size"])
        if neighbour := by_name.get(f"{ragged['params']['precision']} {neighbour_size}"):
            claim = f"gaussian {name(ragged)}, rate over that at {neighbour_size}"
            ratio = teraflops(ragged) / teraflops(neighbour)
            yield Row(claim, rate(ragged), rate(neighbour), ratio, 0.9)


def measure(bench: Bench) -> Iterator[Row]:
    raced = solve(bench, "auto,cusolver", SPEED_TARGETS, "all")
    pairs = list(zip(raced[::2], raced[1::2], strict=True))
    for ours, peer in pairs:
        params = ours["params"]
        yield speed_row(ours, peer, SPEED_TARGETS[params["size"]][params["precision"]])
    in_fp64 = [pair for pair in pairs if pair[0]["params"]["precision"] == "fp64"]
    for ours, _ in in_fp64:
        if ours["params"]["size"] in DHGESV_TARGETS:
            yield dhgesv_row(bench, ours)

    plain = solve(bench, "cluster", [PLAIN_SIZE], "fp64")
    peers = {name(peer): peer for _, peer in pairs}
    yield from (speed_row(ours, peers[name(ours)], PLAIN_TARGET) for ours in plain)

    largest = solve(bench, "auto", [LARGEST_SIZE], "fp64")
    for ours in largest:
        claim = f"gaussian {name(ours)}, effective TFLOP/s"
        yield Row(claim, milliseconds(ours), "", teraflops(ours), LARGEST_TERAFLOPS)

    ragged = solve(bench, "auto", [*ROUND_NEIGHBOURS, *ROUND_NEIGHBOURS.values()], "all")
    yield from ragged_rows(ragged)

    yield max((error_row(*pair) for pair in pairs), key=lambda row: row.figure)
    for results in (raced[::2] + largest + ragged, plain):
        yield from sorted(map(memory_row, results), key=lambda row: row.figure)[-1:]

    ours, peer = solve(bench, "blocked,cusolver", [4096], "fp32")
    claim = f"gaussian blocked {name(ours)}, time over cuSOLVER's"
    slowness = seconds(ours) / seconds(peer)
    yield Row(claim, milliseconds(ours), milliseconds(peer), slowness, 3, at_most=True)
