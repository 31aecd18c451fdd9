"""Learns a mass on a spring from noisy positions alone, and runs the model free."""

import knr
import numpy as np
from numpy.typing import NDArray


def record(seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """400 rows of the position and the force. The force acts two rows late."""
    random = np.random.default_rng(seed)
    forces, positions, x, v = random.uniform(-1, 1, 400), np.zeros(400), 0.0, 0.0
    for t in range(400):
        positions[t] = x + random.normal(0, 0.003)
        v += 0.3 * ((forces[t - 2] if t >= 2 else 0) - x - x**3 - 0.4 * v)
        x += 0.3 * v
    return positions, forces


model = knr.identify(*record(1))
print(f"history {model.history}, shift {model.control_shift}, sensor noise {model.sensor_noise}")

positions, forces = record(2)
mean, std = model.simulate(positions[:20], forces)
error = np.sqrt(np.mean((mean[:, 0] - positions) ** 2))
print(f"the free run is off by {error:.4f}")
assert error < 0.005
