"""`compare` over many saved runs: copies of one real `check`, each as another GPU of another host.

The files are in the page cache. The time is that of the whole process, with an HTML report.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Row

REPORTS = 10_000


def write_fleet(folder: Path, report: str, uuid: str, numbers: range) -> None:
    for number in numbers:
        text = report.replace(uuid, f"{uuid[:-8]}{number:08x}").replace("@host", f"node{number}")
        (folder / f"{number}.json").write_text(text, encoding="utf-8")


def measure(bench: Bench) -> Iterator[Row]:
    report = bench.program("gpubench", "check", "--device", 0, "--json") | {"host": "@host"}
    text, uuid = json.dumps(report, indent=1), report["devices"][0]["uuid"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = ("compare", folder, "--output", folder / "fleet.html")
        write_fleet(folder, text, uuid, range(REPORTS // 4))
        quarter = bench.cost(*arguments)
        write_fleet(folder, text, uuid, range(REPORTS // 4, REPORTS))
        whole = bench.cost(*arguments)
    claim = f"compare, {REPORTS} reports"
    yield Row(f"{claim}, seconds", f"{whole.seconds:.1f} s", "", whole.seconds, 10, at_most=True)
    megabytes = whole.host_bytes / 1e6
    yield Row(f"{claim}, MB of memory", f"{megabytes:.0f} MB", "", megabytes, 1000, at_most=True)
    texts = f"{whole.seconds:.1f} s", f"{quarter.seconds:.1f} s"
    growth = whole.seconds / quarter.seconds
    yield Row(f"{claim}, time over that of a quarter", *texts, growth, 5, at_most=True)
