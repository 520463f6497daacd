"""gaussian --variant mixed: as right as LAPACK, and no cover for a bad GPU."""

import numpy as np
import pytest
import scipy.linalg
from harness import ROOT
from scipy.linalg import lapack
from systems import random_system, solve, with_singular_values, write_table

MIXED = ("--variant", "mixed")
RANDOM = ("gaussian", "--matrix", "random", *MIXED)
SMALLEST_WITH_A_PRODUCT = 257  # two panels and a row, so the tensor cores have work
both_precisions = pytest.mark.parametrize("precision", ["fp32", "fp64"])


def on_gpu(*values):
    return [pytest.param(value, marks=pytest.mark.gpu_only) for value in values]


def assert_agrees_with_lapack(gpubench, folder, a, b):
    np.save(folder / "a.npy", np.column_stack([a, b]))
    result, x = solve(gpubench, folder, "-f", folder / "a.npy", *MIXED)
    theirs, _, their_bound = lapack.dgesvx(a, b[:, None])[7:10]
    bound = result["metrics"]["forward_error_bound"]
    assert np.abs(x - theirs.ravel()).max() <= bound * np.abs(x).max()
    assert bound <= 10 * their_bound[0]
    assert result["metrics"]["backward_error"] <= np.finfo(float).eps
    assert bool(result["warnings"]) == (bound >= 0.1)
    assert result["variant"] == "mixed"
    assert result["details"]["fell_back"] == any("fell back" in note for note in result["notes"])
    return result


@pytest.mark.parametrize("n", [37, *on_gpu(515, 1501)])
@pytest.mark.parametrize("digits", [2, 5, *on_gpu(4, 6, 7, 10, 12), 8, 14])
def test_any_condition_agrees_with_lapack_by_mixed_or_by_its_fallback(
    gpubench, tmp_path, n, digits
):
    spectra = [np.logspace(0, -digits, n), [1] * (n - 1) + [10.0**-digits]]
    for a in map(with_singular_values, spectra):
        result = assert_agrees_with_lapack(gpubench, tmp_path, a, a @ random_system(n)[1])
        if digits <= 4 or digits >= 10:
            assert result["details"]["fell_back"] == (digits >= 10)


@pytest.mark.parametrize("n", [45, *on_gpu(1001, 2050)])
def test_badly_scaled_rows_and_columns_need_no_fallback(gpubench, tmp_path, n):
    generator = np.random.default_rng(5)
    rows, columns = 10 ** generator.uniform(-100, 100, n), 10 ** generator.uniform(-3, 3, n)
    a = generator.normal(size=(n, n)) * rows[:, None] * columns
    result = assert_agrees_with_lapack(gpubench, tmp_path, a, a @ generator.normal(size=n))
    assert not result["details"]["fell_back"]


@pytest.mark.parametrize("scale", [2.0**27, *on_gpu(2.0**-27)])
def test_entries_beyond_fp16_are_scaled_into_it(gpubench, tmp_path, scale):
    """Equilibration leaves such a matrix as it is."""
    a, b = random_system(SMALLEST_WITH_A_PRODUCT)
    result = assert_agrees_with_lapack(gpubench, tmp_path, a * scale, b)
    assert not result["details"]["fell_back"]
    assert result["metrics"]["unrefined_residual"] < 1e-6


@both_precisions
@pytest.mark.parametrize("matrix", ["random", "rodinia"])
def test_a_generated_system_meets_the_plain_solvers_limits(gpubench, matrix, precision):
    sizes = "1,33" if gpubench.simulated else "1,33,257,1000,4097,12000"
    arguments = ("--matrix", matrix, "-s", sizes, "--precision", precision, *MIXED)
    for result in gpubench.json("gaussian", *arguments).results:
        metrics, n = result["metrics"], result["params"]["size"]
        unit = {"fp32": 2.0**-24, "fp64": 2.0**-53}[precision]
        assert metrics["residual"] < 32 * unit
        assert metrics["residual_limit"] == pytest.approx((16 + 4 * n**0.5) * unit)
        assert metrics["unrefined_residual_limit"] == pytest.approx((16 + 4 * n**0.5) * 2.0**-24)
        assert n == 1 or 1 <= metrics["refinement_steps"] <= 8
        assert result["details"]["fell_back"] is False


def test_a_generated_fp64_system_is_not_exact_in_fp32(gpubench, tmp_path):
    x = solve(gpubench, tmp_path, *RANDOM[1:], "-s", 40, "--precision", "fp64")[1]
    assert np.median(np.abs(x - x.astype(np.float32))) > 1e-9


@both_precisions
@pytest.mark.parametrize("system", [("-s", 40), ("-f", ROOT / "data/small.txt")])
def test_a_fault_in_the_factors_fails_the_run(gpubench, tmp_path, system, precision):
    arguments = (*system, *MIXED, "--precision", precision, "--solution", tmp_path / "x.txt")
    result = gpubench.json("gaussian", *arguments, "--inject-fault=1", expect=1).result
    assert result["metrics"]["mismatches"] > 0
    assert not result["details"]["fell_back"]
    assert not (tmp_path / "x.txt").exists()


def test_refinement_mends_that_fault_but_the_first_residual_shows_it(gpubench):
    arguments = ("-s", 40, "--precision", "fp64", "--inject-fault")
    metrics = gpubench.json(*RANDOM, *arguments, expect=1).result["metrics"]
    assert metrics["residual"] < metrics["residual_limit"]
    assert metrics["unrefined_residual"] > 100 * metrics["unrefined_residual_limit"]


@pytest.mark.sim_only
def test_a_gpu_that_repeats_its_fault_fails_and_does_not_fall_back(gpubench):
    for system, cause in ((("-s", 40), "before refinement"), (("-f", "-"), "generated system")):
        options = {"sim": "bad-sm=0", "stdin": "2 1 4\n1 3 7\n", "expect": 1}
        result = gpubench.json("gaussian", *system, *MIXED, **options).result
        assert cause in result["reason"]
        assert not result["details"]["fell_back"]


def test_the_fallback_gives_the_plain_solvers_answer_and_bound(gpubench, tmp_path):
    path = write_table(tmp_path, scipy.linalg.hilbert(9), random_system(9)[1])
    (mixed, x), (plain, expected) = (solve(gpubench, tmp_path, "-f", path, *v) for v in (MIXED, ()))
    assert mixed["details"]["fell_back"]
    assert np.array_equal(x, expected)
    assert mixed["metrics"]["forward_error_bound"] == plain["metrics"]["forward_error_bound"]


@pytest.mark.sim_only
def test_a_card_without_tensor_cores_is_told_so(gpubench):
    assert "tensor cores" in gpubench(*RANDOM, sim="card=p100", expect=3).err


@pytest.mark.whole_gpu
def test_auto_takes_mixed_for_a_large_system_only(gpubench):
    arguments = ("--matrix", "random", "-s", "256,16384", "--precision", "fp64")
    small, large = gpubench.json("gaussian", *arguments).results
    assert small["variant"] != "mixed" == large["variant"]
