"""Each step of the classic tasks, against Gymnasium's own."""

import math
from importlib.util import find_spec

import numpy as np
import pytest
from command import call, need


def angles(x):
    return [math.atan2(x[i + 1], x[i]) for i in range(0, len(x) - 1, 2)]


# Gymnasium's name; its state and action from ours; and our reward, where it is not Gymnasium's.
TASKS = {
    "pendulum": ("Pendulum-v1", lambda x: [*angles(x[:2]), x[2]], lambda u: np.array([u]), None),
    "cartpole": (
        "CartPole-v1",
        list,
        lambda u: int(u > 0),
        lambda x: math.cos(x[2]) - 0.01 * x[0] ** 2,
    ),
    "mountain-car": ("MountainCarContinuous-v0", list, lambda u: np.array([u]), lambda x: x[0]),
    "acrobot": (
        "Acrobot-v1",
        lambda x: [*angles(x[:4]), *x[4:]],
        lambda u: round(u) + 1,
        lambda x: -x[0] - math.cos(sum(angles(x[:4]))),
    ),
}


@pytest.mark.filterwarnings("ignore:.*terminated = True")
@pytest.mark.parametrize("agent", ["random", "thompson"])
@pytest.mark.parametrize("task", TASKS)
def test_every_step_agrees(task, agent):
    need("gymnasium", find_spec("gymnasium"))
    import gymnasium

    name, state_of, action_of, reward_of = TASKS[task]
    call("run", task, "--agent", agent, "--episodes", 3, "--no-oracle", "--out", "a")
    table = np.loadtxt("a/trajectories.csv", delimiter=",", skiprows=1)
    environment = gymnasium.make(name).unwrapped
    environment.reset(seed=0)
    for row, after in zip(table, table[1:], strict=False):
        x = row[2:-2]
        environment.state = np.array(state_of(x))
        observation, reward, *_ = environment.step(action_of(row[-2]))
        assert row[-1] == pytest.approx(reward_of(x) if reward_of else reward, abs=1e-9)
        if after[0] == row[0]:
            assert after[2:-2] == pytest.approx(observation, rel=1e-6, abs=1e-7)
