"""Each family's code, run on a real GPU under the limits of that family's cards."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import Gpubench

BINARIES = {Path(path).parent.name: Path(path) for path in os.environ["FAMILY_BINARIES"].split()}

# One card for each set of limits: the PTX that it runs, and the tensor formats that it must verify.
# No older GPU can run Blackwell's PTX, so Hopper's stands in for it.
AMPERE = "fp16 int8 bf16 tf32"
CARDS = {
    "p100": ("60", ""),
    "p40": ("60", ""),
    "v100": ("70", "fp16"),
    "t4": ("75", "fp16 int8"),
    "a100": ("80", AMPERE),
    "a10": ("80", AMPERE),
    "orin": ("80", AMPERE),
    "l4": ("89", f"{AMPERE} fp8"),
    "b200": ("90", f"{AMPERE} fp8"),
    "rtx5090": ("90", f"{AMPERE} fp8"),
}


@pytest.fixture(params=CARDS)
def reduced(request):
    card = request.param
    family, formats = CARDS[card]
    if family not in BINARIES:
        pytest.skip(f"this toolkit cannot build for sm_{family}")
    query = ["nvidia-smi", "--id=0", "--query-gpu=compute_cap", "--format=csv,noheader"]
    if int(subprocess.check_output(query, text=True).replace(".", "")) < int(family):
        pytest.skip(f"this GPU is older than sm_{family}")

    def run(command, *arguments, expect):
        gpubench = Gpubench(BINARIES[family], simulated=False)
        outcome = gpubench.json(
            command, "-d", 0, *arguments, env={"GPUBENCH_CARD": card}, expect=None
        )
        if "less shared memory than the card" in outcome.err:
            pytest.skip(f"this GPU has less shared memory than {card}")
        assert "misuse" not in outcome.err, outcome.err
        assert outcome.code == expect, outcome.report["verdicts"]
        assert outcome.report["devices"][0]["name"].endswith(f"reduced to {card}")
        return outcome.results, {"fp64", "fp32", *formats.split()}

    return run


def products(results, status):
    return [r for r in results if r["workload"] == "matmul-stress" and r["status"] == status]


def test_check_passes_with_every_format_that_the_card_has(reduced):
    results, formats = reduced("check", expect=0)
    assert {r["params"]["precision"] for r in products(results, "pass")} >= formats
    assert "wgmma" not in {r["variant"] for r in results}
    assert "pass" in {r["status"] for r in results if r["workload"] == "gaussian"}


def test_an_injected_fault_fails_it(reduced):
    results, _ = reduced("check", "--inject-fault", expect=1)
    failed = {r["workload"] for r in results if r["status"] == "fail"}
    assert failed >= {"memtest", "coretest", "matmul-stress", "gaussian", "scrub"}


def test_mixed_solves_on_every_card_with_tensor_cores(reduced, request):
    if "fp16" not in CARDS[request.node.callspec.params["reduced"]][1]:
        pytest.skip("it has none")
    systems = ("--matrix", "random", "-s", "1001,4100", "--precision", "all")
    results, _ = reduced("gaussian", *systems, "--variant", "mixed", expect=0)
    assert len(results) == 4
    for result in results:
        assert result["details"]["fell_back"] is False
        assert result["metrics"]["unrefined_residual"] < 3e-6
