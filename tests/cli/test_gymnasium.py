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


def hopper_reward(x, u):
    return x[5] - 3 * (x[0] - 1.3) ** 2 - 0.1 * u @ u + 1


# Gymnasium's name; its qpos and qvel from our observation; and our reward.
ROBOTS = {
    "inverted-pendulum": (
        "InvertedPendulum-v5",
        lambda x: (x[:2], x[2:]),
        lambda x, _: -(x[1] ** 2),
    ),
    "reacher": (
        "Reacher-v5",
        lambda x: (np.r_[np.arctan2(x[2:4], x[:2]), x[4:6]], np.r_[x[6:8], 0, 0]),
        lambda x, u: -np.hypot(*x[8:]) - u @ u,
    ),
    "hopper": ("Hopper-v5", lambda x: (np.r_[0, x[:5]], x[5:]), hopper_reward),
}


@pytest.mark.parametrize("task", ROBOTS)
def test_every_step_of_a_robot_agrees_under_the_same_mujoco(task):
    need("gymnasium", find_spec("gymnasium"))
    import gymnasium
    import knr

    name, state_of, reward_of = ROBOTS[task]
    ours, theirs = knr.make(task), gymnasium.make(name).unwrapped
    assert np.array_equal(ours.action_space.high, theirs.action_space.high)
    random = np.random.default_rng(0)
    for seed in range(3):
        x, done = ours.reset(seed=seed)[0], False
        theirs.reset(seed=seed)
        while not done:
            u = random.uniform(ours.action_space.low, ours.action_space.high)
            theirs.set_state(*state_of(x))
            expected = theirs.step(u)[0]
            if task == "hopper":  # whose velocities Gymnasium clips
                expected[5:] = theirs.data.qvel
            after, reward, _, done, _ = ours.step(u)
            assert reward == pytest.approx(reward_of(x, u), abs=1e-12)
            x = after
            # The elbow's angle is not told apart from one a whole turn away.
            if task != "reacher" or x[1] > -0.95:
                assert x == pytest.approx(expected, abs=1e-4)
