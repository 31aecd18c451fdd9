"""Fits a model to transitions, and plans on it."""

from types import SimpleNamespace

import knr
import numpy as np

x = np.random.default_rng(0).uniform(-2, 2, size=(500, 1))
u = np.random.default_rng(1).uniform(-1, 1, size=(500, 1))
model = knr.fit(x, u, x + 0.3 * u - 0.2 * np.sin(2 * x))
mean, std = model.predict([[1.0]], [[0.5]])
print(f"the next state is {mean[0, 0]:.4f} ± {std[0, 0]:.1g}")

# A Gymnasium Box will do, or anything with its `low` and `high`.
planner = knr.Planner(SimpleNamespace(low=[-1], high=[1]), "ddp", horizon=20, iterations=50)
plan = planner.plan(model, lambda x, u: -((x[:, 0] - 1) ** 2) - 0.001 * u[:, 0] ** 2, [-1.0])
print(plan.status, "at", plan.states[15])
assert abs(plan.states[15, 0] - 1) < 0.01
