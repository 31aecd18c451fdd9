"""The targets that take over an hour in all."""

import numpy as np
from command import call, summary
from paper import sweep

# Tu, Robey, Zhang and Matni (2022), for p from 1 to 5.
PUBLISHED_GAPS = {
    "bc": [0.615, 1.194, 1.637, 1.976, 2.107],
    "dagger": [0.474, 0.865, 1.199, 1.441, 1.594],
    "cmile": [0.247, 0.737, 1.115, 1.409, 1.570],
    "cmile-agg": [0.239, 0.578, 0.868, 1.111, 1.240],
}


def test_hopper():
    returns = sweep("hopper")("returns")
    assert np.median(returns[:, 40:50].mean(axis=1)) >= 1500
    assert np.median(returns[:, 190:].mean(axis=1)) >= 2245


def test_armhand():
    select = sweep("armhand-models")
    for model in range(7):
        lifts = select("planners.mppi.successes", f"task.planning_model={model}").sum(axis=1)
        print(model, lifts)
        assert lifts.min() >= 4 if model == 0 else lifts.max() <= 1
    for lifts in sweep("armhand")("successes"):
        assert np.convolve(lifts, np.ones(5), "valid").max() >= 4


def test_tunable():
    select = sweep("tunable")
    for method in ("bc", "smile", "dagger", "cmile", "cmile-agg"):
        words = "task.trajectories=250", f"imitate.method={method}"
        gaps = [np.median(select("final_gap", *words, f"task.p={p}")) for p in range(1, 6)]
        assert np.all(np.less(gaps, PUBLISHED_GAPS.get(method, PUBLISHED_GAPS["bc"])))
        assert method in ("smile", "cmile") or (gaps[0] <= 0.005 and gaps[4] <= 0.1)


def test_laikago():
    select = sweep("laikago")
    assert select("expert_survival").min() == 1
    for speed in (0.2, 0.3, 0.4):
        words = f"task.speed={speed}", "imitate.method=cmile-agg"
        assert abs(select("expert_speed", *words)[0] / speed - 1) <= 0.2
        assert select("survival", *words)[0] >= 0.95


def test_distillation():
    call("run", "pendulum", "--seed", 100, "--no-oracle", "--out", "run")
    ran = summary("imitate", "run", "--seed", 100)
    assert ran["policy_return"] >= ran["planner_return"] - 30
