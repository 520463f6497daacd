"""Systems as people save, paste and type them. Each holds A and b below, so x = (1, 2, 3)."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from systems import solve

INPUTS = Path(__file__).parent / "inputs"
A = np.array([[4.0, 1, 2], [1, 5, 1], [2, 1, 6]])
B = np.array([12.0, 14, 22])
X = [1, 2, 3]
AB = pd.DataFrame(np.column_stack([A, B]))
B_IN_MIDDLE = pd.read_csv(INPUTS / "b-in-middle.csv")
ROWS, COLUMN = "4 1 2\n1 5 1\n2 1 6\n", "12\n14\n22\n"
JOINED = pd.concat([pd.DataFrame(A), pd.Series(B)], axis=1)
MARKET = "%%MatrixMarket matrix "
MARKET_A = MARKET + "array real general\n3 3\n" + ROWS.replace(" ", "\n")
OCTAVE = "# Created by Octave 8.4.0, Mon Jan 05 10:00:00 2026 UTC <me@host>\n"


def octave(name, kind, rows, columns, values, more=""):
    return (
        f"# name: {name}\n# type: {kind}\n{more}# rows: {rows}\n# columns: {columns}\n{values}\n\n"
    )


def saved_again(table):
    return pd.read_csv(io.StringIO(table.to_csv()))


def save_ascii(*arrays):
    rows = (row for array in arrays for row in array)
    return "".join("".join(f"{value:16.7e}" for value in row) + "\n" for row in rows)


SPARSE = "".join(f"{i + 1} {j + 1} {A[i, j]:g}\n" for j in range(3) for i in range(3))
OCTAVE_B = octave("b", "matrix", 3, 1, COLUMN)
WHOLE_SYSTEMS = {
    "pandas, with Unnamed: 0": saved_again(AB).to_csv(index=False),
    "pandas, with two indexes": saved_again(AB).to_csv(),
    "pandas, with named rows": AB.set_axis(list("pqr")).set_axis(list("xyzb"), axis=1).to_csv(),
    "pandas, with a shuffled index": AB.iloc[[2, 0, 1]].to_csv(),
    "pandas, with a named index": AB.rename_axis("equation").to_csv(),
    "pandas, with tabs": AB.to_csv(sep="\t"),
    "pandas, printed": AB.to_string(),
    "pandas, with b first": AB.set_axis(list("xyzb"), axis=1)[list("bxyz")].to_csv(),
    "columns named by the alphabet": AB.set_axis(list("abcd"), axis=1).to_csv(index=False),
    "columns named for directions": AB.set_axis(list("ijkb"), axis=1).to_csv(index=False),
    "columns named i and j before b": AB.set_axis(list("hijb"), axis=1).to_csv(index=False),
    "a title that speaks of rows": "row column data below\n" + AB.to_csv(header=False, index=False),
    "pandas, printed with names": str(AB.set_axis(list("xyzb"), axis=1)),
    "pandas, with b assigned": pd.DataFrame(A).assign(b=B).to_csv(index=False),
    "pandas, printed with b assigned": str(pd.DataFrame(A).assign(b=B)),
    "pandas, with b joined on": JOINED.to_csv(),
    "R's data frame, printed": "  V1 V2 V3  b\n1  4  1  2 12\n2  1  5  1 14\n3  2  1  6 22\n",
    "a scale beside the name": f"A = 1.0e-02 *\n{ROWS}b = 10\u207b\u00b2 \u00d7\n{COLUMN}",
    "a scale typed with x": f"1.0e-02 x\n{ROWS}b =\n10^-2 x\n{COLUMN}",
    "prints under captions": f"Matrix A:\n{A}\nVector b:\n{B}\n",
    "R's write.csv2": '"";"V1";"V2";"V3";"b"\n"1";2;0,5;1;6\n"2";1;5;1;14\n"3";2;1;6;22\n',
    "R, printed": "     [,1] [,2] [,3] [,4]\n[1,]  4 1 2 12\n[2,]  1 5 1 14\n[3,]  2 1 6 22\n",
    "MATLAB's blocks": "Ab =\n\n  Columns 1 through 3\n\n" + ROWS + "\n  Column 4\n\n" + COLUMN,
    "MATLAB's A and scaled b": f"A =\n\n{ROWS}\nb =\n\n   1.0e+02 *\n\n0.12\n0.14\n0.22\n",
    "MATLAB's Live Editor": "A = 3\u00d73\n10-2 \u00d7\n" + ROWS + "b =\n0.12\n0.14\n0.22\n",
    "Octave's scale factor": "A =\nCommon scale factor is 0.01\n" + ROWS + "b =\n.12\n.14\n.22\n",
    "MATLAB's source": "A = [4 1 2; 1 5 1; 2 1 6];\nb = [12; 14; 22];\n",
    "MATLAB's save -ascii": save_ascii(A, B[:, None]),
    "Octave": OCTAVE + octave("A", "matrix", 3, 3, ROWS) + OCTAVE_B,
    "Octave, b first and sparse": OCTAVE
    + OCTAVE_B
    + octave("S", "sparse matrix", 3, 3, SPARSE, "# nnz: 9\n"),
    "numpy's repr": f"{A!r}\n{B!r}\n",
    "Python's lists": str(AB.to_numpy().tolist()),
    "NumPy 2's scalars": str([list(row) for row in AB.to_numpy()]),
    "rows printed in a loop": "".join(f"{row}\n" for row in AB.to_numpy()),
    "b as a row below": ROWS + "\n12 14 22\n",
    "b after an array": MARKET_A + COLUMN,
    "b after entries": MARKET + "coordinate real general\n3 3 9\n" + SPARSE + COLUMN,
    "b after a triangle": MARKET + "array real symmetric\n3 3\n4\n1\n2\n5\n1\n6\n" + COLUMN,
    "b with a banner of its own": MARKET_A + MARKET + "array real general\n3 1\n" + COLUMN,
}
RIGHT_HAND_SIDES = {
    "a Series": pd.Series(B).to_csv(),
    "a named Series": pd.Series(B, name="load").to_csv(),
    "a Series without its index": pd.Series(B).to_csv(index=False),
    "a Series with a named index": pd.Series(B, name="b").rename_axis("equation").to_csv(),
    "R's vector": '"","x"\n"1",12\n"2",14\n"3",22\n',
    "R's print": "[1] 12 14 22\n",
    "a printed Series": str(pd.Series(B, name="b")),
    "a printed Series of integers": str(pd.Series(B.astype(int))),
    "a printed column of integers": str(pd.DataFrame({"b": B.astype(int)})),
    "R's write.table without quotes": "x\n1 12\n2 14\n3 22\n",
    "a tensor": "tensor([12., 14., 22.], device='cuda:0')",
    "numpy's print": str(B),
    "Octave": OCTAVE + OCTAVE_B,
}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a.npy --rhs b.npy", X),
        ("a.mtx.gz --rhs b.txt", X),
        ("pandas-default.csv", X),
        ("r-write-csv.csv", X),
        ("size-then-augmented.txt", X),
        ("rows-and-columns.txt", X),
        ("numpy-print.txt", X),
        ("fortran-exponent.txt", X),
        ("a.txt --rhs two-b.txt", np.outer(X, [1, 2])),
        ("r-write-table.txt --rhs b.txt", X),
        ("badly-scaled.txt", [1, 1]),
        ("pandas-no-header.csv --labels rows --rhs b.txt", X),
        ("pandas-numbered-columns.csv --labels columns", X),
        ("size-then-augmented.txt --rhs two-b.txt --labels none", np.outer(X, [1, 2])),
        ("b-in-middle.csv", np.linalg.solve(B_IN_MIDDLE.drop(columns="b"), B_IN_MIDDLE["b"])),
        ("numpy2-first-row.txt", [1, 1, 1]),
        ("a2.txt --rhs b-vector-array.mtx", [1, 2]),
    ],
)
def test_the_saved_inputs_give_their_answers(gpubench, tmp_path, arguments, expected):
    result, x = solve(gpubench, tmp_path, "-f", *arguments.split(), cwd=INPUTS)
    assert x == pytest.approx(expected, rel=1e-14)
    assert result["warnings"] == []


def test_matlabs_scale_factor_applies(gpubench, tmp_path):
    for rhs in ((), ("--rhs", "b-thousands.txt", "--labels", "none")):
        _, x = solve(gpubench, tmp_path, "-f", "matlab-scale.txt", *rhs, cwd=INPUTS)
        assert x == pytest.approx(X, rel=1e-14)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("inverse.m", ":1: 'inv'"),
        ("first-row-counts.txt", "first row .* --labels columns"),
        ("header-1-to-5.csv", "first row .* --labels columns"),
        ("pandas-numbered-columns.csv", "first row .* --labels columns"),
        ("index-no-header.csv", "first column .* --labels rows"),
        ("year-index.csv", "first column .* --labels rows"),
        ("pandas-no-header.csv", "first column .* --labels rows"),
        ("pandas-no-header.csv --rhs b.txt", "first column .* --labels rows"),
        ("size-then-augmented.txt --rhs b.txt", "unused.* --labels rows.* --labels none"),
        ("empty-row.csv", ":3: .* square"),
        ("hashes-row.tsv", ":3: '########'"),
        ("named-rows.csv --rhs named-rows-b.csv", "labels .* 'south' .* 'north'"),
        ("both-triangles.mtx --rhs b.txt", "both triangles"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_the_cause(gpubench, arguments, cause):
    outcome = gpubench("gaussian", "-qf", *arguments.split(), cwd=INPUTS, expect=2)
    assert re.search(cause, outcome.err), outcome.err


def test_labels_none_reads_every_number_as_a_value(gpubench, tmp_path):
    path = INPUTS / "pandas-no-header.csv"
    table = np.loadtxt(path, delimiter=",")
    result, x = solve(gpubench, tmp_path, "-f", path, "--labels", "none")
    assert x == pytest.approx(np.linalg.solve(table[:, :3], table[:, 3]))
    assert not result.get("findings")


@pytest.mark.parametrize("kind", WHOLE_SYSTEMS)
def test_a_file_that_shows_what_it_is_is_read(gpubench, tmp_path, kind):
    result, x = solve(gpubench, tmp_path, "-f", "-", stdin=WHOLE_SYSTEMS[kind])
    assert x == pytest.approx(X, rel=1e-14)
    assert result["warnings"] == []


@pytest.mark.parametrize("kind", RIGHT_HAND_SIDES)
def test_b_is_read_without_its_labels(gpubench, tmp_path, kind):
    arguments = ("-f", INPUTS / "a.txt", "--rhs", "-")
    result, x = solve(gpubench, tmp_path, *arguments, stdin=RIGHT_HAND_SIDES[kind])
    assert x == pytest.approx(X, rel=1e-14)
    assert result["warnings"] == []


def test_labels_both_drops_a_first_row_and_column_of_any_numbers(gpubench, tmp_path):
    table = "0 1990 2000 2010 2020\n7.5 4 1 2 12\n3 1 5 1 14\n9 2 1 6 22\n"
    _, x = solve(gpubench, tmp_path, "-f", "-", "--labels", "both", stdin=table)
    assert x == pytest.approx(X, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (AB.set_axis(range(2001, 2005), axis=1).to_csv(index=False), "--labels columns"),
        (AB.set_axis([0, 2, 3, 7], axis=1).to_csv(index=False), "--labels columns"),
        (JOINED.to_csv(index=False), "--labels columns"),
        (pd.DataFrame(A, index=[7, 3, 9]).to_csv(header=False), "--labels rows"),
        ("3\n" + pd.DataFrame(A).to_csv(header=False), "--labels rows"),
        ("p,q\n0,4,1\n1,1,5\n", "--labels rows"),
        ("   Needs a swap\n0 1 1 2\n1 0 1 3\n2 1 0 4\n", "--labels rows"),
        ("b <- c(12, 14, 22)\n" + ROWS, ":1: this line seems to give b"),
        ("b = -[12; 14; 22];\nA = [4 1 2; 1 5 1; 2 1 6];\n", "'-' stands before the array"),
        ("i,j,value\n1,1,4\n1,2,1\n2,2,5\n", "list of entries"),
        ("row col x\n1 1 4\n2 2 5\n", "list of entries"),
        ('"","i","j","x"\n"1",1,1,4\n"2",1,2,1\n"3",2,2,5\n', "list of entries"),
    ],
    ids=range(12),
)
def test_what_may_be_misread_is_refused(gpubench, text, advice):
    assert advice in gpubench("gaussian", "-qf", "-", stdin=text, expect=2).err


def test_labels_applies_to_npy_and_brackets(gpubench, tmp_path):
    table = np.column_stack([[7, 3, 9], A])
    np.save(tmp_path / "a.npy", table)
    np.save(tmp_path / "ab.npy", np.column_stack([table, B]))
    (tmp_path / "a.txt").write_text(str(table))
    for name, expected in (("a.npy", [1, 1, 1]), ("a.txt", [1, 1, 1]), ("ab.npy", X)):
        _, x = solve(gpubench, tmp_path, "-f", tmp_path / name, "--labels", "rows")
        assert x == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("matrix", ["a.txt", "a.npy"])
def test_labels_may_be_meant_for_b_alone(gpubench, tmp_path, matrix):
    (tmp_path / "b.csv").write_text(pd.Series(B, index=[1, 2, 3]).to_csv(header=False))
    arguments = ("-f", INPUTS / matrix, "--rhs", tmp_path / "b.csv")
    assert "--labels rows" in gpubench("gaussian", *arguments, expect=2).err
    _, x = solve(gpubench, tmp_path, *arguments, "--labels", "rows")
    assert x == pytest.approx(X, rel=1e-14)


def test_labels_that_fit_neither_file_are_refused(gpubench):
    arguments = ("-f", "a.txt", "--rhs", "b.txt", "--labels", "rows")
    assert "not square" in gpubench("gaussian", *arguments, cwd=INPUTS, expect=2).err


def test_a_skew_symmetric_array_may_store_its_zero_diagonal(gpubench, tmp_path):
    (tmp_path / "b").write_text("-6\n3\n")
    for values in ("3\n", "0\n3\n0\n"):
        text = MARKET + "array real skew-symmetric\n2 2\n" + values
        _, x = solve(gpubench, tmp_path, "-f", "-", "--rhs", tmp_path / "b", stdin=text)
        assert list(x) == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (str(np.eye(40)), "left out of the print"),
        (f"Columns 1 through 3\n{ROWS}Column 5\n{COLUMN}", "does not continue"),
        (OCTAVE + octave("A", "complex matrix", 1, 1, "(1,2)"), "complex"),
        (OCTAVE + octave("A", "matrix", 3, 3, "4 1 2\n1 5 1\n"), "too few"),
        (f"P =\n{ROWS}Q =\n{ROWS}R =\n{ROWS}", "name them A and b"),
    ],
    ids=range(5),
)
def test_a_file_that_lacks_a_part_is_refused(gpubench, text, cause):
    assert cause in gpubench("gaussian", "-f", "-", stdin=text, expect=2).err


def test_the_warning_that_the_last_release_gave_is_still_known(gpubench):
    code = "input-ambiguous"
    assert code in gpubench("report", INPUTS.parent / "saved/bd9d8b3/gaussian-ambiguous.json").out
