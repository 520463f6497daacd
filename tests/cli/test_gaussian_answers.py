"""gaussian on hard systems: as accurate as LAPACK's expert driver, and honest about its error."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from harness import ROOT
from scipy.linalg import lapack
from systems import random_system, solve, with_singular_values, write_table

N = 12
all_variants = pytest.mark.parametrize(
    "variant",
    [
        "blocked",
        "fan",
        "mixed",
        *(pytest.param(name, marks=pytest.mark.gpu_only) for name in ("auto", "cusolver")),
    ],
)


def exact_solution(a, b):
    rows = [[Fraction(value) for value in row] for row in np.column_stack([a, b])]
    for j in range(len(rows)):
        pivot = next(i for i in range(j, len(rows)) if rows[i][j])
        rows[j], rows[pivot] = rows[pivot], rows[j]
        top = [value / rows[j][j] for value in rows[j]]
        rows = [[v - row[j] * t for v, t in zip(row, top, strict=True)] for row in rows]
        rows[j] = top
    return np.array([float(row[-1]) for row in rows])


def hard_matrices(digits):
    """`digits` is how many the precision has."""
    a = random_system(N)[0]
    scales = 10 ** np.random.default_rng(3).uniform(-digits, digits, size=(2, N))
    return {
        "rows": a * scales[0, :, None],
        "columns": a * scales[1],
        "rows and columns": a * scales[0, :, None] * scales[1],
        "graded spectrum": with_singular_values(np.logspace(0, 3 - digits, N)),
        "one small value": with_singular_values([1] * (N - 1) + [10.0 ** (3 - digits)]),
        "hilbert": scipy.linalg.hilbert(digits * 2 // 3),
        "triangular": np.eye(N) - 10 * np.triu(np.ones((N, N)), 1),
    }


@pytest.mark.parametrize(("precision", "digits"), [("fp64", 16), ("fp32", 7)])
@pytest.mark.parametrize("kind", hard_matrices(16))
def test_the_error_is_within_ten_times_gesvxs_and_within_the_bound(
    gpubench, tmp_path, kind, precision, digits
):
    real, gesvx = (np.float64, lapack.dgesvx) if digits == 16 else (np.float32, lapack.sgesvx)
    a = hard_matrices(digits)[kind].astype(real)
    b = (a @ (random_system(len(a))[1] / np.abs(a).max(axis=0))).astype(real)
    path = write_table(tmp_path, a, b)
    result, x = solve(gpubench, tmp_path, "-f", path, "--precision", precision)
    exact = exact_solution(a.astype(float), b.astype(float))
    error, peers = (np.abs(v.ravel() - exact).max() for v in (x, gesvx(a, b[:, None])[7]))
    metrics, unit = result["metrics"], np.finfo(real).eps
    assert error <= max(10 * peers, unit * np.abs(exact).max())
    assert error <= metrics["forward_error_bound"] * np.abs(x).max()
    assert metrics["backward_error"] <= unit
    assert (np.abs(a @ x - b) <= 4 * unit * (np.abs(a) @ np.abs(x) + np.abs(b))).all()
    assert bool(result["warnings"]) == (metrics["forward_error_bound"] >= 0.1)


def test_rows_in_unlike_units_get_the_right_answer_and_a_tight_bound(gpubench, tmp_path):
    result, x = solve(gpubench, tmp_path, "-f", "-", stdin="2 2e20 2e20\n1 1 2\n")
    assert list(x) == [1, 1]
    assert result["metrics"]["forward_error_bound"] < 1e-14
    assert result["metrics"]["rcond"] < 1e-19 < 0.1 < result["metrics"]["equilibrated_rcond"]
    assert result["warnings"] == []


def test_an_answer_that_fp64_can_hold_is_exact(gpubench, tmp_path):
    assert list(solve(gpubench, tmp_path, "-f", ROOT / "data/small.txt")[1]) == [1, -2, 0.5, 3]


@pytest.mark.parametrize("scale", [1e-305, 1e305])
def test_values_near_the_ends_of_the_range_are_solved(gpubench, tmp_path, scale):
    a, b = random_system(4)
    result, x = solve(gpubench, tmp_path, "-f", write_table(tmp_path, a * scale, b * scale))
    assert x == pytest.approx(np.linalg.solve(a, b), rel=1e-13)
    assert result["warnings"] == []


def test_zeros_in_a_sparse_systems_answer_raise_no_doubt(gpubench, tmp_path):
    a = np.diag(np.full(20, 0.3)) + np.diag(np.full(19, 0.7), 1) + np.diag(np.full(19, -0.9), -1)
    result, x = solve(gpubench, tmp_path, "-f", write_table(tmp_path, a, 3 * a[:, 4]))
    assert x == pytest.approx(3 * np.eye(20)[4], abs=1e-15)
    assert result["warnings"] == []


def singular_systems():
    a, b = random_system(N)
    pascal = scipy.linalg.pascal(N).astype(float)
    pascal[-1] = pascal[-2] + 3 * pascal[2]
    tiny_pivot = np.array([[1e-9, 3, 1], [1, 7, 5], [1 + 1e-9, 10, 6]])
    return {
        "a sum of rows": ([[5, 7, 9], [6, 9, 2], [11, 16, 11]], [1, 1, 0]),
        "many solutions": ([[5, 7, 9], [6, 9, 2], [11, 16, 11]], [21, 17, 38]),
        "only as written": (np.arange(1, 10).reshape(3, 3) / 10, [1, 2, 4]),
        "as written, with a b of zero": (np.arange(1, 10).reshape(3, 3) / 10, [0, 0, 0]),
        "a rounded product": (a[:, 1:] @ np.sqrt(np.abs(a[1:])), b),
        "ill-conditioned too": (pascal, b),
        "growth without pivoting": (tiny_pivot, tiny_pivot.sum(axis=1)),
    }


@all_variants
@pytest.mark.parametrize("kind", singular_systems())
def test_a_singular_system_never_passes(gpubench, tmp_path, kind, variant):
    path = write_table(tmp_path, *singular_systems()[kind])
    for precision in ("fp64", "fp32"):
        arguments = ("-f", path, "--variant", variant, "--precision", precision)
        assert "is singular" in gpubench("gaussian", *arguments, expect=2).err


def test_a_matrix_that_only_fp32_cannot_tell_from_a_singular_one_says_so(gpubench):
    table = {"stdin": "1 1 2\n1 1.0000000001 2\n"}
    refusal = gpubench("gaussian", "-f", "-", "--precision", "fp32", expect=2, **table).err
    assert "precision of fp32" in refusal and "--precision fp64" in refusal
    assert gpubench.json("gaussian", "-f", "-", **table).result["warnings"] == []


@pytest.mark.parametrize(
    ("a", "precision"),
    [
        (scipy.linalg.hilbert(12), "fp64"),
        (scipy.linalg.hilbert(14), "fp64"),
        (with_singular_values(np.logspace(0, -17, 40)), "fp64"),
        (scipy.linalg.hilbert(9), "fp32"),
    ],
)
def test_an_x_that_refinement_cannot_confirm_is_refused_and_not_written(
    gpubench, tmp_path, a, precision
):
    path = write_table(tmp_path, a, a @ random_system(len(a))[1])
    arguments = ("-f", path, "--precision", precision, "--solution", tmp_path / "x.txt")
    outcome = gpubench("gaussian", *arguments, expect=2)
    assert "is singular" in outcome.err and f"precision of {precision}" in outcome.err
    assert outcome.out == ""
    assert not (tmp_path / "x.txt").exists()


def test_an_unknown_that_the_rounding_of_b_drowns_is_refused(gpubench, tmp_path):
    a = hard_matrices(16)["columns"]
    path = write_table(tmp_path, a, a @ random_system(N)[1])
    assert "cannot confirm x" in gpubench("gaussian", "-f", path, expect=2).err


def test_a_loose_bound_is_said_under_quiet_and_never_held_against_the_gpu(gpubench, tmp_path):
    a = with_singular_values([1] * 36 + [1e-14])
    path = write_table(tmp_path, a, a @ random_system(37)[1])
    outcome = gpubench.json("gaussian", "-f", path, "--quiet", "--strict")
    assert "ill-conditioned" in outcome.err
    assert [finding["code"] for finding in outcome.result["findings"]] == ["solution-inaccurate"]


def test_an_ill_conditioned_system_that_refinement_confirms_passes(gpubench, tmp_path):
    steep = np.eye(24) - 10 * np.triu(np.ones((24, 24)), 1)
    for a, most_rcond in ((scipy.linalg.hilbert(10), 1e-13), (steep, 1e-20)):
        b = random_system(len(a))[1]
        result, x = solve(gpubench, tmp_path, "-f", write_table(tmp_path, a, b), "--strict")
        assert x == pytest.approx(exact_solution(a, b), rel=1e-12)
        assert result["metrics"]["equilibrated_rcond"] < most_rcond


@pytest.mark.parametrize("name", ["x.txt", "x.csv", "x.npy", "x.mtx"])
def test_several_right_hand_sides_are_solved_and_written(gpubench, tmp_path, name):
    a = random_system(40)[0]
    b = np.random.default_rng(4).normal(size=(40, 3)) * [1, 1e200, 0]
    np.save(tmp_path / "b.npy", b)
    arguments = ("-f", write_table(tmp_path, a), "--rhs", tmp_path / "b.npy")
    result = gpubench.json("gaussian", *arguments, "--solution", tmp_path / name).result
    read = {
        "x.txt": np.loadtxt,
        "x.csv": lambda path: np.loadtxt(path, delimiter=","),
        "x.npy": np.load,
        "x.mtx": scipy.io.mmread,
    }[name]
    assert read(tmp_path / name) == pytest.approx(np.linalg.solve(a, b), rel=1e-11)
    assert result["params"]["rhs_count"] == 3


@pytest.mark.sim_only
def test_more_right_hand_sides_take_no_more_factorisations(gpubench, tmp_path):
    a, b = random_system(8)
    np.save(tmp_path / "b.npy", np.column_stack([b] * 5))
    one, five = (
        gpubench("gaussian", "-f", write_table(tmp_path, a, *column), *rhs, sim="trace").err
        for column, rhs in (([b], ()), ([], ("--rhs", tmp_path / "b.npy")))
    )
    assert one.count("cudaStreamWaitEvent") == five.count("cudaStreamWaitEvent") > 0


@pytest.mark.gpu_only
@pytest.mark.parametrize("variant", ["auto", "mixed", "cusolver"])
def test_more_right_hand_sides_than_are_refined_at_once(gpubench, tmp_path, variant):
    a = random_system(301)[0]
    b = np.random.default_rng(4).normal(size=(301, 600)) * np.logspace(-100, 100, 600)
    np.save(tmp_path / "b.npy", b)
    arguments = ("-f", write_table(tmp_path, a), "--rhs", tmp_path / "b.npy", "--variant", variant)
    result, x = solve(gpubench, tmp_path, *arguments)
    errors = np.abs(x - np.linalg.solve(a, b)).max(axis=0) / np.abs(x).max(axis=0)
    assert errors.max() < result["metrics"]["forward_error_bound"] < 1e-9


@pytest.mark.parametrize("form", [(), ("--quiet",), ("--format", "line")])
def test_the_verdict_line_says_when_the_file_gave_no_b(gpubench, form):
    without, given = (
        gpubench("gaussian", "-f", "-", *form, stdin=table).out.splitlines()[-1]
        for table in ("2 1\n1 3\n", "2 1 4\n1 3 7\n")
    )
    assert "PASS" in without and "no right-hand side, so b = A times ones" in without
    assert "right-hand side" not in given


@pytest.mark.sim_only
def test_a_fault_that_only_refinement_meets_fails_the_gpu(gpubench, tmp_path):
    """The factors of so small a system never reach that SM, but its eight right-hand sides do."""
    np.savetxt(tmp_path / "b.txt", [[1, 2, 3, 4, 5, 6, 7, last] for last in (1, 2, 3)])
    arguments = ("-f", write_table(tmp_path, np.array([[4, 1, 2], [1, 5, 1], [2, 1, 6]])))
    arguments += ("--rhs", tmp_path / "b.txt")
    result = gpubench.json("gaussian", *arguments, sim="sms=32,bad-sm=5", expect=1).result
    assert "disagree with the host's" in result["reason"]


def test_the_total_includes_the_reading_and_the_refinement(gpubench, tmp_path):
    metrics = solve(gpubench, tmp_path, "-f", "-", stdin="2 1 4\n1 3 7\n")[0]["metrics"]
    phases = [
        metrics[f"{name}_seconds"] for name in ("read", "load", "solve", "download", "refine")
    ]
    assert min(phases) > 0
    assert metrics["total_seconds"] == pytest.approx(sum(phases))


@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
def test_a_solution_on_standard_output_adds_to_a_log(gpubench, tmp_path, target):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stdout:
        arguments = ("gaussian", "-f", "-", "--solution", target)
        gpubench(*arguments, stdin="2 1 4\n1 3 7\n", stdout=stdout, cwd=tmp_path)
    assert log.read_text().startswith("earlier\n1\n2\n")
    assert target != "-" or log.read_text() == "earlier\n1\n2\n"
    assert list(tmp_path.iterdir()) == [log]


@pytest.mark.sim_only
def test_fit_lowers_the_size_to_the_time_and_the_memory(gpubench):
    def size(*arguments, **options):
        return gpubench.json("gaussian", *arguments, **options).result["params"]["size"]

    assert size("-s", 64, "--fit", "1m") == 64
    assert size("-s", 64, "--fit", "0.001ms") == 8
    assert size("-s", "64K", "--fit", "0.001ms", sim="memory-mib=4") == 96
