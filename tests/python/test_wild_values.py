"""One wild reward or observation must not ruin an agent, and rare real ones must be learned."""

from types import SimpleNamespace

import knr
import numpy as np
import pytest
from command import rows, summary, write

BOX = SimpleNamespace(low=-np.ones(1), high=np.ones(1))


def spoiled(gymnasium, name, when, reward=None, offset=0, at_an_end=False):
    """From that step of the run on, it spoils one step. The true returns are in `returns`."""

    class Spoiling(gymnasium.Wrapper):
        left, returns = when, []

        def reset(self, **arguments):
            self.returns.append(0)
            return super().reset(**arguments)

        def step(self, action):
            observation, earned, terminated, *rest = super().step(action)
            self.returns[-1] += earned
            self.left -= 1
            if self.left <= 0 and (terminated or not at_an_end):
                self.left, earned = np.inf, earned if reward is None else reward
                observation = observation + offset
            return observation, earned, terminated, *rest

    return Spoiling(gymnasium.make(name))


@pytest.fixture(scope="module")
def clean_pendulum():
    return {}


@pytest.mark.parametrize(
    "spoiling",
    [
        {"when": 450, "reward": -5000},
        {"when": 250, "reward": 5000},
        {"when": 1, "reward": -5000},
        {"when": 450, "offset": np.array([0, 0, 1000])},
        {"when": 3, "offset": np.array([1000, 0, 0])},
        {"when": 200, "offset": np.array([0, 1000, 0])},
        {"when": 330, "offset": np.array([0.5, 0, 0])},
    ],
    ids=str,
)
def test_the_pendulum_is_learned_as_without_it(gymnasium, clean_pendulum, spoiling):
    if not clean_pendulum:
        clean_pendulum["returns"] = knr.learn(gymnasium.make("Pendulum-v1"), 6, 1).returns
    env = spoiled(gymnasium, "Pendulum-v1", **spoiling)
    assert knr.learn(env, 6, 1).agent.outliers == 1
    assert np.mean(env.returns[3:]) > np.mean(clean_pendulum["returns"][3:]) - 50


@pytest.mark.parametrize("spoiling", [{"when": 450}, {"when": 5}, {"when": 18}])
def test_the_pole_is_balanced_after_one_reward_of_1000(gymnasium, spoiling):
    env = spoiled(gymnasium, "CartPole-v1", reward=1000, **spoiling)
    assert knr.learn(env, 7, 1).agent.outliers == 1
    assert env.returns[-1] == 500


def test_a_wild_final_reward_does_not_make_termination_pay():
    agent, random = (
        knr.Agent(SimpleNamespace(low=-9 * BOX.high, high=9 * BOX.high), BOX),
        np.random.default_rng(0),
    )
    for episode in range(12):
        states = [0.0]
        while abs(states[-1]) < 1:
            states.append(states[-1] + 0.3 * random.uniform(-1, 1))
        rewards = np.ones(len(states) - 1)
        rewards[-1] = 1000 if episode == 1 else 1
        agent.add_episode(states, np.diff(states) / 0.3, rewards, True)
    assert agent.outliers == 1
    x = np.array([0.5])
    agent.begin_episode()
    for _ in range(40):
        u = agent.act(x)
        agent.observe(x, u, 1, x := x + 0.3 * u)
        assert abs(x[0]) < 1


def test_a_rare_reward_that_can_be_had_again_is_learned(gymnasium):
    class Gate(gymnasium.Env):
        """A pull to the left, and a toll of 200 on the one step that passes x = -1."""

        observation_space = gymnasium.spaces.Box(-2, 2, (1,), np.float64)
        action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float64)

        def reset(self, *, seed=None, options=None):
            self.x = np.ones(1)
            return self.x, {}

        def step(self, action):
            before, self.x = self.x[0], np.clip(self.x + 0.1 * action, -2, 2)
            toll = 200 * (before >= -1 > self.x[0])
            return self.x, -self.x[0] / 10 - toll, False, False, {}

    result = knr.learn(Gate(), 10, 1, steps=50)
    assert min(result.returns) < -150 and min(result.returns[-3:]) > -10
    assert result.agent.outliers == 0


def test_an_agent_goes_on_after_saving_with_its_doubts(gymnasium):
    agent = knr.learn(spoiled(gymnasium, "Pendulum-v1", 50, reward=-5000), 1, steps=60).agent
    agent.save("agent.knr")
    twin = knr.Agent.load("agent.knr")
    assert twin.outliers == 1
    first, second = (
        knr.run(gymnasium.make("Pendulum-v1"), 1, steps=60, controller=a) for a in (agent, twin)
    )
    assert first.returns == second.returns


def test_a_fit_reports_the_wild_values_of_its_log():
    summary("run", "pendulum", "--agent", "random", "--episodes", 4, "--no-oracle", "--out", "a")
    table = rows("a/trajectories.csv")
    header, lines = ",".join(table[0]), [",".join(row.values()) for row in table]
    test = write("test.csv", "\n".join([header, *lines[:600]]))
    table[300]["x2"] = str(float(table[300]["x2"]) + 2)
    lines[300] = ",".join(table[300].values())
    errors = []
    for file, count in ((test, 0), (write("wild.csv", "\n".join([header, *lines[:600]])), 1)):
        fitted = summary("fit", file, "--state", "x0,x1,x2", "--control", "u0", "--out", count)
        assert fitted["outliers"] == count
        errors.append(summary("score", f"{count}/model.knr", test)["rmse"]["x2"])
    assert errors[1] < 1.25 * errors[0]


def test_a_reward_function_that_gives_only_nan_is_refused():
    with pytest.raises(ValueError, match="not a finite number"):
        knr.Agent(BOX, BOX, reward=lambda x, u: np.nan * x[:, 0]).act([0])
    partly = knr.Agent(BOX, BOX, reward=lambda x, u: np.where(x[:, 0] > 0.5, 1, np.nan))
    assert abs(partly.act([0])[0]) <= 1
