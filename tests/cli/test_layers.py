"""The check that folders include and call only what docs/architecture.md allows."""

import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.sim_only


def includes(header):
    return f'#include "{header}"\n'


def calls(callee, caller):
    return f"void {callee}(void);\nvoid {caller}(void) {{ {callee}(); }}\n"


DEFINES_HIGH = "void high(void) {}\n"


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"src/report/a.h": includes("core/b.h"), "src/core/b.h": ""}, ""),
        (
            {"src/sensors/a.h": includes("check/b.h"), "src/check/b.h": ""},
            "sensors may not use check",
        ),
        (
            {"src/report/html/a.h": includes("../../run/b.h"), "src/run/b.h": ""},
            "report may not use run",
        ),
        (
            {"include/gpubench/a.h": "# include <gpu/b.h>", "src/gpu/b.h": ""},
            "gpubench may not use gpu",
        ),
        ({"src/extra/a.h": ""}, "src/extra/ has no row"),
        (
            {"src/workloads/a/a.h": includes("workloads/b/b.h"), "src/workloads/b/b.h": ""},
            "one workload may not include another's",
        ),
        (
            {
                "src/cli/a.c": includes("b.h"),
                "src/cli/a.h": "#pragma once\n",
                "src/cli/b.h": includes("a.h"),
            },
            "a circle of includes",
        ),
        (
            {"src/workloads/a/a.c": calls("high", "low"), "src/workloads/b/b.c": DEFINES_HIGH},
            "one workload may not use another's high",
        ),
        (
            {"src/core/a.c": calls("high", "low"), "src/cli/b.c": calls("low", "high")},
            "a circle of folders in the linker",
        ),
        ({"src/workloads/list.c": calls("high", "low"), "src/workloads/b/b.c": DEFINES_HIGH}, ""),
    ],
)
def test_what_crosses_the_layers_is_named(tmp_path, files, complaint):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    for name, text in (files | {"src/core/any.c": "int any;\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for source in tmp_path.glob("src/**/*.c"):
        subprocess.run(["cc", "-c", source, "-o", f"{source}.o"], check=True)
    command = [sys.executable, ROOT / "scripts/check_layers.py", tmp_path, "--objects", tmp_path]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert complaint in checked.stderr and checked.returncode == bool(complaint)


def test_the_product_knows_of_the_simulator_in_one_place():
    sources = [path for top in ("src", "include") for path in (ROOT / top).rglob("*.*")]
    knowing = [path.name for path in sources if "GPUBENCH_SIMULATED" in path.read_text()]
    assert knowing == ["scale.h"]
