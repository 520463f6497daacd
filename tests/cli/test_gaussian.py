"""gaussian: answers judged by numpy and scipy, and the blame for those that cannot be had."""

import os
import re

import numpy as np
import pytest
import scipy.linalg
from harness import ROOT
from systems import backward_error, random_system, solve, write_table

ROUNDOFF = {"fp32": 2.0**-24, "fp64": 2.0**-53}
on_simulator = pytest.mark.sim_only
both_precisions = pytest.mark.parametrize("precision", ROUNDOFF)
pivoting_variants = pytest.mark.parametrize(
    "variant",
    ["blocked", *(pytest.param(name, marks=pytest.mark.gpu_only) for name in ("auto", "cusolver"))],
)


@pivoting_variants
@both_precisions
@pytest.mark.parametrize(
    "n", [1, 2, 31, 33, 160, 170, pytest.param(1000, marks=pytest.mark.gpu_only)]
)
def test_a_random_system_is_solved_as_numpy_solves_it(gpubench, tmp_path, variant, precision, n):
    a, b = random_system(n)
    text = f"{n}\n" + "".join(" ".join(map(repr, row)) + "\n" for row in [*a.tolist(), b.tolist()])
    arguments = ("-f", "-", "--variant", variant, "--precision", precision)
    result, x = solve(gpubench, tmp_path, *arguments, stdin=text)
    metrics, unit, condition = result["metrics"], ROUNDOFF[precision], np.linalg.cond(a, np.inf)
    assert result["warnings"] == []
    assert backward_error(a, x, b) < (8 + 2 * n**0.5) * unit
    assert metrics["residual"] == pytest.approx(backward_error(a, x, b), rel=0.1, abs=1e-15)
    assert np.abs(x - np.linalg.solve(a, b)).max() < 16 * condition * unit * np.abs(x).max()
    assert 0.9 < metrics["rcond"] * condition < 4


@both_precisions
@pytest.mark.parametrize("variant", ["auto", "fan"])
def test_rodinias_system_is_the_one_that_rodinia_defines(gpubench, tmp_path, variant, precision):
    n = 45
    a = 10 * np.exp(-0.01 * np.abs(np.subtract.outer(range(n), range(n))))
    arguments = ("-s", n, "-q", "--variant", variant, "--precision", precision)
    result, x = solve(gpubench, tmp_path, *arguments)
    exact = np.linalg.solve(a, np.ones(n))
    error = np.abs(x - exact).max() / exact.max()
    assert error < {"fp32": 2e-3, "fp64": 1e-10}[precision]
    assert result["metrics"]["forward_error"] == pytest.approx(error, rel=0.01, abs=1e-12)


@pytest.mark.gpu_only
@pytest.mark.parametrize("variant", ["auto", "blocked", "mixed"])
def test_generated_systems_of_every_panel_height_are_right(gpubench, variant):
    sizes = "1,2,31,33,129,1000,4097" + ("" if variant == "blocked" else ",8200,16400,20001")
    arguments = ("--matrix", "random", "-s", sizes, "--precision", "all", "--variant", variant)
    for result in gpubench.json("gaussian", *arguments).results:
        assert result["metrics"]["residual"] <= result["metrics"]["residual_limit"]
        assert result["params"]["precision"] == "fp32" or result["metrics"]["forward_error"] < 1e-8


@pytest.mark.gpu_only
def test_more_elements_than_32_bits_can_index(gpubench):
    outcome = gpubench.json("gaussian", "--matrix", "random", "-s", 46341, expect=None)
    if "too little GPU memory" in outcome.err:
        pytest.skip(outcome.err)
    assert outcome.result["status"] == "pass"
    assert outcome.result["metrics"]["residual"] < 2e-5


def test_the_defaults(gpubench):
    generated = gpubench.json("gaussian").result
    from_file = gpubench.json("gaussian", "-f", ROOT / "data/small.txt").result
    assert generated["variant"] in ("cluster", "blocked")
    assert (generated["params"]["precision"], from_file["params"]["precision"]) == ("fp32", "fp64")
    assert generated["metrics"]["total_seconds"] > generated["metrics"]["solve_seconds"]


