"""Imitates an expert, and then certifies the policy's closed loop from its trajectories alone."""

import knr
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
DT = 0.05


def step(x: Array, u: Array) -> Array:
    """A spring that pushes outwards."""
    return x + DT * np.column_stack([x[:, 1], 2 * np.sin(x[:, 0]) + u[:, 0]])


def expert(x: Array) -> Array:
    return -2 * np.sin(x[:, :1]) - 2 * x[:, :1] - 2 * x[:, 1:]


random = np.random.default_rng(0)
policy = knr.imitate(step, expert, random.uniform(-2, 2, (100, 2)), horizon=80, method="bc")

states = [random.uniform(-1.5, 1.5, (1000, 2))]
for _ in range(80):
    states.append(step(states[-1], policy(states[-1])))
certificate = knr.certify(np.stack(states, axis=1), discrete=True)
print(certificate)
assert certificate.certified and certificate.error_bound < 0.03
