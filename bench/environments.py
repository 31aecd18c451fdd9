"""Environments with odd units, lopsided bounds and sparse rewards, to test the defaults on."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Simple(gymnasium.Env[Array, Any]):
    """Subclasses give `start` and `advance`, which returns the state, the reward and the end."""

    def start(self) -> list[float]:
        raise NotImplementedError

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.x = np.array(self.start(), dtype=float)
        return self.x, {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        assert self.action_space.contains(action)
        state, reward, terminated = self.advance(self.x, action)
        self.x = np.array(state)
        return self.x, float(reward), bool(terminated), False, {}


def unbounded(size: int) -> Box:
    return Box(-np.inf, np.inf, (size,), np.float64)


class Vessel(Simple):
    """Hold a vessel at 250 kPa with a pump in kg/s that lags."""

    observation_space, action_space = unbounded(2), Box(0.0, 4e-4, (1,), np.float64)

    def start(self) -> list[float]:
        return [101_325 + self.np_random.uniform(0, 2e4), 0]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        pressure = x[0] + 4e7 * x[1] - 20 * math.sqrt(max(x[0] - 101_325, 0))
        pressure += self.np_random.normal(0, 50)
        return [pressure, x[1] + 0.3 * (u[0] - x[1])], -abs(x[0] - 250_000) / 1e5, False


class Lander(Simple):
    """Land below 2 m/s for 100; a crash costs 100. The thrust cannot be turned off."""

    observation_space, action_space = unbounded(2), Box(2000.0, 25_000.0, (1,), np.float64)

    def start(self) -> list[float]:
        return [self.np_random.uniform(20, 30), -3]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        speed = x[1] + 0.1 * (u[0] / 1200 - 9.81)
        height = x[0] + 0.1 * speed
        return (
            [height, speed],
            (100 if speed > -2 else -100) if height <= 0 else -0.01 * height,
            height <= 0,
        )


class Beacon(Simple):
    """A puck, in millimetres, earns 1 a step on a small patch that nothing points to."""

    observation_space = Box(
        np.array([0, 0, -60, -60.0]), np.array([800, 600, 60, 60.0]), dtype=np.float64
    )
    action_space = Box(-5.0, 9.0, (2,), np.float64)

    def start(self) -> list[float]:
        return [100, 100, 0, 0]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        velocity = 0.8 * x[2:] + u
        position = np.clip(x[:2] + velocity, 0, [800, 600])
        return [*position, *velocity], math.dist(position, (560, 200)) < 70, False


class Rover(Simple):
    """Five actions in no order drive to a place; the heading wraps."""

    observation_space = Box(
        np.array([-50, -50, -math.pi]), np.array([50, 50, math.pi]), dtype=np.float64
    )
    action_space = Discrete(5, start=1)

    def start(self) -> list[float]:
        return [0, 0, self.np_random.uniform(-3, 3)]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        speed, turn = [(0, 0.4), (0.3, 0), (0, 0), (0, -0.4), (-0.1, 0)][u - 1]
        heading = (x[2] + turn + math.pi) % (2 * math.pi) - math.pi
        state = [x[0] + speed * math.cos(x[2]), x[1] + speed * math.sin(x[2]), heading]
        return state, -math.dist(x[:2], (-3, 2)), False


class Levitator(Simple):
    """Keep a ball under a magnet, in metres and amperes; each step until it is lost earns 1."""

    observation_space, action_space = unbounded(2), Box(0.3, 1.5, (1,), np.float64)

    def start(self) -> list[float]:
        return [self.np_random.uniform(0.009, 0.011), 0]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        speed = x[1] + 0.002 * 9.81 * (1 - (u[0] / 80 / x[0]) ** 2)
        gap = x[0] + 0.002 * speed
        return [gap, speed], 1, not 0.006 < gap < 0.015


class HiddenPendulum(Simple):
    """Pendulum-v1, with its velocity hidden or its torque late."""

    action_space = Box(-2.0, 2.0, (1,), np.float64)

    def __init__(self, seen: int = 3, delay: int = 0) -> None:
        high = np.array([1, 1, 8.0])[:seen]
        self.observation_space, self.seen, self.delay = (
            Box(-high, high, dtype=np.float64),
            seen,
            delay,
        )

    def start(self) -> list[float]:
        self.angle, self.speed = self.np_random.uniform([-math.pi, -1], [math.pi, 1])
        self.queue = [0.0] * self.delay
        return [math.cos(self.angle), math.sin(self.angle), self.speed][: self.seen]

    def advance(self, x: Array, u: Any) -> tuple[list[float], float, bool]:
        torque, *self.queue = [*self.queue, u[0]]
        cost = math.atan2(x[1], x[0]) ** 2 + 0.1 * self.speed**2 + 0.001 * torque**2
        self.speed = min(8, max(-8, self.speed + 0.05 * (15 * x[1] + 3 * torque)))
        self.angle += 0.05 * self.speed
        return [math.cos(self.angle), math.sin(self.angle), self.speed][: self.seen], -cost, False


def register(name: str, kind: type[Simple], steps: int, **arguments: int) -> None:
    gymnasium.register(
        name, f"{kind.__module__}:{kind.__name__}", max_episode_steps=steps, kwargs=arguments
    )


register("Vessel-v0", Vessel, 100)
register("Lander-v0", Lander, 200)
register("Beacon-v0", Beacon, 150)
register("Rover-v0", Rover, 60)
register("Levitator-v0", Levitator, 300)
register("BlindPendulum-v0", HiddenPendulum, 200, seen=2)
register("LatePendulum-v0", HiddenPendulum, 200, delay=2)
