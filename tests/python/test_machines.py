"""Limits, fallbacks, references, recordings and distilling, through Python."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import knr
import numpy as np
import pytest
from command import ROOT

PLANE = SimpleNamespace(low=np.full(2, -np.inf), high=np.full(2, np.inf))
FORCE = SimpleNamespace(low=[-1.0], high=[1.0])
WALLS = ([-1, -np.inf], [1, np.inf])
SMALL = {"model.features": 32, "planner.samples": 64}


def step(x, u):
    speed = 0.95 * x[:, 1] + 0.1 * u[:, 0]
    return np.column_stack([x[:, 0] + 0.2 * speed, speed])


def tracking(x, u, r):
    return -((x[:, 0] - r[:, 0]) ** 2) - 1e-3 * u[:, 0] ** 2


def centre(x):
    return [-x[0] - x[1]]


def drive(agent, steps, **keywords):
    states, rng = [np.zeros(2)], np.random.default_rng(0)
    agent.begin_episode()
    for _ in range(steps):
        action = agent.act(states[-1], **keywords)
        states.append(step(states[-1][None], action[None])[0] + rng.normal(0, 1e-3, 2))
        agent.observe(states[-2], action, -abs(states[-2][0]), states[-1])
        agent.refine()
    return np.array(states)


def test_the_ball_and_beam_example():
    runpy.run_path(str(ROOT / "examples/ball_and_beam.py"), run_name="__main__")


def test_limits_and_a_constraint_hold_in_a_recorded_loop():
    keywords = {"fallback": centre, "reward": tracking, "constraint": lambda x, u: x[:, 1] - 0.3}
    agent = knr.Agent(PLANE, FORCE, limits=WALLS, horizon=20, options=SMALL, **keywords)
    with agent.recording("mine"):
        states = drive(agent, 250, reference=[[2.0]])
    assert states[-1, 0] > 0.85 and (states.max(axis=0) < [1, 0.3]).all()
    plan = agent.plan
    assert not plan.fallback_acted and plan.controls.shape == (20, 1)
    assert plan.states.shape == plan.deviations.shape == (21, 2)
    summary = json.loads(Path("mine/summary.json").read_text())
    assert summary["violations"] == [0]
    assert summary["returns"] == pytest.approx([-np.abs(states[:-1, 0]).sum()])
    assert "No limit was broken" in Path("mine/report.html").read_text()

    agent.save("agent.knr")
    with pytest.raises(ValueError, match="has a fallback"):
        knr.Agent.load("agent.knr", reward=tracking)
    assert 0.85 < drive(knr.Agent.load("agent.knr", **keywords), 80, reference=[[2.0]])[-1, 0] < 1


def test_a_run_takes_a_reference_and_a_terminal_reward():
    task = knr.Task(
        PLANE,
        FORCE,
        dynamics=step,
        reward=lambda x, u, r: -1e-3 * u[:, 0] ** 2,
        start=lambda rng: [0, 0],
        steps=30,
    )
    rows = np.linspace(0, 1, 31)[:, None]
    result = knr.run(
        task,
        3,
        reference=rows,
        terminal_reward=lambda x, r: -((x[:, 0] - r[:, 0]) ** 2),
        horizon=30,
        options=SMALL,
        quiet=True,
    )
    # Standing still would return -1.
    assert result.returns[-1] > -0.05 and result.oracle_returns[-1] > -0.05


def test_mistakes_are_named_and_the_agent_goes_on():
    answers = [RuntimeError("the PID is down"), [np.nan], [0.5], [0.5]]

    def fallback(_):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    with pytest.raises(ValueError, match="contradict"):
        knr.Agent(PLANE, FORCE, limits=(1, -1))
    with pytest.raises(ValueError, match="1 or 2 numbers"):
        knr.Agent(PLANE, FORCE, limits=([0, 0, 0], 1))
    with pytest.raises(ValueError, match="needs a `reward`"):
        knr.Agent(PLANE, FORCE).act([0, 0], reference=[[1]])
    with pytest.raises(ValueError, match="none was given"):
        knr.Agent(PLANE, FORCE, reward=tracking).act([0, 0])
    agent = knr.Agent(PLANE, FORCE, limits=WALLS, fallback=fallback, reward=tracking)
    for observation, reference, error, words in [
        ([2, 0], [[0]], ValueError, "starts outside"),
        ([0, 0], [0, 1], ValueError, r"shape \(2,\)"),
        ([0, 0], [[np.nan]], ValueError, "not finite"),
        ([0, 0], [[0]], RuntimeError, "the PID is down"),
        ([0, 0], [[0]], ValueError, "fallback"),
    ]:
        with pytest.raises(error, match=words):
            agent.act(observation, reference=reference)
    assert agent.act([0, 0], reference=[[0]]) == pytest.approx([0.5], abs=0.05)
    with pytest.raises(ValueError, match=r"not \(steps, 1\)"):
        agent.act([0, 0], reference=[[0, 1]])
    assert agent.act([0, 0]) == pytest.approx([0.5], abs=0.05)


def test_an_agent_may_end_while_its_thread_calls_python():
    def features(x, u):
        return np.hstack([x, u])

    for _ in range(5):
        agent = knr.Agent(PLANE, FORCE, features=features, period=0.002, horizon=5)
        assert len(drive(agent, 30)) == 31
        del agent


def test_an_agent_is_distilled():
    agent = knr.Agent(PLANE, FORCE, reward=tracking, reference=[[0.5]], horizon=15, options=SMALL)
    drive(agent, 60)
    starts = np.random.default_rng(0).uniform(-0.5, 1, (12, 2)) * [1, 0.2]
    policy = knr.imitate(None, agent, starts, 25, options={"imitate.rounds": 3})
    x = starts
    for _ in range(60):
        x = step(x, policy(x))
    assert x[:, 0] == pytest.approx(0.5, abs=0.08)
