"""Prints each speed claim beside its target as a Markdown table; exits 1 if any is missed."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from bench.harness import Bench


def main() -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    topics = [module.name for module in modules if module.name not in ("__main__", "harness")]
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(topics):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")

    bench = Bench(arguments.build)
    print(f"{bench.device['name']}, CUDA {bench.device['runtime_version']}\n")
    print("| Claim | Ours | Peer | Figure | Target | Met |\n|---|---|---|---|---|---|")
    all_met = True
    for topic in arguments.topics or topics:
        try:
            for row in importlib.import_module(f"bench.{topic}").measure(bench):
                target = f"{'at most' if row.at_most else 'at least'} {row.target:g}"
                met = "yes" if row.met else "NO"
                cells = (row.claim, row.ours, row.peer, f"{row.figure:.4g}", target, met)
                print(f"| {' | '.join(cells)} |", flush=True)
                all_met &= row.met
        except RuntimeError as failure:
            print(f"{topic}: {failure}", file=sys.stderr)
            all_met = False
    return 0 if all_met else 1


sys.exit(main())
