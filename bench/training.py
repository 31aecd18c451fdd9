"""The time that a network takes to reach an error, beside Adam in JAX."""

import time
from typing import Any

import jax
import knr
import numpy as np
from timing import row, table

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
    errors = np.asarray(predict(jax.block_until_ready(compiled(given)), x[:HELD_OUT]))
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
