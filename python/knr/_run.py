"""Whole runs. The episodes, the oracle and the result folder are those of the command."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import _core
from ._agent import Agent
from ._convert import BatchFunction, Setting, to_settings
from ._fingerprint import fingerprint
from ._model import Choice, Model
from ._plugins import FlatController
from ._progress import ProgressBar
from ._recipe import PYTHON, Recipe
from ._system import is_environment, to_system
from ._tasks import Task

Row = dict[str, Any]
Folder = str | os.PathLike[str]


def to_episodes(table: list[list[float]]) -> list[Row]:
    rows: list[Row] = [dict(zip(_core.episode_columns, row, strict=True)) for row in table]
    return [row | {"episode": int(row["episode"]), "steps": int(row["steps"])} for row in rows]


@dataclass
class Result:
    """What a run gave. The lists have one entry an episode; the oracle's are empty without one.

    Attributes:
        agent: the `Agent` as the run left it, or the controller that was given.
        episodes: the rows of episodes.csv. What was not measured is NaN.
    """

    agent: Any
    episodes: list[Row] = field(default_factory=list)

    def _column(self, name: str) -> list[Any]:
        return [row[name] for row in self.episodes if not math.isnan(row[name])]

    @property
    def returns(self) -> list[float]:
        return self._column("return")

    @property
    def steps(self) -> list[int]:
        return self._column("steps")

    @property
    def oracle_returns(self) -> list[float]:
        return self._column("oracle_return")

    @property
    def regrets(self) -> list[float]:
        return self._column("regret")

    @property
    def choices(self) -> dict[str, Choice]:
        return self.agent.choices if isinstance(self.agent, Agent) else {}


class PreparedRun:
    """A run whose arguments are checked. `sources` are its checksums, if they are already known."""

    def __init__(
        self,
        task: Any,
        episodes: int | None = None,
        seed: int = 0,
        *,
        total_steps: int | None = None,
        steps: int | None = None,
        out: Folder | None = None,
        resume: bool = False,
        label: str | None = None,
        oracle: bool | BatchFunction | None = True,
        controller: Any = None,
        sources: Mapping[str, Setting] | None = None,
        **keywords: Any,
    ) -> None:
        for name, count in (("episodes", episodes), ("total_steps", total_steps), ("steps", steps)):
            if count is not None and operator.index(count) < 1:
                raise ValueError(f"{name} is {count}; it must be at least 1")
        recipe = Recipe(**keywords)
        if controller is not None and recipe.agent is not None:
            raise ValueError("give `agent` or `controller`, not both")
        dynamics = None if oracle is None or isinstance(oracle, bool) else oracle
        system = to_system(task, recipe, seed, steps, dynamics)
        registry, code = recipe.registry(), recipe.code()
        # A reference and a saved agent need the reward of a knr.Task, as they would a given one.
        whole = replace(recipe, reward=task.reward) if isinstance(task, Task) else recipe

        def with_code(base: _core.Task) -> _core.Task:
            changed = base.copy()
            changed.problem = whole.problem(base.problem, system.spaces)
            return changed

        if not system.origin or system.identity:
            registry.set_task(system.name, with_code(system.task))
        elif code:
            registry.change_task(system.name, with_code)
        if controller is not None:
            registry.add_controller(PYTHON, FlatController(controller, system.spaces))
            code["controller"] = controller
        if sources is None:
            if isinstance(recipe.model, str | os.PathLike):
                code["model"] = Model.load(
                    recipe.model, features=recipe.features, nominal=recipe.nominal
                )
            checksums = (
                system.sources() | {k: fingerprint(v) for k, v in code.items()} if out else {}
            )
            sources = {f"{PYTHON}: {name}": value for name, value in checksums.items()}
        named = {
            "task.name": system.name,
            "task.steps": steps,
            "episodes": episodes,
            "total_steps": total_steps,
            "seed": seed,
            "label": label,
            "oracle": bool(oracle) and system.task.dynamics is not None,
            "threads": recipe.threads,
            "agent.name": None if controller is None else PYTHON,
        }
        self.name, self.sources = system.name, sources
        self.core = _core.Run(registry, to_settings(recipe.settings(), named), sources, out, resume)
        self.agent = controller
        if controller is None:
            self.agent = Agent.__new__(Agent)
            self.agent._adopt(self.core.controller(), whole, system.spaces, system.origin)
            self.agent._start_from_model()


def run(
    task: Any,
    episodes: int | None = None,
    seed: int = 0,
    *,
    total_steps: int | None = None,
    steps: int | None = None,
    out: Folder | None = None,
    resume: bool = False,
    label: str | None = None,
    oracle: bool | BatchFunction | None = True,
    controller: Any = None,
    quiet: bool = False,
    **agent_arguments: Any,
) -> Result:
    """As `knr run`, with the same numbers.

    Args:
        task: a name, a task file, a `Task`, a Gymnasium environment, or "gym:ID".
        episodes: by default 10.
        total_steps: in place of `episodes`; the last episode is cut short to fit.
        steps: the most steps of an episode; by default the task's, or else 1000.
        out: a result folder. With `resume`, the run goes on with what that holds.
        label: what reports call the run.
        oracle: whether to measure regret. A Gymnasium environment needs its true dynamics m(x, u).
        controller: acts in place of an agent, by act(observation). Its begin_episode, observe and
            refine are called as an `Agent`'s would be, if it has them.
        quiet: whether to show no progress.
        agent_arguments: those of `Agent`.
    """
    prepared = PreparedRun(
        task,
        episodes,
        seed,
        total_steps=total_steps,
        steps=steps,
        out=out,
        resume=resume,
        label=label,
        oracle=oracle,
        controller=controller,
        sources=None,
        **agent_arguments,
    )
    prepared.core.execute(None if quiet else ProgressBar(), None)
    return Result(prepared.agent, to_episodes(prepared.core.rows()))


def learn(
    env: Any,
    episodes: int | None = None,
    seed: int = 0,
    *,
    oracle: BatchFunction | None = None,
    **arguments: Any,
) -> Result:
    """Learns to control a Gymnasium environment. This is `run`, with no oracle by default."""
    if not is_environment(env):
        raise TypeError(f"env must be a Gymnasium environment, not {env!r}")
    return run(env, episodes, seed, oracle=oracle, **arguments)


def evaluate(
    agent: Agent, env: Any, episodes: int = 5, seed: int = 0, *, steps: int | None = None
) -> list[float]:
    """The returns of an agent that neither explores nor learns. The agent is unchanged.

    `env` is anything that `run` takes as its task.
    """
    if not isinstance(agent, Agent):
        raise TypeError(f"agent must be a knr.Agent, not {agent!r}")
    # A system that is itself random must be the one that the agent learned.
    system_seed = agent._origin.seed if agent._origin else seed
    recipe = agent._recipe if is_environment(env) else replace(agent._recipe, reward=None)
    system = to_system(env, recipe, system_seed, steps)
    return agent._core.evaluate(system.task, episodes, seed)
