"""A control step of each planner on the pendulum, beside MPPI in JAX and in NumPy."""

from collections.abc import Callable
from typing import Any

import jax
import knr
import numpy as np
from timing import best_seconds, native, row, table

PLANNERS = ["mppi", "cem", "sampling", "ddp"]
SAMPLES, HORIZON, ITERATIONS = 256, 40, 2
RANDOM = np.random.default_rng(100)
OMEGA, FOURIER, OWN = (0.01 * RANDOM.normal(size=size) for size in ((4, 128), (256, 3), (8, 3)))
START = np.array([-1.0, 0, 0])
Step = Callable[[Any, Any, Any], Any]  # of the array library, states and controls


def true(xp: Any, x: Any, u: Any) -> Any:
    speed = xp.clip(x[:, 2] + 0.05 * (15 * x[:, 1] + 3 * u[:, 0]), -8, 8)
    angle = xp.arctan2(x[:, 1], x[:, 0]) + 0.05 * speed
    return xp.stack([xp.cos(angle), xp.sin(angle), speed], 1)


def own(xp: Any, x: Any, u: Any) -> Any:
    turn = 0.05 * x[:, 2:]
    return x + xp.hstack([x, u, x[:, :2] * xp.sin(turn), x[:, :2] * xp.cos(turn)]) @ OWN


def fourier(xp: Any, x: Any, u: Any) -> Any:
    angles = xp.hstack([x, u]) @ OMEGA
    return x + xp.cos(angles) @ FOURIER[:128] + xp.sin(angles) @ FOURIER[128:]


def cost(xp: Any, x: Any, u: Any) -> Any:
    return xp.arctan2(x[:, 1], x[:, 0]) ** 2 + 0.1 * x[:, 2] ** 2 + 0.001 * u[:, 0] ** 2


def jax_seconds(step: Step) -> float:
    xp = jax.numpy

    @jax.jit
    def control(key: Any, plan: Any) -> Any:
        for noise in jax.random.normal(key, (ITERATIONS, HORIZON, SAMPLES, 1)):
            u, x = xp.clip(plan[:, None] + noise, -2, 2), xp.tile(START, (SAMPLES, 1))
            costs = jax.lax.scan(lambda x, u: (step(xp, x, u), cost(xp, x, u)), x, u)[1]
            plan = xp.einsum("k,hku->hu", jax.nn.softmax(-costs.sum(0)), u)
        return plan

    key, plan = jax.random.key(0), xp.zeros((HORIZON, 1))
    return best_seconds(lambda: control(key, plan).block_until_ready())


def numpy_control() -> None:
    plan = np.zeros((HORIZON, 1))
    for noise in RANDOM.normal(size=(ITERATIONS, HORIZON, SAMPLES, 1)):
        controls, x = np.clip(plan[:, None] + noise, -2, 2), np.tile(START, (SAMPLES, 1))
        total = np.zeros(SAMPLES)
        for u in controls:
            total += cost(np, x, u)
            x = true(np, x, u)
        weights = np.exp(total.min() - total)
        plan = np.einsum("k,hku->hu", weights / weights.sum(), controls)
    x = START[None]
    for u in plan:  # since knr's plan comes with its states and its reward
        total = cost(np, x, u[None])
        x = true(np, x, u[None])


def planners() -> None:
    table("a control step, ms", *PLANNERS, "the peer's MPPI")
    kinds = {"true dynamics": true, "8 features of the user's": own, "default model": fourier}
    for kind, (name, step) in enumerate(kinds.items()):
        ours = (native("planner-step", i, kind)["ms"] for i in range(len(PLANNERS)))
        row(f"C++, {name}; JAX", *ours, 1000 * jax_seconds(step))

    env = knr.make("pendulum")

    def through_python(name: str, dynamics: Any, reward: Any) -> float:
        planner = knr.Planner(env.action_space, name, horizon=HORIZON)
        return 1000 * best_seconds(lambda: planner.plan(dynamics, reward, START))

    row("Python, true dynamics", *(through_python(name, env, env) for name in PLANNERS), "")
    functions = (lambda x, u: true(np, x, u)), (lambda x, u: -cost(np, x, u))
    ours = (through_python(name, *functions) for name in PLANNERS)
    row("Python, NumPy functions; NumPy", *ours, 1000 * best_seconds(numpy_control))
