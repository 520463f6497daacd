"""gaussian against cuSOLVER's getrf and getrs, on the same random systems in the same process.

Both times are medians with the data resident. The backward error is that of each side's own answer.
"""

from collections.abc import Iterator
from typing import Any

from bench.harness import Bench, Row

SPEED_TARGETS = {1024: 1.2, 2048: 1.2, 4096: 1.5, 8192: 1.5, 16384: 1.0}
ELEMENT_BYTES = {"fp32": 4, "fp64": 8}
MIB = 2**20

Metrics = dict[str, float]


def race(bench: Bench, variant: str, *arguments: object) -> Iterator[tuple[Any, Metrics, Metrics]]:
    """For each size and precision: the parameters, our metrics and cuSOLVER's."""
    variants = ("--variant", f"{variant},cusolver")
    results = bench.results("gaussian", "--matrix", "random", *variants, *arguments)
    for ours, peer in zip(results[::2], results[1::2], strict=True):
        yield ours["params"], ours["metrics"], peer["metrics"]


def milliseconds(metrics: Metrics) -> str:
    return f"{metrics['solve_seconds'] * 1e3:.2f} ms"


def measure(bench: Bench) -> Iterator[Row]:
    errors, memories = [], []
    sizes = ",".join(map(str, SPEED_TARGETS))
    for params, ours, peer in race(bench, "auto", "--size", sizes, "--precision", "all"):
        size, name = params["size"], f"{params['precision']} {params['size']}"
        speed = peer["solve_seconds"] / ours["solve_seconds"]
        claim = f"gaussian {name}, speed over cuSOLVER's"
        yield Row(claim, milliseconds(ours), milliseconds(peer), speed, SPEED_TARGETS[size])

        residuals = ours["residual"], peer["residual"]
        claim = f"gaussian, backward error over cuSOLVER's at its worst ({name})"
        texts = f"{residuals[0]:.2g}", f"{residuals[1]:.2g}"
        errors.append(Row(claim, *texts, residuals[0] / residuals[1], 3, at_most=True))

        taken = ours["device_bytes"] / MIB
        allowed = 1.1 * size * size * ELEMENT_BYTES[params["precision"]] / MIB + 256
        claim = f"gaussian, device memory over 1.1 matrices and 256 MiB at its worst ({name})"
        texts = f"{taken:.0f} MiB", f"{allowed:.0f} MiB"
        memories.append(Row(claim, *texts, taken / allowed, 1, at_most=True))
    yield max(errors, key=lambda row: row.figure)
    yield max(memories, key=lambda row: row.figure)

    for _, ours, peer in race(bench, "blocked", "--size", 4096):
        claim = "gaussian blocked fp32 4096, time over cuSOLVER's"
        slowness = ours["solve_seconds"] / peer["solve_seconds"]
        yield Row(claim, milliseconds(ours), milliseconds(peer), slowness, 3, at_most=True)
