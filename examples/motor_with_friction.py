"""Adaptive control: a motor follows a speed despite friction, and a load that suddenly doubles."""

import knr
import numpy as np
from numpy.typing import NDArray

DT = 0.002


def features(speed: NDArray[np.float64]) -> NDArray[np.float64]:
    """A load, viscous friction and dry friction."""
    return np.hstack([np.ones_like(speed), speed, np.tanh(speed)])


def run(law: str) -> float:
    controller = knr.AdaptiveController(features, [[DT]], law, bounds=(-200, 200), forgetting=0.999)
    noise = np.random.default_rng(0).normal(0, 0.002, 10_000)
    speed, errors = np.zeros(1), []
    for step in range(10_000):
        wanted, slope = 30 * np.sin(2 * step * DT), 60 * np.cos(2 * step * DT)
        torque = controller.act(speed, slope + 5 * (wanted - speed))
        predicted = speed + DT * torque
        load = 10 if step < 4000 else 20
        speed = predicted - DT * (load + 0.5 * speed + 8 * np.tanh(speed)) + noise[step]
        controller.observe(speed, predicted)
        errors.append(30 * np.sin(2 * (step + 1) * DT) - speed[0])
    print(law, "weights:", controller.weights.round(2))
    return float(np.sqrt(np.mean(np.square(errors[-2000:]))))


without = run("none")
for name in ("gradient", "newton", "rls"):
    error = run(name)
    print(f"{name}: {error:.3f} rad/s, against {without:.3f} without adaptation")
    assert error < without / 10
