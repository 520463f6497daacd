"""The wall time of all the commands of each lab, as docs/labs prints them."""

import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.harness import Bench, Row

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted((ROOT / "docs/labs").rglob("*.md"))
LIMIT_SECONDS = 30


class Command(NamedTuple):
    arguments: list[str]
    exit_status: int
    output_file: str  # what follows `>`, or empty


def commands(page: Path) -> Iterator[Command]:
    """The `gpubench` lines of a page's `sh` blocks. One that must not pass ends in `# exits N`."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    for line in re.findall(r"^gpubench (.*)", "".join(blocks), re.M):
        typed, _, status = line.partition("# exits")
        arguments, _, output_file = typed.partition(" > ")
        yield Command(shlex.split(arguments), int(status or 0), output_file.strip())


def seconds_for(bench: Bench, page: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("data", "docs"):
            Path(folder, name).symlink_to(ROOT / name)
        start = time.monotonic()
        for arguments, exit_status, output_file in commands(page):
            command = [str(bench.build.resolve() / "gpubench"), *arguments]
            ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if ran.returncode != exit_status:
                output = ran.stderr + ran.stdout
                raise RuntimeError(f"{shlex.join(command)} exited {ran.returncode}\n{output}")
            if output_file:
                Path(folder, output_file).write_text(ran.stdout, encoding="utf-8")
        return time.monotonic() - start


def measure(bench: Bench) -> Iterator[Row]:
    for page in PAGES:
        if any(commands(page)):
            seconds = seconds_for(bench, page)
            claim = f"{page.parent.name}/{page.name}, seconds for all its commands"
            yield Row(claim, f"{seconds:.1f} s", "", seconds, LIMIT_SECONDS, at_most=True)
