"""Tasks: the built-in ones, and those that are written in Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import BatchFunction, Setting, require_callable, to_settings
from ._machine import Reward, to_cost
from ._spaces import Spaces, to_spaces


def task_name(name: str | os.PathLike[str]) -> str:
    """The path of a task file is made absolute, so that it holds in any working folder."""
    text = os.fspath(name)
    return os.path.realpath(text) if text.lower().endswith(".toml") else text


@dataclass(frozen=True)
class Origin:
    """What makes a built-in task again. Saved files keep it in place of the task's code."""

    name: str
    options: dict[str, Setting]
    seed: int

    def task(self) -> _core.Task:
        return _core.Task(self.name, self.options, self.seed)

    def save(self, record: _core.Record) -> None:
        record.set("python.task", {**self.options, "name": self.name, "seed": self.seed})

    @staticmethod
    def load(record: _core.Record) -> Origin | None:
        saved = record.settings("python.task")
        return Origin(str(saved.pop("name")), _own(saved), int(saved["seed"])) if saved else None


def _own(settings: Mapping[str, Setting]) -> dict[str, Setting]:
    return {key: value for key, value in settings.items() if key.startswith("task.")}


def make(name: str | os.PathLike[str], seed: int = 0, **options: Any) -> Any:
    """A built-in task, or a task file, as a Gymnasium environment.

    `options` are the task's, such as steps=50. `seed` draws a system that is itself random.
    """
    from ._environment import TaskEnvironment  # only this needs Gymnasium itself

    settings = to_settings({f"task.{key}": value for key, value in options.items()}, {})
    return TaskEnvironment(task_name(name), settings, seed)


def _levels(given: ArrayLike, name: str, states: int) -> list[float]:
    levels = np.ravel(np.asarray(given, dtype=float))
    if levels.size not in (1, states) or not np.all(levels >= 0):
        raise ValueError(f"{name} is {given!s}; give 1 or {states} numbers, none negative")
    return [float(level) for level in np.broadcast_to(levels, states)]


@dataclass(frozen=True)
class Task:
    """A simulated system of your own, for `run`, `sweep` and `evaluate`.

    A learner is told the spaces and the reward, and never the dynamics.

    Args:
        dynamics: m(x, u) on arrays of shape (n, states) and (n, controls), giving the next states.
        reward: f(x, u) on the same arrays, giving (n,); or f(x, u, r) for a run with a `reference`.
        start: s(rng), which draws one first state from a numpy.random.Generator.
        steps: the length of an episode.
        noise: the deviation that each step adds to the state: one number, or one for each state.
        sensor_noise: the deviation that is added to what a learner sees, in the same form.
        horizon: steps to look ahead; by default it follows from how fast the states move.
        angles: the states that are angles; by default those whose range is one turn.
        name: what reports call it.
    """

    observation_space: Any
    action_space: Any
    _: KW_ONLY
    dynamics: BatchFunction
    reward: Reward
    start: Callable[[np.random.Generator], ArrayLike]
    steps: int = 100
    noise: ArrayLike = 0.0
    sensor_noise: ArrayLike = 0.0
    horizon: int = 0
    angles: Sequence[int] | None = None
    name: str = "task"

    def __post_init__(self) -> None:
        self.build()

    def build(self) -> tuple[_core.Task, Spaces]:
        """As the library takes it."""
        spaces = to_spaces(
            self.observation_space, self.action_space, self.angles, keep_numbers=True
        )
        sizes = spaces.observations.size, spaces.controls.size
        if self.steps < 1:
            raise ValueError(f"steps is {self.steps}; it must be at least 1")
        problem = _core.Problem(spaces.observations, spaces.controls)
        problem.cost = to_cost(require_callable(self.reward, "reward"), None, *sizes)
        problem.steps, problem.horizon = self.steps, self.horizon
        task, start = _core.Task(problem), require_callable(self.start, "start")
        step = require_callable(self.dynamics, "dynamics")
        task.dynamics = _core.Dynamics(step, "dynamics", *sizes)
        task.state_noise = _levels(self.noise, "noise", sizes[0])
        if any(sensors := _levels(self.sensor_noise, "sensor_noise", sizes[0])):
            task.sensor_noise = sensors
        task.set_start(lambda seed: spaces.observed.vector(start(np.random.default_rng(seed))))
        return task, spaces
