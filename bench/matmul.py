"""matmul-stress, with its checks on, against cuBLASLt running unchecked.

Ours is operations over the whole time under load. The peer multiplies the same input sets into the
same output type, and only its products are timed, replayed from a CUDA graph. Each side runs
for the same time, in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.harness import Bench, Row

SEED = 1
SQUARE = "8192"
SQUARE_TARGETS = {
    "fp64": {"auto": 1.0},
    "fp32": {"auto": 1.0},
    "tf32": {"auto": 0.95},
    "fp16": {"auto": 0.95},
    "bf16": {"auto": 0.95, "mma": 0.55},
    "fp8": {"auto": 0.95},
    "int8": {"auto": 0.95},
}
# M x N x K in bf16, from a transformer that is 4096 wide.
MODEL_TARGETS = {
    "4096x12288x4096": 0.9,  # queries, keys and values
    "4096x11008x4096": 0.9,  # the feed-forward layer, going up
    "4096x4096x11008": 0.9,  # and coming down
    "2048x50257x4096": 0.9,  # a vocabulary, which is no multiple of a tile
    "1024x1024x65536": 0.9,  # a weight's gradient, summed over a long batch
}
# Decoding multiplies a few rows by a layer's weights.
THIN_TARGETS = {
    **{f"{rows}x4096x4096": 0.8 for rows in (1, 16, 64, 256)},
    **{f"{rows}x28672x8192": 0.95 for rows in (16, 128)},
}

Metrics = dict[str, Any]


@dataclass
class Race:
    bench: Bench
    precision: str
    size: str
    duration: str

    def peer(self) -> Metrics:
        arguments = self.precision, self.size, self.duration, SEED
        return dict(self.bench.program("bench/cublas_rate", *arguments))

    def ours(self, variant: str) -> tuple[str, Metrics]:
        what = ("--variant", variant, "--precision", self.precision, "--size", self.size)
        (result,) = self.bench.results(
            "matmul-stress", *what, "--duration", self.duration, "--seed", SEED
        )
        return f"matmul-stress {result['variant']} {self.precision} {self.size}", result["metrics"]


def rate_row(name: str, ours: Metrics, peer: Metrics, target: float) -> Row:
    rates = ours["flops_per_second"], peer["flops_per_second"]
    ours_text, peer_text = (f"{rate / 1e12:.1f} TFLOP/s" for rate in rates)
    return Row(f"{name}, over cuBLASLt", ours_text, peer_text, rates[0] / rates[1], target)


def power_row(name: str, ours: Metrics) -> Row:
    power, limit = ours["power_watts"], ours["power_limit_watts"]
    claim = f"{name}, mean power over the limit"
    return Row(claim, f"{power:.0f} W", f"{limit:.0f} W", power / limit, 0.97)


def measure(bench: Bench) -> Iterator[Row]:
    for precision, targets in SQUARE_TARGETS.items():
        race = Race(bench, precision, SQUARE, "4.5s")  # three sets of each kind of input
        peer = race.peer()
        for variant, target in targets.items():
            name, ours = race.ours(variant)
            yield rate_row(name, ours, peer, target)
            if (precision, variant) == ("bf16", "auto"):
                yield power_row(name, ours)

    for shape, target in (MODEL_TARGETS | THIN_TARGETS).items():
        race = Race(bench, "bf16", shape, "1.5s")
        yield rate_row(*race.ours("auto"), race.peer(), target)

    # The variant that users see must show cuBLAS about as fast as it is on its own.
    race = Race(bench, "bf16", "2048", "1.5s")
    yield rate_row(*race.ours("cublas"), race.peer(), 0.9)
