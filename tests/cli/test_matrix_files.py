"""Matrix files as other programs write them. The readers' details are in tests/unit."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse
from harness import ROOT
from systems import backward_error, random_system, solve

PUBLIC = Path(os.environ.get("GPUBENCH_MATRICES", ROOT.parent / "shared/matrices"))
A, B = random_system(6)
AB = np.column_stack([A, B])
WRITERS = {
    "savetxt": lambda path: np.savetxt(path, AB),
    "savetxt with a header": lambda path: np.savetxt(path, AB, delimiter=",", header="A and b"),
    "pandas": lambda path: pd.DataFrame(AB, columns=list("uvwxyzb")).to_csv(path, index=False),
    "a European spreadsheet": lambda path: pd.DataFrame(AB).to_csv(
        path,
        sep=";",
        decimal=",",
        index=False,
        header=False,
        encoding="utf-8-sig",
        lineterminator="\r\n",
    ),
    "quoted cells": lambda path: pd.DataFrame(AB).to_csv(
        path, index=False, header=False, quoting=csv.QUOTE_ALL
    ),
}


def public_files():
    if not (PUBLIC / "SOURCES.tsv").exists():
        return []
    with (PUBLIC / "SOURCES.tsv").open(encoding="utf-8") as index:
        return [(row["file"], row["expected"]) for row in csv.DictReader(index, delimiter="\t")]


def read_market(path):
    return scipy.sparse.coo_array(scipy.io.mmread(path)).toarray().astype(float)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_saved_table_gives_numpys_answer_in_any_locale(gpubench, tmp_path, writer):
    WRITERS[writer](tmp_path / "table")
    _, x = solve(gpubench, tmp_path, "-f", tmp_path / "table", env={"LC_ALL": "de_DE.UTF-8"})
    assert x == pytest.approx(np.linalg.solve(A, B), rel=1e-12)


@pytest.mark.parametrize("layout", [np.array, scipy.sparse.coo_array], ids=["array", "coordinate"])
@pytest.mark.parametrize("field", ["real", "integer"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market_is_read_as_scipy_reads_it(gpubench, tmp_path, layout, field, symmetry):
    a = {"general": A, "symmetric": A + A.T, "skew-symmetric": A - A.T}[symmetry]
    a = np.trunc(9 * a).astype(int) if field == "integer" else a
    matrix, rhs, answer = (tmp_path / name for name in ("a.mtx", "b.mtx", "x.mtx"))
    scipy.io.mmwrite(matrix, layout(a), symmetry=symmetry)
    scipy.io.mmwrite(rhs, B[:, None])
    gpubench("gaussian", "-f", matrix, "--rhs", rhs, "--solution", answer)
    expected = np.linalg.solve(read_market(matrix), B)
    assert read_market(answer).ravel() == pytest.approx(expected, rel=1e-11)


def test_without_b_it_says_what_it_took(gpubench, tmp_path):
    pattern = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"
    result, x = solve(gpubench, tmp_path, "-f", "-", stdin=pattern)
    assert "b = A times ones" in result["notes"][0]
    assert list(x) == [1, 1]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"1 2 3\n4 5x 6\n", 2, "5x"),
        (b"1 2 3\n4 nan 6\n", 2, "nan"),
        (b"%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1.0\n", 3, "3"),
        (b"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 1\n", 1, "complex"),
        (b"%%MatrixMarket matrix array real general\n999999 999999\n", 2, "131072"),
        ("1 2 3\n4 5 6\n".encode("utf-16"), 1, "UTF-16"),
    ],
)
def test_a_bad_file_is_refused_before_a_gpu_is_touched(gpubench, tmp_path, content, line, cause):
    path = tmp_path / "bad"
    path.write_bytes(content)
    outcome = gpubench.json("gaussian", "-f", path, sim="trace", expect=2)
    (message,) = outcome.err.splitlines()
    assert cause in message.split(f"{path}:{line}: ")[1]
    assert outcome.out == ""


@pytest.mark.parametrize("name", ["small.txt", "needs-pivoting.txt", "springs.mtx", "table.csv"])
def test_the_samples_are_solved(gpubench, name):
    result = gpubench.json("gaussian", "-f", ROOT / "data" / name).result
    assert result["metrics"]["residual"] < 1e-15


@pytest.mark.parametrize(("name", "expected"), public_files())
def test_public_matrices_do_what_their_index_says(gpubench, tmp_path, name, expected):
    path = PUBLIC / name
    if expected.startswith("exit 2"):
        assert expected.split()[-1] in gpubench("gaussian", "-f", path, expect=2).err
        return
    if path.suffix == ".mtx":
        a = read_market(path)
        b = a.sum(axis=1)
    else:
        n, *numbers = map(float, path.read_text().split())
        *a, b, _ = np.reshape(numbers, (-1, int(n)))
        a = np.array(a)
    if gpubench.simulated and len(a) > 300:
        pytest.skip("too large for the simulator")
    _, x = solve(gpubench, tmp_path, "-f", path)
    assert backward_error(a, x, b) < 1e-14
    assert x == pytest.approx(scipy.linalg.solve(a, b), rel=1e-7, abs=1e-9)
