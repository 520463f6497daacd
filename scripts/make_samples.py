"""Writes the sample systems in data/. Each is built from its solution, in exact arithmetic."""

import argparse
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

Vector = Sequence[Decimal]
Matrix = Sequence[Vector]


def vector(text: str) -> Vector:
    return [Decimal(word) for word in text.split()]


def product(a: Matrix, x: Vector) -> Vector:
    return [sum((p * q for p, q in zip(row, x, strict=True)), Decimal()) for row in a]


def line(values: Iterable[Decimal], separator: str = " ") -> str:
    return separator.join(f"{value.normalize():f}" for value in values) + "\n"


def rodinia(a: Matrix, x: Vector) -> str:
    return "\n".join([f"{len(a)}\n", "".join(map(line, a)), line(product(a, x)), line(x)])


def table(a: Matrix, x: Vector) -> str:
    names = ",".join([*(f"x{j + 1}" for j in range(len(a))), "b"]) + "\n"
    return names + "".join(line([*row, b], ",") for row, b in zip(a, product(a, x), strict=True))


def market_symmetric(a: Matrix, comment: str) -> str:
    n = len(a)
    entries = [f"{i + 1} {j + 1} {a[i][j]}\n" for j in range(n) for i in range(j, n) if a[i][j]]
    banner = "%%MatrixMarket matrix coordinate real symmetric"
    return f"{banner}\n% {comment}\n{n} {n} {len(entries)}\n" + "".join(entries)


def market_column(b: Vector, comment: str) -> str:
    banner = "%%MatrixMarket matrix array real general"
    return f"{banner}\n% {comment}\n{len(b)} 1\n" + line(b, "\n")


def spring_chain(stiffness: Vector) -> Matrix:
    """The stiffness matrix of masses in a row between two walls, with a spring in each gap."""
    n = len(stiffness) - 1
    a = [[Decimal()] * n for _ in range(n)]
    for i in range(n):
        a[i][i] = stiffness[i] + stiffness[i + 1]
        if i > 0:
            a[i][i - 1] = a[i - 1][i] = -stiffness[i]
    return a


def samples() -> dict[str, str]:
    small = [vector(row) for row in ("4 -1 0.5 1", "2 5 -1 0", "-1 1.5 6 2", "0.5 0 -2 3")]
    zero_corner = [vector(row) for row in ("0 2 1", "3 -1 2", "1 4 -2")]
    mixture = [vector(row) for row in ("8.5 1.25 -2", "1 5.5 0.75", "-1.5 2 6.25")]
    springs = spring_chain(vector("120 80.5 95 150.25 60 110 75.5"))
    shifts = vector("0.01 0.03 0.04 0.035 0.02 0.005")
    return {
        "small.txt": rodinia(small, vector("1 -2 0.5 3")),
        "needs-pivoting.txt": rodinia(zero_corner, vector("2 -1 3")),
        "table.csv": table(mixture, vector("150 -4 2.5")),
        "springs.mtx": market_symmetric(springs, "Stiffness of six masses on springs, in N/m"),
        "springs-load.mtx": market_column(product(springs, shifts), "The force on each mass, in N"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[1] / "data"
    parser.add_argument("folder", nargs="?", type=Path, default=default, help="default: data/")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in samples().items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
