"""The commands in docs/labs run as printed, at sizes that the simulator can do."""

import importlib
import shutil
import subprocess

import pytest
from harness import ROOT

LABS = ROOT / "docs/labs"
PAGES = sorted(set(LABS.rglob("*.md")) - {LABS / "README.md"})
SMALL_SIZES = {"vecsub": "1K..2K", "matmul-stress": "32", "gaussian": "64"}


def shrunk(arguments):
    values = {"-s": SMALL_SIZES.get(arguments[0]), "--duration": "200ms"}
    before = ["", *arguments]
    return [values.get(option, word) for option, word in zip(before, arguments, strict=False)]


@pytest.mark.sim_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_lab_run(gpubench, page, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    commands = list(importlib.import_module("bench.labs").commands(page))
    assert len(commands) >= 2
    for name in ("data", "docs"):
        (tmp_path / name).symlink_to(ROOT / name)
    for arguments, exit_status, output_file in commands:
        outcome = gpubench(*shrunk(arguments), cwd=tmp_path, expect=exit_status)
        if output_file:
            (tmp_path / output_file).write_text(outcome.out)


@pytest.mark.gpu_only
@pytest.mark.skipif(not shutil.which("nvcc"), reason="the exercise on pivoting needs nvcc")
@pytest.mark.parametrize(("folder", "exit_status"), [("kernels", 1), ("answers", 0)])
def test_only_the_mended_pivot_search_passes(folder, exit_status, tmp_path):
    program = tmp_path / "eliminate"
    sources = ["-include", LABS / folder / "find-pivot.cu", LABS / "eliminate.cu"]
    subprocess.run(["nvcc", "-arch=native", *sources, "-o", program], check=True)
    assert subprocess.run([program], check=False).returncode == exit_status
