"""Writes linear systems for gaussian, and reads its answers."""

import numpy as np


def random_system(n, seed=1):
    """Values that fp32 holds exactly, so that both precisions solve the same system."""
    generator = np.random.default_rng(seed)
    a, b = generator.normal(size=(n, n)), generator.normal(size=n)
    return a.astype(np.float32).astype(float), b.astype(np.float32).astype(float)


def with_singular_values(values, seed=2):
    generator = np.random.default_rng(seed)
    left, right = (np.linalg.qr(generator.normal(size=(len(values),) * 2))[0] for _ in "lr")
    return left * values @ right


def write_table(folder, a, b=None):
    path = folder / "system.txt"
    np.savetxt(path, a if b is None else np.column_stack([a, b]), "%.17g")
    return path


def solve(gpubench, folder, *arguments, **options):
    """The result, and the x that --solution wrote."""
    path = folder / "x.txt"
    result = gpubench.json("gaussian", *arguments, "--solution", path, **options).result
    return result, np.loadtxt(path, ndmin=1)


def backward_error(a, x, b):
    a, x = a.astype(np.longdouble), x.astype(np.longdouble)
    scale = np.abs(a).sum(axis=1).max() * np.abs(x).max() + np.abs(b).max()
    return float(np.abs(a @ x - b).max() / scale)
