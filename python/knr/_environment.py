"""A task as a Gymnasium environment."""

import re
from dataclasses import astuple
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from . import _core
from ._convert import Array, Setting
from ._tasks import Origin


class LevelledBox(gymnasium.spaces.Box):
    """A box that tells agents which values of an entry the system really distinguishes."""

    def __init__(self, space: _core.Space) -> None:
        super().__init__(np.array(space.lower), np.array(space.upper), dtype=np.float64)
        self.levels = space.levels


class TaskEnvironment(gymnasium.Env[Array, Array]):
    def __init__(
        self, name: str, settings: dict[str, Setting], seed: int, render_mode: None = None
    ) -> None:
        self.render_mode = render_mode
        self.origin = Origin(name, settings, seed)
        self.task = self.origin.task()
        self.observation_space = LevelledBox(self.task.problem.observations)
        self.action_space = LevelledBox(self.task.problem.controls)
        # For an agent in a loop of your own. Each is None if the task has none.
        self.limits = self.task.problem.limits if any(self.task.problem.limits) else None
        self.reference = self.task.problem.reference
        arguments = {"name": name, "settings": settings, "seed": seed}
        self.spec = EnvSpec(
            re.sub(r"[^\w.-]", "_", Path(name).stem),  # a file's path is no valid id
            f"{__name__}:TaskEnvironment",
            max_episode_steps=self.task.problem.steps,
            kwargs=arguments,
        )
        self._simulation: _core.Simulation | None = None

    def make_fallback(self) -> Any:
        """A new copy of the task's fallback, which serves one episode; None if it has none."""
        return self.task.problem.copy_fallback()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is the same task, and needs a reset."""
        return TaskEnvironment, astuple(self.origin)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._simulation = _core.Simulation(self.task, int(self.np_random.integers(2**63)), 1)
        return self._simulation.observation(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._simulation is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        space = self.task.problem.controls
        control = np.asarray(action, dtype=float).ravel()
        if control.size == space.size:
            control = control.clip(space.lower, space.upper)
        reward, terminated, done = self._simulation.step(control)
        return self._simulation.observation(), reward, terminated, done and not terminated, {}
