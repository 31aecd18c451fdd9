"""Gymnasium's environments through late, missing and noisy sensors.

python bench/sensors.py [CASE...] [--seeds 315 316 ...]
"""

import argparse
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import knr
import numpy as np
from gymnasium.spaces import Box

Env = gymnasium.Env[Any, Any]


class Late(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Each action acts so many steps after it was given."""

    def __init__(self, env: Env, steps: int) -> None:
        super().__init__(env)
        self.steps = steps

    def reset(self, **arguments: Any) -> Any:
        self.queue = deque(np.zeros((self.steps, *(self.action_space.shape or ())), np.float32))
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        self.queue.append(action)
        return self.env.step(self.queue.popleft())


class Seen(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Only some observations, each with noise of a share of its range as its deviation."""

    def __init__(self, env: Env, kept: Sequence[int], noise: float = 0) -> None:
        super().__init__(env)
        space = env.observation_space
        assert isinstance(space, Box)
        self.kept = list(kept)
        low, high = space.low[self.kept], space.high[self.kept]
        self.observation_space = Box(low, high)
        self.deviation = noise * (high - low) if noise else 0

    def observation(self, observation: Any) -> Any:
        noise = self.deviation * self.np_random.normal(size=len(self.kept))
        return (observation[self.kept] + noise).astype(np.float32)


def pendulum() -> Env:
    return gymnasium.make("Pendulum-v1")


# For each case: the environment, the episodes, and how many of the last are averaged.
CASES: dict[str, tuple[Callable[[], Env], int, int]] = {
    "perfect": (pendulum, 10, 4),
    "late": (lambda: Late(pendulum(), 3), 10, 4),
    "blind": (lambda: Seen(pendulum(), [0, 1]), 10, 4),
    "noise-1": (lambda: Seen(pendulum(), [0, 1, 2], 0.01), 10, 4),
    "noise-5": (lambda: Seen(pendulum(), [0, 1, 2], 0.05), 10, 4),
    "positions": (lambda: Seen(gymnasium.make("CartPole-v1"), [0, 2]), 30, 5),
}


def final_return(case: str, seed: int) -> float:
    """Learns with default options, and prints what the agent found."""
    make, episodes, last = CASES[case]
    start = time.process_time()
    result = knr.learn(make(), episodes, seed, quiet=True, threads=1)
    model, final = result.agent.model, float(np.mean(result.returns[-last:]))
    print(
        f"{case}, seed {seed}: {final:.0f} in {time.process_time() - start:.1f} s;",
        f"history {model.history}, delay {model.delay}, sensor noise {model.sensor_noise.round(3)}",
        [round(value) for value in result.returns[-10:]],
        flush=True,
    )
    return final


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(315, 320))
    arguments = parser.parse_args()
    for case in arguments.cases or CASES:
        finals = [final_return(case, seed) for seed in arguments.seeds]
        print(f"{case}: mean {np.mean(finals):.0f}, worst {min(finals):.0f}")


if __name__ == "__main__":
    main()