def test_a_random_system_follows_its_seed(gpubench, tmp_path):
    first, again, other = (
        solve(gpubench, tmp_path, "--matrix", "random", "-s", 40, "--seed", seed)[1]
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_fan_gives_one_answer_for_any_block_sizes(gpubench):
    blocks = ("--fan1-block", 7, "--fan2-block", "1,4,32x8,3x5")
    results = gpubench.json("gaussian", "-s", 37, "--variant", "fan", *blocks).results
    assert [result["params"]["fan2-block"] for result in results] == ["1x1", "4x4", "32x8", "3x5"]
    assert len({result["metrics"]["residual"] for result in results}) == 1


def test_verbose_shows_the_factors_that_scipy_finds(gpubench, tmp_path):
    a, b = random_system(5)
    notes = gpubench.json("gaussian", "-f", write_table(tmp_path, a, b), "--verbose").result[
        "notes"
    ]
    order, multipliers, reduced, _ = (note.split(":")[1].replace("|", "") for note in notes)
    rows, lower, upper = scipy.linalg.lu(a, p_indices=True)
    assert [int(row) - 1 for row in order.split()] == list(np.argsort(rows))
    assert np.loadtxt(multipliers.splitlines()) == pytest.approx(lower - np.eye(5), rel=1e-4)
    reduced_b = np.linalg.solve(lower, b[np.argsort(rows)])
    expected = np.column_stack([upper, reduced_b])
    assert np.loadtxt(reduced.splitlines()) == pytest.approx(expected, rel=1e-4)


def test_a_small_unknown_keeps_its_digits(gpubench):
    assert "x[0] = 0.0005\n" in gpubench("gaussian", "-f", "-", stdin="2000 0 1\n0 1 1\n").out


@both_precisions
@pytest.mark.parametrize(("where", "index"), [("0", 0), ("17", 17), ("last", 39)])
def test_an_injected_fault_fails_and_writes_no_solution(
    gpubench, tmp_path, precision, where, index
):
    arguments = ("-s", 40, "--precision", precision, "--solution", tmp_path / "x.txt")
    result = gpubench.json("gaussian", *arguments, f"--inject-fault={where}", expect=1).result
    assert [fault["index"] for fault in result["faults"]] == [index]
    assert result["metrics"]["residual"] > result["metrics"]["residual_limit"]
    assert result["metrics"]["solve_seconds"] is None
    assert not (tmp_path / "x.txt").exists()


@on_simulator
@pytest.mark.parametrize(
    ("sim", "options"),
    [
        ("xid=48", ""),
        ("gpus=2,bad-sm@1=0", "--device all"),
        ("new-ecc-corrected=1000", "--strict"),
        ("", "--require gaussian.solve_seconds<=1e-12"),
        ("", "--expect-gpus 2"),
    ],
)
def test_a_run_that_fails_for_any_cause_writes_no_solution(gpubench, tmp_path, sim, options):
    path = tmp_path / "x.txt"
    path.write_text("earlier")
    arguments = ("gaussian", "-s", 8, "-q", *options.split(), "--solution")
    gpubench(*arguments, path, sim=sim, expect=1)
    assert path.read_text() == "earlier"
    assert gpubench(*arguments, "-", sim=sim, expect=1).out == ""


def test_a_solution_that_nobody_reads_does_not_outlast_the_timeout(gpubench, tmp_path):
    os.mkfifo(tmp_path / "x")
    arguments = ("-s", 8, "--solution", tmp_path / "x", "--timeout", 3 if gpubench.simulated else 8)
    assert "blocked" in gpubench.json("gaussian", *arguments, expect=3).report["reason"]


@on_simulator
@pytest.mark.parametrize("variant", ["blocked", "fan"])
def test_a_gpu_that_repeats_its_wrong_answer_fails_and_the_file_is_not_blamed(gpubench, variant):
    for system in (("-s", 40), ("-f", ROOT / "data/small.txt")):
        arguments = ("gaussian", *system, "--variant", variant)
        assert "residual" in gpubench.json(*arguments, sim="bad-sm=0", expect=1).result["reason"]


@pivoting_variants
@pytest.mark.parametrize("kind", ["zero", "dependent"])
def test_a_singular_matrix_is_bad_input_and_its_column_is_named(gpubench, tmp_path, variant, kind):
    a, b = random_system(40)
    a[:, 35] = 0 if kind == "zero" else a[:, 2] - 3 * a[:, 7]
    outcome = gpubench(
        "gaussian", "-f", write_table(tmp_path, a, b), "--variant", variant, expect=2
    )
    assert re.search("singular: column 36 ", outcome.err)
    assert outcome.out == ""


@pytest.mark.parametrize("pivot", ["0", "1e-20"])
def test_fan_says_when_a_matrix_needs_pivoting(gpubench, pivot):
    system = {"stdin": f"{pivot} 1 1\n1 1 2\n"}
    refusal = gpubench("gaussian", "-f", "-", "--variant", "fan", expect=2, **system).err
    assert "needs pivoting" in refusal and "column 1" in refusal
    results = gpubench.json("gaussian", "-f", "-", "--variant", "all", **system).results
    statuses = {result["variant"]: result["status"] for result in results}
    assert (statuses["blocked"], statuses["fan"]) == ("pass", "skip")


def test_fan_calls_a_singular_matrix_singular(gpubench):
    arguments = ("gaussian", "-f", "-", "--variant", "fan")
    assert "singular" in gpubench(*arguments, stdin="1 2 3\n2 4 5\n", expect=2).err


@pytest.mark.parametrize(
    "table", ["1e60 0 1\n0 1 1\n", "1e-60 0 1e-60\n0 1 1\n", "1e-30 0 1e30\n0 1 1\n"]
)
def test_values_beyond_fp32_are_bad_input_with_advice(gpubench, table):
    refusal = gpubench("gaussian", "-f", "-", "--precision", "fp32", stdin=table, expect=2).err
    assert "range of fp32" in refusal and "--precision fp64" in refusal
    gpubench("gaussian", "-f", "-", stdin=table)


def test_growth_under_partial_pivoting_is_the_matrixs_fault(gpubench, tmp_path):
    n = 70
    wilkinson = np.eye(n) - np.tril(np.ones((n, n)), -1) * 0.999
    wilkinson[:, -1] = 1
    path = write_table(tmp_path, wilkinson, random_system(n)[1])
    assert "unstable" in gpubench("gaussian", "-f", path, expect=2).err


def test_a_stored_solution_is_checked_and_a_wrong_one_is_the_files_fault(gpubench):
    system = "2\n2 1\n1 3\n4 7\n"
    right = gpubench.json("gaussian", "-f", "-", stdin=system + "1 2\n").result["metrics"]
    assert right["forward_error"] <= right["forward_error_limit"] < 1e-12
    for wrong in ("5 2\n", "1.1 2\n"):
        refusal = gpubench("gaussian", "-f", "-", stdin=system + wrong, expect=2).err
        assert "stored solution does not solve" in refusal


def test_the_solution_never_overwrites_the_input(gpubench, tmp_path):
    path = write_table(tmp_path, np.eye(2))
    before = path.read_bytes()
    assert "overwrite" in gpubench("gaussian", "-f", path, "--solution", path, expect=2).err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-s 131073", "131072"),
        ("-f - -s 3", "--size"),
        ("--rhs b.txt", "--file"),
        ("-s 3,4 --solution x.txt", "one answer"),
        ("--variant fan --fan2-block 33", "1024"),
        ("-s 4 --inject-fault=4", "--inject-fault"),
        ("--precision tf32", "tf32"),
    ],
)
def test_options_that_do_not_go_together(gpubench, tmp_path, arguments, cause):
    assert cause in gpubench("gaussian", *arguments.split(), cwd=tmp_path, expect=2).err


@on_simulator
def test_what_the_machine_lacks_is_named(gpubench):
    assert "9.0" in gpubench("gaussian", "--variant", "cluster", expect=3).err
    assert "libcusolver" in gpubench("gaussian", "--variant", "cusolver", expect=3).err
    assert "too little GPU memory" in gpubench("gaussian", "-s", 8192, expect=3).err
