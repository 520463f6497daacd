"""The tests that look for faults draw new data for each run; the solver and the labs do not."""

import shlex

import pytest

pytestmark = pytest.mark.sim_only
TWO_GPUS = "gpus=2,memory-mib=10"


def seeds(outcome):
    return [result["params"]["seed"] for result in outcome.results if "seed" in result["params"]]


@pytest.mark.parametrize(
    "command", ["check", "coretest --instruction xor.b32", "memtest -s 4K --variant own-address"]
)
def test_each_run_draws_one_seed_for_all_its_gpus(gpubench, command):
    first, second = (set(seeds(gpubench.json(*command.split(), sim=TWO_GPUS))) for _ in range(2))
    assert len(first) == len(second) == 1 and first != second


@pytest.mark.parametrize(
    "command", ["gaussian -s 8", "vecsub -s 20", "memtest -s 4K --variant own-address --seed 1"]
)
def test_a_typed_seed_stands_and_the_labs_keep_theirs(gpubench, command):
    assert set(seeds(gpubench.json(*command.split()))) == {1}


def test_the_rounds_of_neighbouring_seeds_share_no_data(gpubench):
    burn = ("check", "--level", "burn", "--duration", "100ms", "--seed")
    seven, eight = (
        set(seeds(gpubench.json(*burn, seed, sim="memory-mib=10", expect=None))) for seed in (7, 8)
    )
    assert 7 in seven and len(seven) == len(eight) == 2 and not seven & eight


@pytest.mark.parametrize(
    ("level", "fault", "step"),
    [
        ("quick", "stuck-high=8192", "memtest"),
        ("quick", "remap-failed", "health"),
        ("burn --duration 100ms", "wrong-instruction=fma.rn.f32,wrong-sm=1", "coretest"),
    ],
)
def test_reproduce_repeats_the_step_that_failed_with_its_seed(gpubench, level, fault, step):
    sim = f"memory-mib=10,{fault}"
    first = gpubench.json("check", "--strict", "--level", *level.split(), sim=sim, expect=1)
    (verdict,) = first.report["verdicts"]
    _, *arguments = shlex.split(verdict["reproduce"])
    again = gpubench.json(*arguments, sim=sim, expect=1)
    assert (
        arguments[0] == step and "--strict" in arguments and set(seeds(again)) <= set(seeds(first))
    )
    assert again.report["verdicts"][0]["findings"][0]["code"] == verdict["findings"][0]["code"]
