"""Tests that change the source: they work on a copy of the tree, and build its simulator."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["build/flags", "build/sim", "data", "docs", "include", "mk", "scripts", "src", "tests"]


@dataclass
class Tree:
    path: Path

    def make(self, *targets):
        command = ["make", f"TOOLS={ROOT}/.tools", "BUILD=build", f"-j{os.cpu_count()}", *targets]
        subprocess.run(command, cwd=self.path, check=True)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """It takes the objects along, so that only what a test changes is compiled."""
    path = tmp_path_factory.mktemp("tree")
    shutil.copy2(ROOT / "Makefile", path)
    shutil.copy2(ROOT / "pyproject.toml", path)
    for folder in FOLDERS:
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, path / folder)
    return Tree(path)
