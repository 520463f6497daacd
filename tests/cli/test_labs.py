"""The commands in docs/labs run as printed, at sizes that the simulator can do."""

import importlib
import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.sim_only

LABS = ["unified-memory", "partitions", "products", "pivoting"]
SMALL_SIZES = {"vecsub": "1K..2K", "matmul-stress": "32", "gaussian": "64"}


def shrunk(arguments):
    values = {"-s": SMALL_SIZES.get(arguments[0]), "--duration": "200ms"}
    before = ["", *arguments]
    return [values.get(option, word) for option, word in zip(before, arguments, strict=False)]


@pytest.mark.parametrize("lab", LABS)
def test_the_commands_of_a_lab_run(gpubench, lab, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    commands = importlib.import_module("bench.labs").commands(ROOT / f"docs/labs/{lab}.md")
    assert len(commands) >= 2
    (tmp_path / "data").symlink_to(ROOT / "data")
    for arguments, exit_status in commands:
        gpubench(*shrunk(arguments), cwd=tmp_path, expect=exit_status)


@pytest.mark.parametrize("lab", LABS)
def test_the_kernel_to_change_is_where_the_lab_says(lab):
    page = (ROOT / f"docs/labs/{lab}.md").read_text(encoding="utf-8")
    exercise = page.split("## A kernel to change")[1].split("\n## ")[0]
    sources = "".join((ROOT / path).read_text() for path in re.findall("`(src/.*?)`", exercise))
    quoted = re.findall(r"\b(?:[Ii]n|set|replace) `(?!src/)(.*?)`", exercise)
    assert quoted
    assert [code for code in quoted if code not in sources] == []
