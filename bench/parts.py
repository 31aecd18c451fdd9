"""The parts of a model, through Python, each beside the same work in NumPy and SciPy."""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import knr
import numpy as np
from scipy import linalg, spatial
from timing import best_seconds, native, row, table, timed

RANDOM = np.random.default_rng(100)


def compare(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    mine, other = best_seconds(ours), best_seconds(theirs)
    row(name, 1000 * mine, 1000 * other, other / mine)


def maps_at(rows: int, inputs: int, size: int) -> None:
    z, omega = RANDOM.normal(size=(rows, inputs)), RANDOM.normal(size=(inputs, size // 2))
    fourier = knr.fourier_features([1] * inputs, size)
    compare(
        f"Fourier, {rows} × {size}",
        lambda: fourier(z),
        lambda: np.sqrt(2 / size) * np.hstack([np.cos(angles := z @ omega), np.sin(angles)]),
    )
    landmarks = RANDOM.normal(size=(size, inputs))
    nystrom, whitener = knr.nystrom_features([1] * inputs, landmarks), RANDOM.random((size, size))
    compare(
        f"Nyström, {rows} × {nystrom.size}",
        lambda: nystrom(z),
        lambda: np.exp(-0.5 * spatial.distance.cdist(z, landmarks, "sqeuclidean")) @ whitener,
    )
    cubic, padded = knr.polynomial_features(inputs, 3), np.hstack([np.ones((rows, 1)), z])
    i, j, k = np.array(list(itertools.combinations_with_replacement(range(inputs + 1), 3))).T
    compare(
        f"cubic, {rows} × {cubic.size}",
        lambda: cubic(z),
        lambda: padded[:, i] * padded[:, j] * padded[:, k],
    )


def maps() -> None:
    table("features, rows × size", "knr, ms", "NumPy, ms", "ratio")
    maps_at(3, 5, 90)
    maps_at(20_000, 9, 600)


def posterior_at(size: int, rows: int) -> None:
    phi, y = RANDOM.normal(size=(rows, size)), RANDOM.normal(size=(rows, 4))
    ours, covariance = knr.Posterior(size, 1, [1] * 4), np.asfortranarray(np.eye(size))

    def ours_whole() -> Any:
        fresh = knr.Posterior(size, 1, [1] * 4)
        fresh.add(phi, y)
        return fresh.mean

    def plain_whole() -> Any:
        return linalg.cho_solve(linalg.cho_factor(phi.T @ phi + np.eye(size)), phi.T @ y)

    def plain_row() -> None:
        gain = linalg.blas.dsymv(1, covariance, phi[0])
        linalg.blas.dsyr(-1 / (1 + gain @ phi[0]), gain, a=covariance, overwrite_a=True)

    compare(f"one row, {size} features", lambda: ours.add(phi[:1], y[:1]), plain_row)
    compare(f"a fit, {rows} × {size}", ours_whole, plain_whole)
    factor = np.linalg.cholesky(phi.T @ phi + np.eye(size))
    compare(
        f"variances, {rows} × {size}",
        lambda: ours.leverages(phi),
        lambda: np.sum(
            linalg.solve_triangular(factor, phi.T, lower=True, check_finite=False) ** 2, 0
        ),
    )


def posterior() -> None:
    table("posterior", "knr, ms", "BLAS and LAPACK, ms", "ratio")
    posterior_at(70, 300)
    posterior_at(900, 12_000)


def files() -> None:
    table("files", "knr, ms", "NumPy, ms", "ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values = RANDOM.normal(size=(400_000, 8))
        np.savetxt(
            folder / "log.csv", values, "%.9g", ",", header=",".join("abcdefgh"), comments=""
        )
        ours = native("read-log", *values.shape)["ms"]
        theirs = 1000 * best_seconds(
            lambda: np.loadtxt(folder / "log.csv", delimiter=",", skiprows=1)
        )
        row("reading a log of 400,000 × 8", ours, theirs, theirs / ours)

        x, u = values[:, :6], values[:, 6:]
        model = knr.fit(x, u, np.sin(x), options={"model.features": 64})
        model.save(folder / "model.knr")
        same = RANDOM.normal(size=(folder / "model.knr").stat().st_size // 8)
        size = f"{same.nbytes / 1e6:.0f} MB"
        compare(
            f"saving {size}",
            lambda: model.save(folder / "model.knr"),
            lambda: np.savez(folder / "model.npz", same),
        )
        compare(
            f"loading {size}",
            lambda: knr.Model.load(folder / "model.knr"),
            lambda: np.load(folder / "model.npz")["arr_0"],
        )
        short = ["run", "maze", "--episodes", 1, "--set", "task.steps=1", "--out"]
        row(
            "a run of one step, report included",
            1000 * min(timed(*short, folder / str(i))[0] for i in range(9)),
            "",
            "",
        )


ALL = (maps, posterior, files)
