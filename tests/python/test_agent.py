import threading
from types import SimpleNamespace

import knr
import numpy as np
import pytest

PLANE = SimpleNamespace(low=np.full(2, -np.inf), high=np.full(2, np.inf))
FORCE = SimpleNamespace(low=np.float32([-0.3]), high=np.float32([0.7]), dtype=np.float32)


def step(x, u):
    return np.column_stack([x[:, 0] + 0.2 * x[:, 1], 0.9 * x[:, 1] + 0.3 * u[:, 0]])


def reward(x, u):
    return -((x[:, 0] - 1) ** 2) - 0.01 * u[:, 0] ** 2


def drive(agent, steps=40, force=lambda action: action):
    """One episode of a damped mass. Returns the states, the actions and the rewards."""
    states, actions, rewards = [np.zeros(2)], [], []
    agent.begin_episode()
    for _ in range(steps):
        actions.append(agent.act(states[-1]))
        x, u = states[-1][None], np.reshape(force(actions[-1]), (1, 1))
        states.append(step(x, u)[0])
        rewards.append(reward(x, u)[0])
        agent.observe(x[0], actions[-1], rewards[-1], states[-1], False)
    return np.array(states), np.array(actions), np.array(rewards)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"agent": "optimistic"},
        {"reward": reward, "threads": 3},
        {"reward": reward, "planner": "ddp", "horizon": 10, "options": {"planner.samples": 64}},
        {"features": lambda x, u: np.hstack([x, u]), "threads": 3},
        {"features": knr.linear_features(3), "history": 0},
        {"nominal": lambda x, u: step(x, 0.5 * u), "history": 1},
    ],
)
def test_it_learns_and_a_loaded_agent_goes_on_the_same(arguments):
    agent = knr.Agent(PLANE, FORCE, seed=1, **arguments)
    drive(agent)
    drive(agent)
    agent.save("agent.knr")
    code = {key: arguments[key] for key in ("reward", "features", "nominal") if key in arguments}
    states, actions, _ = drive(agent)
    assert states[25:35, 0] == pytest.approx(1, abs=0.08)
    assert actions.dtype == np.float32 and FORCE.low <= actions.min() <= actions.max() <= FORCE.high
    assert np.array_equal(drive(knr.Agent.load("agent.knr", **code))[1], actions)


def test_discrete_actions_are_whole_numbers_in_any_order():
    forces = {3: 0.5, 4: -0.3, 5: 0, 6: 0.1, 7: -0.05}
    agent = knr.Agent(PLANE, SimpleNamespace(n=5, start=3))
    states = [drive(agent, force=forces.__getitem__)[0] for _ in range(4)][-1]
    assert states[25:35, 0] == pytest.approx(1, abs=0.1) and type(agent.act([0, 0])) is int


def test_the_initial_policy_acts_first_and_the_rate_is_limited():
    agent = knr.Agent(PLANE, FORCE, reward=reward, initial_policy=lambda x: [0.5], max_change=0.1)
    episodes = [drive(agent) for _ in range(3)]
    assert episodes[0][1][:10, 0] == pytest.approx([0.1, 0.2, 0.3, 0.4] + [0.5] * 6)
    for _, actions, _ in episodes:
        assert np.abs(np.diff(actions[:, 0], prepend=0)).max() <= 0.1 + 1e-6
    assert episodes[-1][0][28:38, 0] == pytest.approx(1, abs=0.08)


def test_it_starts_from_logs_or_a_model():
    states, actions, rewards = drive(knr.Agent(PLANE, FORCE, agent="random"), 60)
    from_logs = knr.Agent(PLANE, FORCE)
    from_logs.add_episode(states, actions, rewards)
    knr.fit(states[:-1], actions, states[1:]).save("m.knr")
    for agent in (from_logs, knr.Agent(PLANE, FORCE, reward=reward, model="m.knr")):
        assert drive(agent)[0][15:30, 0] == pytest.approx(1, abs=0.1)


def test_a_budget_cuts_planning_short():
    calls = []
    agent = knr.Agent(
        PLANE,
        FORCE,
        reward=lambda x, u: calls.append(len(x)) or reward(x, u),
        horizon=5,
        options={"planner.iterations": 9, "agent.renew": False},
    )
    drive(agent, 12)
    for budget, iterations in ((None, 9), (0, 1)):
        calls.clear()
        agent.act([0, 0], budget)
        assert calls == [256 * 5] * iterations  # one call for all samples and steps


def test_an_exception_in_a_callable_comes_out_as_itself_and_the_agent_lives():
    class Mine(Exception):
        pass

    def sometimes(x, u):
        if x[0, 0] > 50:
            raise Mine
        return reward(x, u)

    agent = knr.Agent(PLANE, FORCE, reward=sometimes, threads=2)
    drive(agent)
    with pytest.raises(Mine):
        agent.act([99, 0])
    assert drive(agent)[0][30, 0] == pytest.approx(1, abs=0.08)


def test_agents_run_side_by_side_and_one_agent_is_not_entered_twice():
    results = []
    threads = [
        threading.Thread(
            target=lambda: results.append(drive(knr.Agent(PLANE, FORCE, reward=reward))[1])
        )
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 3 and np.array_equal(results[0], results[2])
    agent = knr.Agent(PLANE, FORCE, reward=lambda x, u: agent.act([0, 0]))
    with pytest.raises(RuntimeError, match="in use"):
        drive(agent)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"agent": "thomson"}, ValueError, '"thompson"'),
        ({"planner": "mpc"}, ValueError, '"mppi"'),
        ({"horizon": -1}, ValueError, "planner.horizon"),
        ({"horizon": [3]}, TypeError, "planner.horizon"),
        ({"seed": -1}, ValueError, "seed"),
        ({"threads": -1}, ValueError, "threads"),
        ({"reward": 1}, TypeError, "reward"),
        ({"reward": lambda x, u: x}, ValueError, "reward returned the shape"),
        ({"reward": lambda x, u: None}, TypeError, "reward must return"),
        ({"features": lambda x, u: x[:, 0]}, ValueError, "features returned the shape"),
        ({"features": knr.linear_features(2)}, ValueError, "2 inputs"),
        ({"initial_policy": lambda x: [1, 2]}, ValueError, "initial policy"),
        ({"max_change": 0}, ValueError, "max_change"),
        ({"rewards": reward}, TypeError, "rewards"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        drive(knr.Agent(PLANE, FORCE, **arguments))


def test_bad_steps_are_refused():
    agent = knr.Agent(PLANE, FORCE)
    with pytest.raises(ValueError, match="reward is nan"):
        agent.observe([0, 0], [0], None, [0, 0])
    with pytest.raises(ValueError, match="observation has 3 entries"):
        agent.act([0, 0, 0])
    with pytest.raises(TypeError, match="observation_space"):
        knr.Agent({"a": PLANE}, FORCE)
    assert agent.model.posterior.count == 0
