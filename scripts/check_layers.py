"""Holds src/ to the layout in docs/architecture.md, by its includes and by its object files."""

import argparse
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

TABLE_ROW = re.compile(r"^\| `src/(\w+)/` \|.*\|([^|]*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SUFFIXES = (".c", ".h", ".cu", ".cuh", ".def")

# For each node, the nodes that it uses, each with a place where it does.
Graph = dict[str, dict[str, str]]


def allowed_folders(root: Path) -> dict[str, set[str]]:
    page = (root / "docs/architecture.md").read_text(encoding="utf-8")
    return {row[1]: {row[1], *re.findall(r"\w+", row[2])} for row in TABLE_ROW.finditer(page)}


def folder_of(path: Path) -> str:
    """Takes a path from the root: src/cli/help.c is in cli, and a contract in gpubench."""
    return path.parts[1]


def workload_of(path: Path) -> str | None:
    return path.parts[2] if folder_of(path) == "workloads" and len(path.parts) > 3 else None


def crosses_workloads(user: Path, used: Path) -> bool:
    return None not in (workloads := {workload_of(user), workload_of(used)}) and len(workloads) > 1


def circle(graph: Graph, kind: str) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        nodes = error.args[1][::-1]
        steps = [graph[user][used] for user, used in pairwise(nodes)]
        yield f"a circle of {kind}: {'; '.join(steps)}"


def includes(root: Path, source: Path) -> Iterator[Path]:
    for header in INCLUDE.findall((root / source).read_text(encoding="utf-8")):
        paths = ((root / base / header).resolve() for base in (source.parent, "src", "include"))
        if found := next((p for p in paths if p.is_file() and p.is_relative_to(root)), None):
            yield found.relative_to(root)


def include_violations(root: Path, sources: list[Path]) -> Iterator[str]:
    allowed = allowed_folders(root) | {"gpubench": {"gpubench"}}
    for folder in sorted({folder_of(source) for source in sources} - set(allowed)):
        yield f"src/{folder}/ has no row in docs/architecture.md"
    modules: Graph = defaultdict(dict)
    for source in (source for source in sources if folder_of(source) in allowed):
        for header in includes(root, source):
            user, used = folder_of(source), folder_of(header)
            if used not in allowed[user] | {"gpubench"}:
                yield f"{source}: {user} may not use {used}"
            if crosses_workloads(source, header):
                yield f"{source}: one workload may not include another's {header}"
            # A module is a header and the files of the same name.
            names = [str(path.with_suffix("")) for path in (source, header)]
            if names[0] != names[1]:
                modules[names[0]][names[1]] = f"{source} includes {header}"
    yield from circle(modules, "includes")


def link_violations(objects: Path, sources: list[Path]) -> Iterator[str]:
    """A contract can be declared in one folder and defined in any, which no include shows."""
    built = {f"{objects / source}.o": source for source in sources}
    command = ["nm", "--extern-only", "--portability", "--print-file-name"]
    listing = subprocess.check_output(
        [*command, *(o for o in built if Path(o).exists())], text=True
    )
    symbols = [
        (built[o], n, k) for o, n, k in re.findall(r"^(.+): (\S+) (\w)", listing, re.MULTILINE)
    ]
    homes = {name: source for source, name, kind in symbols if kind in "BDRT"}
    folders: Graph = defaultdict(dict)
    for source, name, kind in symbols:
        if kind == "U" and (home := homes.get(name)):
            if crosses_workloads(source, home):
                yield f"{source}: one workload may not use another's {name}"
            if folder_of(source) != folder_of(home):
                folders[folder_of(source)][folder_of(home)] = f"{source} uses {name} of {home}"
    yield from circle(folders, "folders in the linker")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--objects", type=Path, help="the folder that holds src/**/*.o")
    arguments = parser.parse_args()
    root = arguments.root.resolve()
    files = [*root.glob("src/*/**/*"), *root.glob("include/gpubench/*")]
    sources = sorted(path.relative_to(root) for path in files if path.suffix in SUFFIXES)
    found = list(include_violations(root, sources))
    if arguments.objects:
        found += link_violations(arguments.objects, sources)
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
