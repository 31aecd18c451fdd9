"""Episodes of a Gymnasium environment."""

import copy
import math
import operator
import os
import sys
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._agent import Agent
from ._convert import BatchFunction, require_callable

# The length of an episode of an environment that states none.
DEFAULT_STEPS = 1000


@dataclass
class Result:
    """The agent, and one entry an episode. The oracle's lists are empty without an oracle."""

    agent: Agent
    returns: list[float] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    oracle_returns: list[float] = field(default_factory=list)

    @property
    def regrets(self) -> list[float]:
        return [best - own for best, own in zip(self.oracle_returns, self.returns, strict=False)]


class _Oracle:
    """The agent's planner on the true dynamics. It acts on a copy of the environment."""

    def __init__(self, env: Any, dynamics: BatchFunction, agent: Agent) -> None:
        if agent.options["model.history"]:
            raise ValueError("an oracle needs observations that are the whole state, so no history")
        sizes = agent._observations.size, agent._controls.size
        self.repeat = int(agent.options["model.repeat"])
        single = _core.Dynamics(require_callable(dynamics, "oracle"), "oracle", *sizes)
        self.dynamics = single.repeated(self.repeat)
        # MuJoCo's environments are copied by constructing them anew, which would lose any change
        # made since. Each episode begins with a seeded reset, so the two can take turns on one.
        core = getattr(env, "unwrapped", env)
        shared = {id(core): core} if hasattr(core, "_ezpickle_args") else {}
        self.env, self.agent = copy.deepcopy(env, shared), agent

    def episode(self, seed: int, steps: int) -> float:
        options = {key: v for key, v in self.agent.options.items() if key.startswith("planner.")}
        planner, cost = (
            _core.Planner(self.agent._controls, options, 0),
            self.agent._core.mean_cost(),
        )
        planner.reset(seed)
        observation, total = self.env.reset(seed=seed)[0], 0.0
        for step in range(steps):
            if step % self.repeat == 0:
                state, end = np.ravel(observation).tolist(), math.ceil(steps / self.repeat)
                control = planner.step(self.dynamics, cost, state, step // self.repeat, end)
            observation, reward, *ended, _ = self.env.step(self.agent._applied.point(control))
            total += np.asarray(reward, dtype=float).item()
            if any(ended):
                break
        return total


def _episode(env: Any, agent: Agent, seed: int, steps: int) -> tuple[Any, Any, list[float]]:
    # Copies, since an environment may reuse its arrays.
    observations = [np.array(env.reset(seed=seed)[0], dtype=float).ravel()]
    actions, rewards = [], []
    agent.begin_episode()
    for _ in range(steps):
        action = agent.act(observations[-1])
        actions.append(np.array(action, dtype=float).ravel())
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(np.array(observation, dtype=float).ravel())
        rewards.append(np.asarray(reward, dtype=float).item())
        agent.observe(observations[-2], actions[-1], rewards[-1], observations[-1], terminated)
        agent.refine()
        if terminated or truncated:
            break
    agent._core.end_episode()
    return np.array(observations), np.array(actions), rewards


def _time_limit(env: Any) -> int | None:
    """The least of all its wrappers' limits. One around an unregistered environment has no spec."""
    limits = [getattr(getattr(env, "spec", None), "max_episode_steps", None)]
    while env is not None:
        limits.append(getattr(env, "_max_episode_steps", None))
        env = getattr(env, "env", None)
    return min((limit for limit in limits if limit is not None), default=None)


def _show(returns: list[float], episodes: int, seconds: float) -> None:
    done = len(returns)
    left = round(seconds * (episodes - done) / done)
    line = f"{done}/{episodes}  {left // 60}:{left % 60:02} left  return {returns[-1]:.4g}"
    if sys.stderr.isatty():
        line = f"\r\033[K[{'#' * (24 * done // episodes):-<24}] {line}"
    end = "" if sys.stderr.isatty() and done < episodes else "\n"
    print(line, end=end, file=sys.stderr, flush=True)


def learn(
    env: Any,
    episodes: int = 10,
    seed: int = 0,
    *,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    oracle: BatchFunction | None = None,
    quiet: bool = False,
    **agent_arguments: Any,
) -> Result:
    """Learns to control a Gymnasium environment.

    Args:
        steps: the most steps of an episode; by default the environment's limit, or else 1000.
        out: a result folder, like that of `knr run`.
        oracle: the true dynamics m(x, u), for regret.
        quiet: whether to show no progress.
        agent_arguments: those of `Agent`.
    """
    if not all(hasattr(env, name) for name in ("observation_space", "action_space", "step")):
        raise TypeError(f"env must be a Gymnasium environment, not {env!r}")
    if getattr(env, "num_envs", 1) > 1:
        raise TypeError("env is a vector of environments; pass a single one")
    steps = _time_limit(env) if steps is None else steps
    limit = DEFAULT_STEPS if steps is None else steps
    for name, count in (("episodes", episodes), ("steps", limit)):
        if operator.index(count) < 1:
            raise ValueError(f"{name} is {count}; it must be at least 1")
    agent = Agent(env.observation_space, env.action_space, seed, steps=steps, **agent_arguments)
    best = None if oracle is None else _Oracle(env, oracle, agent)
    name = getattr(getattr(env, "spec", None), "id", type(getattr(env, "unwrapped", env)).__name__)
    recorder = None if out is None else _core.Recorder(out, name, agent._core)

    result, seeds, start = Result(agent), np.random.default_rng(seed), time.perf_counter()
    try:
        for _ in range(episodes):
            episode_seed, began = int(seeds.integers(2**31)), time.perf_counter()
            observations, actions, rewards = _episode(env, agent, episode_seed, limit)
            seconds = time.perf_counter() - began
            result.returns.append(sum(rewards))
            result.steps.append(len(rewards))
            if best:
                result.oracle_returns.append(best.episode(episode_seed, limit))
            if recorder:
                reference = result.oracle_returns[-1] if best else math.nan
                recorder.add(agent._core, observations, actions, rewards, seconds, reference)
            if not quiet:
                _show(result.returns, episodes, time.perf_counter() - start)
    finally:
        # After Ctrl-C too, the folder gets the episodes that were finished.
        if recorder:
            recorder.finish(agent._core)
    return result
