"""docs/adding-a-workload.md, followed to the letter."""

import json
import re
import subprocess


def test_the_documented_workload_builds_passes_and_can_fail(tree):
    page = (tree.path / "docs/adding-a-workload.md").read_text(encoding="utf-8")
    files = re.findall(r"^`(src/\S+)` .*?```c\w*\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    assert len(files) == 2
    for name, source in files:
        (tree.path / name).parent.mkdir(exist_ok=True)
        (tree.path / name).write_text(source)
    listing = tree.path / "src/workloads/list.c"
    listing.write_text(listing.read_text().replace("entry(info)", "entry(info) entry(negate)"))
    tree.make("sim")

    def statuses(*arguments):
        command = [tree.path / "build/gpubench-sim", "negate", "--json", *arguments]
        report = json.loads(subprocess.run(command, capture_output=True).stdout)
        return [result["status"] for result in report["results"]]

    assert statuses("-s", "250..1000") == ["pass"] * 3
    assert statuses("--inject-fault") == ["fail"]
