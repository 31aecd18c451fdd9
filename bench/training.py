"""Fits of features, beside JAX: a network's time to an error, and the evidence's gradient."""

import time
from typing import Any

import jax
import knr
import numpy as np
from timing import best_seconds, native, row, table

STEPS, HELD_OUT, RATES = 3000, 2000, (1e-3, 3e-3, 1e-2)


def predict(layers: Any, x: Any) -> Any:
    for w, b in layers[:-1]:
        x = jax.numpy.tanh(x @ w + b)
    return x @ layers[-1][0] + layers[-1][1]


def adam(x: Any, u: Any, width: int, steps: int, rate: float) -> tuple[float, float]:
    """Seconds, without compiling, and the error. It has knr's batches and schedule, in floats."""
    widths = [x.shape[1], width, width, u.shape[1]]
    random = np.random.default_rng(100)
    start = [
        (random.normal(0, a**-0.5, (a, b)), np.zeros(b))
        for a, b in zip(widths, widths[1:], strict=False)
    ]
    x, u, start = jax.tree.map(jax.numpy.asarray, (x, u, start))

    def step(state: Any, given: Any) -> Any:
        (layers, mean, square), (batch, size) = state, given
        g = jax.grad(lambda p: ((predict(p, x[batch]) - u[batch]) ** 2).mean())(layers)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, g)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, g)
        layers = jax.tree.map(lambda p, m, s: p - size * m / (s**0.5 + 1e-8), layers, mean, square)
        return (layers, mean, square), None

    zeros, count = jax.tree.map(jax.numpy.zeros_like, start), np.arange(1, steps + 1)
    sizes = rate * np.minimum(count / 20, 1) * (1 - (count - 1) / steps)
    given = random.integers(HELD_OUT, len(x), size=(steps, 128)), sizes
    train = jax.jit(lambda given: jax.lax.scan(step, (start, zeros, zeros), given)[0][0])
    compiled = train.lower(given).compile()
    began = time.perf_counter()
    errors = np.asarray(predict(compiled(given), x[:HELD_OUT]))
    return time.perf_counter() - began, float(np.mean((errors - u[:HELD_OUT]) ** 2) ** 0.5)


def race(states: int, width: int) -> None:
    x = np.random.default_rng(100).normal(size=(20_000 + HELD_OUT, states))
    u, options = np.sin(x[:, :3]), {"imitate.steps": STEPS, "imitate.width": width}
    began = time.perf_counter()
    policy = knr.clone(x[HELD_OUT:], u[HELD_OUT:], options=options)
    ours = time.perf_counter() - began
    target = float(np.mean((policy(x[:HELD_OUT]) - u[:HELD_OUT]) ** 2) ** 0.5)
    # Adam gets its best rate for nothing, and then twice the steps until it is as good or too slow.
    steps, rate = STEPS, min(RATES, key=lambda rate: adam(x, u, width, 4 * STEPS, rate)[1])
    while (last := adam(x, u, width, steps, rate))[1] > target and last[0] < 3 * ours:
        steps *= 2
    row(f"{states} states, two layers of {width}", ours, target, steps, *last)


def training() -> None:
    table("network", f"knr's {STEPS} steps, s", "error", "Adam's steps", "s", "error")
    race(4, 24)
    race(26, 64)
    race(50, 200)


def jax_evidence(rows: int, inputs: int, features: int, outputs: int) -> float:
    xp, random = jax.numpy, np.random.default_rng(100)
    sizes = (rows, inputs), (inputs, features // 2), (rows, outputs)

    def loss(logarithms: Any, z: Any, omega: Any, y: Any) -> Any:
        scales = xp.exp(logarithms)
        angles, size = z / scales[2:] @ omega, scales[1] / (features // 2) ** 0.5
        phi = xp.hstack([scales[0] * z, size * xp.cos(angles), size * xp.sin(angles)])
        factor = xp.linalg.cholesky(phi.T @ phi + xp.eye(phi.shape[1]))
        explained = jax.scipy.linalg.solve_triangular(factor, phi.T @ y, lower=True)
        squares = (y**2).sum(0) - (explained**2).sum(0)
        return rows / 2 * xp.log(squares).sum() + outputs * xp.log(xp.diag(factor)).sum()

    with jax.enable_x64():  # the fits that matter are too ill-conditioned for floats
        data = [xp.asarray(random.normal(size=size)) for size in sizes]
        both, at = jax.jit(jax.value_and_grad(loss)), xp.zeros(2 + inputs)
        return best_seconds(lambda: both(at, *data)[1].block_until_ready())


def evidence() -> None:
    table("evidence and gradient: rows, inputs, features, outputs", "knr, ms", "JAX, ms", "ratio")
    for size in ((300, 4, 256, 3), (2000, 14, 512, 11)):
        ours, theirs = native("evidence", *size)["ms"], 1000 * jax_evidence(*size)
        row(size, ours, theirs, theirs / ours)
