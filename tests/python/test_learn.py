import json
import runpy
from pathlib import Path

import knr
import numpy as np
import pytest
from command import ROOT, call, need, rows, summary

pytestmark = pytest.mark.usefixtures("gymnasium")


def true_pendulum(x, u):
    speed = np.clip(x[:, 2] + 0.05 * (15 * x[:, 1] + 3 * u[:, 0]), -8, 8)
    angle = np.arctan2(x[:, 1], x[:, 0]) + 0.05 * speed
    return np.column_stack([np.cos(angle), np.sin(angle), speed])


def test_learn_shows_progress_and_writes_a_result_folder(gymnasium, capsys):
    result = knr.learn(gymnasium.make("Pendulum-v1"), 4, seed=1, out="a", oracle=true_pendulum)
    assert "4/4" in capsys.readouterr().err
    assert result.regrets[-1] < 130 and result.oracle_returns[-1] > -400
    saved = json.loads(Path("a/summary.json").read_text())
    assert saved["returns"] == pytest.approx(result.returns)
    assert saved["cumulative_regret"] == pytest.approx(sum(result.regrets))
    assert len(rows("a/trajectories.csv")) == 800 and Path("a/report.html").exists()
    assert summary("report", "a")["groups"][0]["task"] == "Pendulum-v1"
    with pytest.raises(ValueError, match="not empty"):
        knr.learn(gymnasium.make("Pendulum-v1"), 1, out="a")
    again = knr.learn(gymnasium.make("Pendulum-v1"), 2, seed=1, threads=1, quiet=True)
    assert again.returns == result.returns[:2] and capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "episodes", "least"),
    [
        ("Acrobot-v1", 4, -160),  # seeks a termination
        ("Levitator-v0", 3, 300),  # avoids one
        ("MountainCarContinuous-v0", 2, 85),  # pays for effort, to find a sparse reward
        ("Vessel-v0", 3, -20),
        ("BlindPendulum-v0", 4, -400),
        ("LatePendulum-v0", 4, -400),
    ],
)
def test_it_learns_what_real_environments_need(gymnasium, name, episodes, least):
    assert knr.learn(gymnasium.make(name), episodes).returns[-1] >= least


def test_it_tries_other_ends_until_it_lands(gymnasium):
    assert knr.learn(gymnasium.make("Lander-v0"), 10, quiet=True).returns[-1] > 50


def test_noise_on_the_reward_does_not_stop_the_search_for_one(gymnasium):
    from restatements import NoisyReward

    env = NoisyReward(gymnasium.make("MountainCarContinuous-v0"), 1e-4)
    assert knr.learn(env, 2, quiet=True).returns[-1] >= 85


def test_ctrl_c_keeps_the_finished_episodes(gymnasium):
    class Interrupting(gymnasium.Wrapper):
        left = 250

        def step(self, action):
            self.left -= 1
            if self.left == 0:
                raise KeyboardInterrupt
            return super().step(action)

    with pytest.raises(KeyboardInterrupt):
        knr.learn(Interrupting(gymnasium.make("Pendulum-v1")), out="a")
    assert len(json.loads(Path("a/summary.json").read_text())["returns"]) == 1


@pytest.mark.filterwarnings("ignore")
def test_every_task_is_a_gymnasium_environment():
    from gymnasium.utils.env_checker import check_env

    for name in json.loads(call("tasks", "--json").stdout)["tasks"]:
        check_env(knr.make(name), skip_render_check=True)
    assert knr.learn(knr.make("random-knr", states=3, steps=7), 2).steps == [7, 7]
    env = knr.make("unicycle")
    plan = knr.Planner(env.action_space, "ddp", horizon=20, iterations=99).plan(
        env, env, [-1, -1, 1]
    )
    assert plan.reward == pytest.approx(-249.560898)
    with pytest.raises(ValueError, match='"pendulum"'):
        knr.make("pendulm")


def test_the_example_runs():
    runpy.run_path(str(ROOT / "examples/gymnasium_pendulum.py"))


def test_a_task_file_is_learned_with_the_options_for_contacts(gymnasium):
    need("mujoco", "hopper" in call("tasks").stdout)
    env = gymnasium.Wrapper(knr.make(ROOT / "examples/crane.toml"))  # so the reward is learned too
    result = knr.learn(env, 8, features="network", repeat=2, value=True, quiet=True)
    assert result.agent.options["agent.value"] and max(result.returns[-3:]) > result.returns[0] / 2


def drifting(gymnasium, *bases):
    class Drifting(gymnasium.Env, *bases):
        observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)
        action_space = gymnasium.spaces.MultiDiscrete([3], dtype=np.uint8)

        def __init__(self):
            super().__init__()
            self.wage = 1

        def reset(self, *, seed=None, options=None):
            return np.zeros(1), {}

        def step(self, action):
            assert self.action_space.contains(action)
            return np.zeros(1), np.array([self.wage]), False, False, {}

    return Drifting()


def test_the_oracle_sees_the_environment_as_it_is_now(gymnasium):
    env = gymnasium.wrappers.TimeLimit(drifting(gymnasium, gymnasium.utils.EzPickle), 30)
    env.unwrapped.wage = 5
    result = knr.learn(env, 1, quiet=True, oracle=lambda x, u: x)
    assert result.returns == result.oracle_returns == [150]


def test_a_time_limit_needs_no_spec(gymnasium):
    env = gymnasium.wrappers.TimeLimit(drifting(gymnasium), 1200)
    assert knr.learn(env, 1, quiet=True, agent="random").steps == [1200]
    with pytest.raises(TypeError, match="single"):
        knr.learn(gymnasium.make_vec("Pendulum-v1", 2), 1)
    gymnasium.make(knr.make("pendulum").spec, render_mode=None).reset()
