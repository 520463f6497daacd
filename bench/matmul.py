"""matmul-stress at 8192, with its checks on, against cuBLASLt running unchecked.

Ours is operations over the whole time under load. The peer multiplies the same input sets into the
same output type, and only its products are timed. Each side runs for the same time, in turn.
"""

from collections.abc import Iterator

from bench.harness import Bench, Row

SIZE = 8192
DURATION = "5.5s"  # the last input set may end a little early, and each side must have 5 s
SEED = 1
CLAIMS = {
    "fp64": {"auto": 0.90},
    "fp32": {"auto": 0.90},
    "tf32": {"auto": 0.95},
    "fp16": {"auto": 0.95},
    "bf16": {"auto": 0.95, "mma": 0.55},
    "fp8": {"auto": 0.95},
    "int8": {"auto": 0.95},
}


def measure(bench: Bench) -> Iterator[Row]:
    for precision, targets in CLAIMS.items():
        peer = bench.program("bench/cublas_rate", precision, SIZE, DURATION, SEED)
        for variant, target in targets.items():
            what = ("--variant", variant, "--precision", precision, "--size", SIZE)
            (result,) = bench.results(
                "matmul-stress", *what, "--duration", DURATION, "--seed", SEED
            )
            metrics = result["metrics"]
            name = f"matmul-stress {result['variant']} {precision}"
            rates = metrics["flops_per_second"], peer["flops_per_second"]
            ours_text, peer_text = (f"{rate / 1e12:.1f} TFLOP/s" for rate in rates)
            yield Row(f"{name}, over cuBLASLt", ours_text, peer_text, rates[0] / rates[1], target)
            if (precision, variant) == ("bf16", "auto"):
                power, limit = metrics["power_watts"], metrics["power_limit_watts"]
                claim = f"{name}, mean power over the limit"
                yield Row(claim, f"{power:.0f} W", f"{limit:.0f} W", power / limit, 0.97)
