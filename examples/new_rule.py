"""Compares a new exploration rule with the built-in ones on a new task, over 20 seeds."""

import knr
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

Array = NDArray[np.float64]


def wells(x: Array, u: Array) -> Array:
    """A ball in a double-well potential, with one row for each sample."""
    speed = x[:, 1] + 0.2 * (x[:, 0] - x[:, 0] ** 3 - 0.2 * x[:, 1] + u[:, 0])
    return np.column_stack([x[:, 0] + 0.2 * speed, speed])


def timid(posterior: knr.Posterior, rng: np.random.Generator) -> Array:
    """Thompson sampling with half the spread."""
    return (posterior.mean + posterior.draw(rng)) / 2


task = knr.Task(
    Box(-np.inf, np.inf, (2,)),
    Box(-0.5, 0.5, (1,)),
    dynamics=wells,
    reward=lambda x, u: -((x[:, 0] - 1) ** 2) - 0.1 * x[:, 1] ** 2 - 0.01 * u[:, 0] ** 2,
    start=lambda rng: [rng.uniform(-1.2, -0.8), 0],
    noise=0.02,
    steps=30,
    horizon=20,
    name="wells",
)
methods: dict[str, dict[str, object]] = {"timid": {"agent": timid}}
methods |= {name: {"agent": name} for name in ("thompson", "optimistic")}
knr.sweep(task, methods, seeds=range(20), episodes=4, out="runs/rule")
print("The regret curves and their intervals are in runs/rule/report.html")
