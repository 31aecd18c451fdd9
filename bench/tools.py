"""Robots, adaptive control, certificates and imitation."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import knr
import numpy as np
from scipy.linalg import blas
from timing import native, row, table, timed

LAWS = ["gradient", "newton", "rls", "velocity-gradient"]


def mujoco() -> None:
    table("a falling chain", "rollouts on one thread, ms", "over bare mj_step", "second core")
    for links in (2, 12):
        one, two = (native("mujoco-rollouts", links, threads=n)["ms"] for n in (1, 2))
        row(f"{links} links", one, one / native("mujoco-bare", links, threads=1)["ms"], one / two)


def numpy_step(law: str, size: int, symmetric: bool) -> Callable[[Any, Any], None]:
    """Features, control and update, with B = (0, 0, 0, 1). It checks and scales nothing.

    With `symmetric`, it calls BLAS to update one triangle in place.
    """
    omega, b = np.random.default_rng(100).normal(size=(size // 2, 4)), np.eye(4)[3]
    alpha, inverse = np.zeros(size), np.asfortranarray(np.eye(size))

    def step(x: Any, error: Any) -> None:
        nonlocal alpha, inverse
        angles = omega @ x
        phi = np.concatenate([np.cos(angles), np.sin(angles)])
        residual = b @ error + phi @ alpha
        if law in ("newton", "rls"):
            g = residual * phi if law == "newton" else phi
            gain = blas.dsymv(1, inverse, g) if symmetric else inverse @ g
            share = 1 / (1 + gain @ g)
            if symmetric:
                blas.dsyr(-share, gain, a=inverse, overwrite_a=True)
            else:
                inverse -= np.outer(share * gain, gain).T
            alpha -= (share * (1e-3 if law == "newton" else residual)) * gain
        else:
            alpha -= (1e-3 * residual) * phi

    return step


def adaptive() -> None:
    table("step at 400 features, µs", "C++", "99.9th percentile", "Python", "NumPy", "with BLAS")
    rows = list(np.random.default_rng(100).normal(size=(2002, 4)))
    for number, law in enumerate(LAWS, 1):
        controller = knr.AdaptiveController(knr.fourier_features([1] * 4, 400), [0, 0, 0, 1], law)

        def ours(x: Any, error: Any, controller: knr.AdaptiveController = controller) -> None:
            controller.act(x)
            controller.observe(error, x, None, error)

        medians = []
        for step in (ours, numpy_step(law, 400, False), numpy_step(law, 400, True)):
            stamps = [time.perf_counter()]
            for x, error in zip(rows, rows[1:], strict=False):
                step(x, error)
                stamps.append(time.perf_counter())
            medians.append(1e6 * float(np.median(np.diff(stamps))))
        direct = native("adaptive-step", number, 400, threads=1)
        row(law, direct["median_us"], direct["p999_us"], *medians)


def certificates() -> None:
    table("knr certify", "trajectories", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for system in ("pendulum", "van-der-pol"):
            for function, count in (("auto", 2000), ("auto", 20_000), ("network", 2000)):
                options = [
                    "--set",
                    f"task.trajectories={count}",
                    "--set",
                    f"certify.function={function}",
                ]
                out = Path(folder, f"{system}{function}{count}")
                row(
                    f"{system}, {function}",
                    count,
                    *timed("certify", system, "--seed", 100, *options, "--out", out),
                )


def imitation() -> None:
    table("knr imitate tunable", "trajectories", "training, s", "all, s", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        methods = ["bc", "smile", "dagger", "cmile", "cmile-agg"]
        for method, count in [
            *((method, 250) for method in methods),
            ("bc", 2500),
        ]:
            out = Path(folder, f"{method}{count}")
            options = ["--method", method, "--set", f"task.trajectories={count}", "--seed", 100]
            usage = timed("imitate", "tunable", *options, "--out", out)
            row(
                method,
                count,
                json.loads((out / "summary.json").read_text())["training_seconds"],
                *usage,
            )


ALL = (mujoco, adaptive, certificates, imitation)
