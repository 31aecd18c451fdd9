"""The public suites: twenty tasks of the DeepMind Control Suite, and seven of Gymnasium."""

import os
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The papers hold each action of the Control Suite for two of its steps.
HELD_STEPS = 2


@dataclass(frozen=True)
class PublicTask:
    name: str
    published: float | None  # the best result that was found, after 25,000 steps
    tuning: bool = False  # whether the defaults were tuned on it
    steps: int = 25_000  # of the environment

    @property
    def in_control_suite(self) -> bool:
        return self.name[0].islower()

    @property
    def decisions(self) -> int:
        return self.steps // HELD_STEPS if self.in_control_suite else self.steps

    def make(self) -> gymnasium.Env[Any, Any]:
        if self.in_control_suite:
            return gymnasium.wrappers.TimeLimit(ControlTask(self.name), 1000 // HELD_STEPS)
        return gymnasium.make(self.name)


# The Control Suite's figures are BRO's (Nauman et al., 2024), as SimbaV2's authors publish them.
TASKS = [
    PublicTask("cartpole-balance", 995),
    PublicTask("cartpole-balance-sparse", 992),
    PublicTask("cartpole-swingup", 848),
    PublicTask("cartpole-swingup-sparse", 73, tuning=True),
    PublicTask("acrobot-swingup", 19, tuning=True),
    PublicTask("pendulum-swingup", 649, tuning=True),
    PublicTask("reacher-easy", 711),
    PublicTask("reacher-hard", 368, tuning=True),
    PublicTask("finger-spin", 696, tuning=True),
    PublicTask("finger-turn-easy", 275),
    PublicTask("finger-turn-hard", 234, tuning=True),
    PublicTask("cup-catch", 702, tuning=True),
    PublicTask("cheetah-run", 228, tuning=True),
    PublicTask("walker-stand", 886),
    PublicTask("walker-walk", 747, tuning=True),
    PublicTask("walker-run", 366),
    PublicTask("hopper-stand", 3, tuning=True),
    PublicTask("hopper-hop", 1),
    PublicTask("quadruped-walk", 191, tuning=True),
    PublicTask("fish-swim", 81),
    PublicTask("Hopper-v5", 1381, tuning=True),
    PublicTask("HalfCheetah-v5", 5107, tuning=True),
    PublicTask("Walker2d-v5", 473),
    PublicTask("Ant-v5", 881),
    PublicTask("InvertedDoublePendulum-v5", None, tuning=True, steps=12_500),
    PublicTask("LunarLanderContinuous-v3", None, tuning=True),
    PublicTask("Swimmer-v5", None),
]


def load_control_task(name: str) -> Any:
    os.environ.setdefault("MUJOCO_GL", "off")
    import mujoco
    from dm_control.mujoco.wrapper.mjbindings import sizes

    # dm_control indexes some arrays that today's MuJoCo has renamed. No task reads them.
    for struct in (mujoco.MjModel, mujoco.MjData):
        key = struct.__name__.lower()
        sizes.array_sizes[key] = {
            array: shape
            for array, shape in sizes.array_sizes[key].items()
            if hasattr(struct, array)
        }
    from dm_control import suite

    domain, *words = name.split("-")
    return suite.load("ball_in_cup" if domain == "cup" else domain, "_".join(words))


class ControlTask(gymnasium.Env[Array, Array]):
    """A task of the Control Suite, with its observations in one vector."""

    def __init__(self, name: str) -> None:
        self.inner = load_control_task(name)
        bounds = self.inner.action_spec()
        size = sum(int(np.prod(part.shape)) for part in self.inner.observation_spec().values())
        self.action_space = gymnasium.spaces.Box(bounds.minimum, bounds.maximum, dtype=np.float64)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (size,), np.float64)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self.inner.task.random.seed(seed % 2**32)
        return np.concatenate(list(self.inner.reset().observation.values()), axis=None), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        steps = [self.inner.step(action) for _ in range(HELD_STEPS)]
        observation = np.concatenate(list(steps[-1].observation.values()), axis=None)
        return observation, sum(step.reward for step in steps), False, steps[-1].last(), {}
