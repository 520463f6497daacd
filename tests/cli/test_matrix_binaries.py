"""Systems in .npy files and in archives, and the formats that are refused by name."""

import bz2
import ctypes.util
import gzip
import io
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from systems import solve

INPUTS = Path(__file__).parent / "inputs"
A = np.array([[4, 1, 2], [0, 5, 1], [3, 1, 6]])
B = A @ [1, 2, 3]
MIB = 2**20
needs_libarchive = pytest.mark.skipif(
    not ctypes.util.find_library("archive"), reason="libarchive is not installed"
)


def written(write, *arguments, **options):
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


def npy(array):
    return written(np.save, array)


def market(array):
    return written(scipy.io.mmwrite, scipy.sparse.coo_array(array))


def tar(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def solve_bytes(gpubench, folder, content):
    (folder / "a").write_bytes(content)
    return solve(gpubench, folder, "-f", folder / "a")[1]


def refusal(gpubench, folder, content, name="a"):
    (folder / name).write_bytes(content)
    return gpubench("gaussian", "-f", name, cwd=folder, expect=2).err


@pytest.mark.parametrize(
    ("kind", "order"),
    [("f8", "C"), ("f8", "F"), (">f8", "C"), ("f4", "F"), ("f2", "C"), ("i8", "C"), (">i2", "F")],
)
def test_npy_is_read_in_either_order_and_any_real_type(gpubench, tmp_path, kind, order):
    content = npy(np.array(-np.column_stack([A, B]), kind, order=order))
    assert solve_bytes(gpubench, tmp_path, content) == pytest.approx([1, 2, 3], rel=1e-14)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(A.astype(object)), "pickled"),
        (npy(A * 1j), "complex"),
        (npy(np.ones((2, 2, 2))), "more than two dimensions"),
        (npy(np.ones((3, 2))), "3 by 2"),
        (npy(np.where(A == 0, np.nan, A)), "[1, 0] is not finite"),
        (npy(A)[:-1], "cut short"),
        (npy(A) + npy(B), "more data follows"),
        (npy(A).replace(b"(3, 3), }      ", b"(200000, 3), } "), "131072"),
        (gzip.compress(market(A))[:-9], "cut short"),
        (gzip.compress(market(A))[:-8] + bytes(8), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_binary_file_is_refused(gpubench, tmp_path, content, cause):
    assert cause in refusal(gpubench, tmp_path, content)


def test_gzip_may_hold_any_format_in_several_members(gpubench, tmp_path):
    whole = npy(np.column_stack([A, B]))
    content = gzip.compress(whole[:50]) + gzip.compress(whole[50:])
    assert solve_bytes(gpubench, tmp_path, content) == pytest.approx([1, 2, 3], rel=1e-14)


def test_gzip_that_expands_without_end_is_refused_before_its_end(gpubench, tmp_path):
    content = gzip.compress(b"#" * (MIB - 1) + b"\n") * 10000
    assert "expands past the limit" in refusal(gpubench, tmp_path, content)


@needs_libarchive
def test_a_suitesparse_archive_gives_its_matrix_and_its_b(gpubench, tmp_path):
    members = {
        "west/README.txt": b"Notes",
        "west/west_b.mtx": written(scipy.io.mmwrite, B[:, None]),
        "west/west.mtx": market(A),
        "west/west_coord.mtx": market(A.T),
    }
    content = gzip.compress(tar(members))
    assert solve_bytes(gpubench, tmp_path, content) == pytest.approx([1, 2, 3], rel=1e-14)


@needs_libarchive
def test_an_archive_without_one_clear_matrix_is_refused(gpubench, tmp_path):
    two = tar({"p.mtx": market(A), "q.mtx": market(A)})
    assert "more than one matrix" in refusal(gpubench, tmp_path, two)
    assert "no matrix" in refusal(gpubench, tmp_path, tar({"west/west.rb": b"1"}))
    assert "damaged" in refusal(gpubench, tmp_path, tar({"p.mtx": market(A)})[:530])
    huge = tarfile.TarInfo("padding")
    huge.size = 4096 * MIB
    assert "expand past the limit" in refusal(gpubench, tmp_path, gzip.compress(huge.tobuf()))


def harwell_boeing():
    stream = io.StringIO()
    scipy.io.hb_write(stream, scipy.sparse.csc_array(A.astype(float)))
    return stream.getvalue().encode()


# A = [4 -1; -1 5], in fields that touch, with Fortran's D and a b.
SYMMETRIC_WITH_B = b"""A title
             4             1             1             1             1
RSA                        2             2             3             0
(3I1)           (3I1)           (3D9.3)             (2E9.3)
F                          1             0
134
122
0.400D+01-.100D+010.500D+01
0.200E+010.900E+01
"""


def hdf5(start=b"", **arrays):
    stream = io.BytesIO()
    with pytest.importorskip("h5py").File(stream, "w", userblock_size=512 if start else 0) as file:
        file.update(arrays)
    return start + stream.getvalue()[len(start) :]


def workbook(**sheets):
    pytest.importorskip("openpyxl")
    stream = io.BytesIO()
    with pd.ExcelWriter(stream, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, header=len(sheets) == 1, index=len(sheets) == 1)
    return stream.getvalue()


def convert(gpubench, folder, name, *, as_rhs=False):
    """Runs the command that the refusal gives, as a user would. Gives the message."""
    files = ("-f", INPUTS / "a2.txt", "--rhs", name) if as_rhs else ("-f", name)
    refused = gpubench("gaussian", *files, cwd=folder, expect=2).err
    message, command = refused.split("convert it with: ")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    run = partial(
        subprocess.run, ["sh", "-c", command], cwd=folder, env=os.environ | {"PATH": path}
    )
    run(check=True)
    saved = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    assert run(capture_output=True).returncode != 0, "a second run must not overwrite"
    assert all(file.read_bytes() == content for file, content in saved.items())
    return message


TABLE = written(np.savetxt, np.column_stack([A, B]))
SPARSE = scipy.sparse.csc_array(A.astype(float))
X, ONES = [1, 2, 3], [1, 1, 1]
FOREIGN = {
    "MATLAB .mat": (written(scipy.io.savemat, {"b": B, "A": A, "title": "text", "n": 3}), X),
    "MATLAB .mat file": (written(scipy.io.savemat, {"Problem": {"A": SPARSE, "b": B}}), X),
    "MATLAB 7.3": (partial(hdf5, b"MATLAB 7.3 MAT-file", A=A.T, b=B[None, :]), X),
    "HDF5": (partial(hdf5, A=A, b=B), X),
    "NumPy .npz": (written(np.savez, A, B), X),
    "sparse .npz": (written(scipy.sparse.save_npz, SPARSE), ONES),
    ".xlsx": (partial(workbook, Sheet1=pd.DataFrame(A).assign(b=B)), X),
    ".xlsx workbook": (partial(workbook, A=pd.DataFrame(A), b=pd.DataFrame(B)), X),
    "Harwell-Boeing": (harwell_boeing(), ONES),
    "Harwell": ((INPUTS / "symmetric.rsa").read_bytes(), [1, 1]),
    "Boeing": (SYMMETRIC_WITH_B, [1, 2]),
    "xz": (lzma.compress(TABLE), X),
    "bzip2": (bz2.compress(TABLE), X),
    # One frame that holds one raw block.
    "zstd": (b"\x28\xb5\x2f\xfd\0\0" + (len(TABLE) << 3 | 1).to_bytes(3, "little") + TABLE, X),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_format_is_named_with_a_command_that_converts_it(gpubench, tmp_path, name):
    content, expected = FOREIGN[name]
    if name in ("xz", "bzip2", "zstd") and not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    (tmp_path / "-it's $A").write_bytes(content() if callable(content) else content)
    assert name in convert(gpubench, tmp_path, "-it's $A")
    _, x = solve(gpubench, tmp_path, "-f", tmp_path / "system.txt")
    assert x == pytest.approx(expected, rel=1e-14)
    if name.startswith("Harwell"):
        matrix = A if name == "Harwell-Boeing" else [[4, 1], [1, 5]]
        assert np.array_equal(np.loadtxt(tmp_path / "system.txt"), matrix)


def test_a_mat_file_of_version_4_is_known_by_its_name_and_b_gets_a_file_of_its_own(
    gpubench, tmp_path
):
    (tmp_path / "old.mat").write_bytes(written(scipy.io.savemat, {"b": [6.0, 11]}, format="4"))
    convert(gpubench, tmp_path, "old.mat", as_rhs=True)
    _, x = solve(gpubench, tmp_path, "-f", INPUTS / "a2.txt", "--rhs", tmp_path / "b.txt")
    assert x == pytest.approx([1, 2], rel=1e-14)


def test_a_zip_archive_is_unpacked_into_a_new_folder(gpubench, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("table", TABLE)
    convert(gpubench, tmp_path, "a.zip")
    assert (tmp_path / "system/table").read_bytes() == TABLE


def test_no_command_is_given_where_it_would_not_work(gpubench, tmp_path):
    packed = gzip.compress(FOREIGN["xz"][0])
    complex_matrix = SYMMETRIC_WITH_B.replace(b"RSA", b"CSA")
    assert "as a plain file" in refusal(gpubench, tmp_path, packed)
    assert "no real" in refusal(gpubench, tmp_path, complex_matrix)
