"""Seconds for one iteration of Crocoddyl's DDP on its built-in linear-quadratic model.

Usage: crocoddyl_lqr.py STATES CONTROLS HORIZON
"""

import sys
import time

import crocoddyl
import numpy as np

states, controls, horizon = (int(word) for word in sys.argv[1:4])
model = crocoddyl.ActionModelLQR(states, controls)
solver = crocoddyl.SolverDDP(crocoddyl.ShootingProblem(np.ones(states), [model] * horizon, model))
best = float("inf")
for _ in range(50):
    start = time.perf_counter()
    solver.solve([], [], 1)
    best = min(best, time.perf_counter() - start)
print(best)
