"""`grade`, on a folder as a course's web site hands it over."""

import csv

import pytest
from harness import ROOT


@pytest.fixture
def grade(gpubench, tmp_path):
    """Writes the files, grades them, and gives the outcome and the rows by name."""

    def run(files, *options, expect, table="grades.csv", **settings):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_text(text)
        command = ("grade", "vecsub", ".", "--size", "64K", *options)
        outcome = gpubench(*command, cwd=tmp_path, expect=expect, **settings)
        if not (tmp_path / table).exists():
            return outcome, None
        with (tmp_path / table).open(newline="", encoding="utf-8") as rows:
            return outcome, {row["file"]: row for row in csv.DictReader(rows)}

    return run


@pytest.fixture(scope="module")
def starter(gpubench):
    return gpubench("vecsub", "--starter").out


def grades(rows):
    return {name: row["grade"] for name, row in rows.items()}


@pytest.mark.sim_only
def test_each_hand_in_gets_a_row_and_its_name_stays_text(grade, starter, tmp_path):
    files = {
        "Ana María/vecsub.cu": (ROOT / "docs/labs/answers/vecsub-pieces.cu").read_text(),
        "Ana María/report.pdf": "goes with her kernel",
        '=1+1,"x" $(touch y).cu': starter,
        "--json.CU": starter.replace("i < n", "true"),
        "crash.cu": starter.replace("c[i] =", "c[1LL << 40] ="),
        "notes.txt": "not a kernel",
        "._essay.cu": "\0\5\26\7",
    }
    _, rows = grade(files, "--require", "vecsub.kernel.tuned_ratio>=0.8", expect=0)
    assert grades(rows) == {
        "Ana María/vecsub.cu": "pass",
        '\'=1+1,"x" $(touch y).cu': "too-slow",
        "'--json.CU": "wrong",
        "crash.cu": "crashed",
    }
    assert float(rows["Ana María/vecsub.cu"]["tuned_ratio"]) >= 0.8
    assert "past the end" in rows["'--json.CU"]["message"]
    assert not (tmp_path / "y").exists()


def test_no_student_is_dropped(gpubench, grade, starter, tmp_path):
    (tmp_path / "dana").mkdir()
    (tmp_path / "gus").mkdir()
    (tmp_path / "gus/a.cu").symlink_to("../ben.cpp")
    (tmp_path / "hana.cu").symlink_to("absent")
    names = ("ben.cpp", "cleo.zip", "eli.cu.txt", "fay/kernel.docx", "ida.pdf")
    files = dict.fromkeys(names, starter) | {
        "jo.cu": "Dear teacher,",
        "kim.cu": '#include "ben.cpp"',
    }
    outcome, rows = grade(files, expect=3)
    assert rows.pop("jo.cu")["grade"] == (
        "not-graded" if gpubench.simulated else "does-not-compile"
    )
    assert grades(rows) == dict.fromkeys(
        (*names, "dana", "gus/a.cu", "hana.cu", "kim.cu"), "not-graded"
    )
    causes = {
        "ben.cpp": "only .cu files",
        "cleo.zip": "unpack it",
        "dana": "empty",
        "gus/a.cu": "outside its folder",
        "hana.cu": "cannot be read",
        "kim.cu": "includes ben.cpp, which may be another student's",
    }
    for name, cause in causes.items():
        assert cause in rows[name]["message"]
    assert "could not be graded" in outcome.err


def test_the_worst_size_decides_whatever_variant_is_named(grade, starter):
    files = {"a.cu": starter.replace("i < n", "i < n && n != 70000")}
    options = ("-s", "64K,70000", "--variant", "tuned", "--require=vecsub.kernel.tuned_ratio>99")
    outcome, _ = grade(files, *options, expect=0)
    assert outcome.out.split() == ["wrong", "'a.cu'"]


def test_a_gpu_that_fails_our_own_kernels_grades_nobody(grade, starter):
    outcome, rows = grade({"a.cu": starter}, "--inject-fault", expect=2)
    assert "the GPU failed" in outcome.err and rows is None


@pytest.mark.sim_only
def test_without_a_gpu_nobody_is_graded(grade, starter):
    outcome, rows = grade({"a.cu": starter}, sim="no-driver", expect=3)
    assert "driver" in outcome.err and rows is None


@pytest.mark.sim_only
def test_old_grades_are_replaced_only_by_name_and_by_a_run_that_works(grade, tmp_path):
    files = {"a.zip": "", "grades.csv": "last week"}
    assert "-o grades.csv" in grade(files, expect=2)[0].err
    bad_limit = ("-o", "grades.csv", "--require", "vecsub.kernel.speed>=1")
    assert "speed" in grade({}, *bad_limit, expect=2)[0].err
    assert (tmp_path / "grades.csv").read_text() == "last week"
    assert list(grade({}, "-o", "grades.csv", expect=3)[1]) == ["a.zip"]


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("vecsub", "and a folder"),
        ("scrub .", "takes --kernel"),
        ("vecsub absent", "No such file"),
        ("vecsub .", "no .cu file"),
    ],
)
def test_a_bad_command_line_is_refused(gpubench, tmp_path, arguments, cause):
    assert cause in gpubench("grade", *arguments.split(), cwd=tmp_path, expect=2).err
