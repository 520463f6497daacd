"""A setting that the simulator would ignore is refused, since its test would check nothing."""

import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.sim_only

SIMULATOR = ROOT / "tests/sim"
KNOWN = re.findall(r'^SETTING\("(.+?)"', (SIMULATOR / "settings.def").read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("sim", "words"),
    [
        ("gpus=2,remap-faild", "'remap-faild' is not a setting"),
        ("gpus=2, mig", "' mig' is not a setting"),
        ("slow", "needs a value"),
        ("kernel-log=,mig", "needs a value"),
        ("slow=1.5", "needs a whole number"),
        ("stuck-high=8K", "needs a whole number"),
        ("gpus=2,slow=3@1", "needs a whole number"),
        ("mig=2", "takes only 0 or 1"),
        ("gpus=2,mig@2", "a GPU that the machine lacks"),
        ("mig@", "a GPU that the machine lacks"),
        ("no-driver@0", "takes no @GPU"),
    ],
)
def test_a_bad_setting_is_refused(gpubench, sim, words):
    process = gpubench.start("info", sim=sim)
    assert words in process.communicate()[1] and process.returncode == 2


def test_every_form_of_a_good_setting_is_taken(gpubench):
    report = gpubench.json("info", sim="card@1=t4,,gpus=2,mig=0,slowdown@0=0x4,").report
    assert [device["name"] for device in report["devices"]] == [
        "Simulated GPU",
        "Simulated Tesla T4",
    ]


def test_the_docs_list_the_same_settings():
    tables = (ROOT / "docs/simulator.md").read_text().partition("## Settings")[2]
    cells = re.findall(r"^\| (.+?) \| (?!Meaning)", tables, re.MULTILINE)
    documented = set(re.findall(r"[`,]([a-z][a-z0-9-]*)[=`]", " ".join(cells)))
    assert sorted(KNOWN) == sorted(documented)


def test_the_simulator_reads_every_setting():
    sources = [path for path in SIMULATOR.rglob("*.*") if path.suffix != ".def"]
    code = "".join(path.read_text() for path in sources)
    assert [
        name for name in KNOWN if not re.search(f'"(new-)?{name.removeprefix("new-")}"', code)
    ] == []
