"""The same problem, stated differently. Good defaults learn each as well as the plain one."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from environments import Array, Simple, register, unbounded

Env = gymnasium.Env[Any, Any]


class NoisyReward(gymnasium.RewardWrapper[Any, Any]):
    def __init__(self, env: Env, deviation: float) -> None:
        super().__init__(env)
        self.deviation, self.random = deviation, np.random.default_rng(0)

    def reward(self, reward: Any) -> float:
        return float(reward + self.random.normal(0, self.deviation))


def observed(env: Env, size: int, function: Callable[[Array], Array]) -> Env:
    return gymnasium.wrappers.TransformObservation(env, function, unbounded(size))


def with_distractors(env: Env) -> Env:
    """Ten more observations, which are pure noise."""
    random, size = np.random.default_rng(0), gymnasium.spaces.flatdim(env.observation_space)
    return observed(env, size + 10, lambda x: np.append(x, random.normal(size=10)))


def rotated(env: Env) -> Env:
    size = gymnasium.spaces.flatdim(env.observation_space)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q
    return observed(env, size, lambda x: rotation @ x)


def fast_pendulum() -> Env:
    """Pendulum-v1 at five times the control rate, with the same return."""
    env = gymnasium.make("Pendulum-v1", max_episode_steps=1000)
    env.set_wrapper_attr("dt", 0.01)
    return gymnasium.wrappers.TransformReward(env, lambda reward: float(reward) / 5)


class LargeLinear(Simple):
    """A random stable linear system with 100 states and 20 controls, and a quadratic cost."""

    observation_space = unbounded(100)
    action_space = gymnasium.spaces.Box(-1.0, 1.0, (20,), np.float64)

    def __init__(self, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.a, self.b = random.normal(size=(100, 100)), random.normal(size=(100, 20)) / 10
        self.a *= 0.95 / np.abs(np.linalg.eigvals(self.a)).max()

    def start(self) -> list[float]:
        return list(self.np_random.normal(size=100))

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        state = self.a @ x + self.b @ u + self.np_random.normal(0, 0.01, 100)
        return list(state), -float(x @ x + 0.1 * u @ u), False


register("LargeLinear-v0", LargeLinear, 100)
