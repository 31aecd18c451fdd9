"""Gymnasium's usual wrappers and spaces give the bare environment's result."""

import pickle
import threading

import knr
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("gymnasium")


def learn(env, episodes=2, **arguments):
    return knr.learn(env, episodes, 1, steps=60, quiet=True, **arguments)


@pytest.mark.parametrize(
    "names",
    [
        "ClipAction",
        "NormalizeObservation",
        "NormalizeReward",
        "ClipAction RecordEpisodeStatistics NormalizeObservation",
    ],
)
def test_a_wrapper_changes_nothing(gymnasium, names):
    env = gymnasium.make("Pendulum-v1")
    bare = learn(env).returns
    for name in names.split():
        env = getattr(gymnasium.wrappers, name)(env)
    assert learn(env).returns == bare


def test_a_wrapper_that_relies_on_normalised_values_is_named(gymnasium):
    fresh = gymnasium.wrappers.NormalizeReward(gymnasium.make("Pendulum-v1"))
    with pytest.raises(ValueError, match="ClipReward lies outside a NormalizeReward"):
        knr.learn(gymnasium.wrappers.ClipReward(fresh, -10, 10))


def test_statistics_that_have_seen_data_are_kept(gymnasium):
    env = gymnasium.wrappers.NormalizeObservation(gymnasium.make("Pendulum-v1"))
    for seed in range(50):
        env.reset(seed=seed)
    mean = env.obs_rms.mean.copy()
    assert knr.learn(env, 4, 1).returns[-1] > -400 and np.array_equal(env.obs_rms.mean, mean)


@pytest.mark.parametrize("kind", ["Dict", "Tuple"])
def test_nested_observations_are_flattened(gymnasium, kind):
    spaces, env = gymnasium.spaces, gymnasium.make("Pendulum-v1")
    bare = learn(env).returns
    parts = spaces.Box(-1, 1, (2,)), spaces.Box(-8, 8, (1,))
    if kind == "Dict":
        space = spaces.Dict({"angle": parts[0], "speed": spaces.Tuple(parts[1:])})
        wrapped = gymnasium.wrappers.TransformObservation(
            env, lambda x: {"speed": (x[2:],), "angle": x[:2]}, space
        )
    else:
        wrapped = gymnasium.wrappers.TransformObservation(
            env, lambda x: (x[:2], x[2:]), spaces.Tuple(parts)
        )
    result = learn(wrapped)
    assert result.returns == bare
    result.agent.save("agent.knr")
    observation = wrapped.reset(seed=0)[0]
    assert env.action_space.contains(knr.Agent.load("agent.knr").act(observation))


def test_finite_parts_of_an_observation_have_no_order(gymnasium):
    spaces, goals = gymnasium.spaces, [0.8, -0.8, 0.4, -0.4]

    class Errand(gymnasium.Env):
        observation_space = spaces.Dict(
            {
                "at": spaces.Box(-1, 1),
                "errand": spaces.Discrete(4, start=3),
                "lit": spaces.MultiBinary(2),
            }
        )
        action_space = spaces.Box(-1, 1)
        episodes = 0

        def reset(self, *, seed=None, options=None):
            self.x, self.errand, self.episodes = np.zeros(1), self.episodes % 4, self.episodes + 1
            return self.observe(), {}

        def observe(self):
            return {"at": self.x, "errand": 3 + self.errand, "lit": np.int8([1, 0])}

        def step(self, action):
            self.x = np.clip(self.x + 0.2 * action, -1, 1)
            return self.observe(), -((self.x[0] - goals[self.errand]) ** 2), False, False, {}

    result = knr.learn(Errand(), 12, 1, steps=25)
    assert result.agent.model.features.inputs == 1 + 4 + 2 + 1 and min(result.returns[-4:]) > -1.5
    with pytest.raises(ValueError, match="no order"):
        knr.Agent(spaces.Discrete(1000), spaces.Box(-1, 1))


@pytest.mark.parametrize("agent", ["thompson", "optimistic"])
def test_a_grid_world_is_solved(gymnasium, agent):
    env = gymnasium.make("CliffWalking-v1")
    result = knr.learn(env, 15, 1, agent=agent, out="a")
    assert result.returns[-3:] == [-13] * 3  # the shortest path
    assert knr.evaluate(pickle.loads(pickle.dumps(result.agent)), env, 1) == [-13]
    assert result.agent.outliers == 0


def test_a_slippery_grid_world_is_learned(gymnasium):
    env = gymnasium.make("FrozenLake-v1")
    agent = knr.learn(env, 600, 1, quiet=True).agent
    assert np.mean(knr.evaluate(agent, env, 300)) > 0.6  # the best policy wins 0.74


def test_a_wild_reward_does_not_ruin_a_table(gymnasium):
    steps = iter(range(10**6))
    env = gymnasium.wrappers.TransformReward(
        gymnasium.make("CliffWalking-v1"), lambda r: 5000 if next(steps) == 100 else r
    )
    result = knr.learn(env, 15, 1)
    assert result.returns[-1] == -13 and result.agent.outliers == 1


def test_a_reset_within_the_last_step_is_no_transition(gymnasium):
    bare = knr.learn(gymnasium.make("CartPole-v1"), 2, 1, steps=60, out="bare")
    mode = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    vector = gymnasium.make_vec("CartPole-v1", 1, "sync", vector_kwargs=mode)
    result = knr.learn(vector, 2, 1, steps=60)
    assert result.returns == bare.returns and bare.returns[0] < 60
    assert np.array_equal(result.agent.model.posterior.mean, bare.agent.model.posterior.mean)


def test_the_oracle_loses_nothing_that_a_copy_would(gymnasium):
    def still(x, u):
        return x

    env = gymnasium.make("Pendulum-v1", g=0)
    reading = gymnasium.wrappers.TransformReward(env, lambda _: env._elapsed_steps)
    result = knr.learn(reading, 1, steps=5, oracle=still, agent="random")
    assert result.oracle_returns == result.returns == [15]

    locked = gymnasium.make("Pendulum-v1")
    locked.unwrapped.lock = threading.Lock()
    assert len(knr.learn(locked, 1, steps=5, oracle=still).regrets) == 1
