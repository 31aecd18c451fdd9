"""The ask-and-tell agent."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import BatchFunction, Features, Setting, to_rows, to_settings
from ._machine import AgentPlan, Recording, Reward, to_reference
from ._model import Choice, Model, to_choices
from ._plugins import PlannerFunction, Rule
from ._recipe import EXPLORATIONS, PYTHON, Prior, Recipe
from ._spaces import Layout, Spaces
from ._tasks import Origin


class Agent:
    """Learns to control a system that only you can step.

    Args:
        observation_space, action_space: Gymnasium spaces. Observations may be a Dict or a Tuple.
        agent: "thompson", "optimistic", "mean" or "random"; a baseline; or a rule of your own,
            rule(posterior, rng), which returns the W to plan on.
        planner: "mppi", "cem", "sampling" or "ddp"; or your own function of a `PlanQuery`.
        horizon: steps to look ahead; by default it follows from how fast the states move.
        threads: by default one a core.
        reward: f(x, u) on arrays of shape (n, states) and (n, controls), returning (n,).
            It is learned if absent. With a reference it is f(x, u, r), where r has each row's.
        terminal_reward: h(x), or h(x, r), which is added at the end of each plan.
        reference: the target for an episode, with one row a step. `act` can also give it.
        limits: (low, high) on the observations, infinite where there is none.
        constraint: g(x, u) returning (n,) or (n, k), to be kept at or below 0.
        fallback: p(observation), a controller that is known to be safe. Each `act` calls it once.
        period: the seconds from one `act` to the next. It then returns in time, and the agent
            learns on a thread of its own.
        features: a built-in map, a name such as "network", or g(x, u) returning (n, features).
        lengthscales: pins those of the kernel, as `choices` gives them.
        prior: a `Prior` on the weights of `features`, in place of a fit by evidence.
        nominal: a known part of the dynamics, m(x, u) returning the next states.
        initial_policy: p(observation), which acts in place of the first, random actions.
        history: how many earlier steps the model sees, for lagging actuators and hidden velocities.
            By default it is found from the data, as are a delay and sensor noise.
        repeat: how many steps each action is held for.
        value: whether to train a critic from the start, and not only once long plans fail.
        max_change: how much each control may change in a step.
        angles: the observations that are angles; by default those whose range is one turn.
        steps: the length of an episode, if it has one.
        model: a Model, or the path of one, to start from.
        options: any other option, by its key, such as {"planner.samples": 512}.
    """

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        seed: int | None = None,
        *,
        agent: str | Rule | None = None,
        planner: str | PlannerFunction | None = None,
        horizon: int | None = None,
        threads: int | None = None,
        reward: Reward | None = None,
        features: Features | None = None,
        lengthscales: Sequence[float] | None = None,
        nominal: BatchFunction | None = None,
        prior: Prior | None = None,
        initial_policy: Callable[[Any], Any] | None = None,
        history: int | None = None,
        repeat: int | None = None,
        value: bool | None = None,
        max_change: ArrayLike | None = None,
        angles: Sequence[int] | None = None,
        steps: int | None = None,
        model: Model | str | os.PathLike[str] | None = None,
        options: Mapping[str, Any] | None = None,
        limits: tuple[ArrayLike, ArrayLike] | None = None,
        constraint: BatchFunction | None = None,
        fallback: Callable[[Any], Any] | None = None,
        terminal_reward: Reward | None = None,
        reference: ArrayLike | None = None,
        period: float | None = None,
    ) -> None:
        given = locals()
        recipe = Recipe(**{name: given[name] for name in Recipe.__dataclass_fields__})
        spaces = recipe.spaces(observation_space, action_space)
        problem = recipe.problem(_core.Problem(spaces.observations, spaces.controls), spaces)
        problem.steps = steps or 0
        settings = to_settings(recipe.settings(), {"seed": seed})
        self._adopt(_core.Agent(recipe.registry(), problem, settings, threads or 0), recipe, spaces)
        self._start_from_model()

    def _adopt(
        self, core: _core.Agent, recipe: Recipe, spaces: Spaces, origin: Origin | None = None
    ) -> Agent:
        self._core, self._recipe, self._spaces, self._origin = core, recipe, spaces, origin
        self._episode = 0
        self._width: int | None = None  # of the reference that `act` was given
        self._recording: Recording | None = None
        return self

    def _start_from_model(self) -> None:
        model = self._recipe.model
        if isinstance(model, str | os.PathLike):
            model = Model.load(model, features=self._recipe.features, nominal=self._recipe.nominal)
        if model is not None:
            if not isinstance(model, Model):
                raise TypeError(f"model must be a Model or a path, not {model!r}")
            self._core.set_model(model._core)

    def begin_episode(self, reward: Reward | None = None) -> None:
        """Refits if that is due. A `reward` replaces the one that the agent was given."""
        if reward is not None and self._recipe.reward is None and not self._origin:
            raise ValueError("this agent learns its reward, so it takes no reward function")
        if self._recording:
            self._recording.end_episode()
        recipe = self._recipe if reward is None else replace(self._recipe, reward=reward)
        cost = None
        if reward is not None:
            blank = _core.Problem(self._spaces.observations, self._spaces.controls)
            recipe.set_reward(blank)
            cost, self._width = blank.cost, None
        self._core.begin_episode(cost, self._episode + 1)
        self._episode, self._recipe = self._episode + 1, recipe

    def act(
        self, observation: Any, budget: float | None = None, *, reference: ArrayLike | None = None
    ) -> Any:
        """The action for this step. The planner stops early to keep to a `budget` in seconds.

        `reference` is the target from this step on, as (steps, k). Its last row is held.
        """
        x, width = self._spaces.observed.vector(observation), self._width
        if reference is not None:
            rows, cost = to_reference(reference, width), None
            if width is None and (self._recipe.reward is not None or not self._origin):
                cost = self._recipe.cost(x.size, self._spaces.controls.size, rows.shape[1])
            self._core.set_reference(rows, cost)
            width = rows.shape[1]
        action = self._core.act(x, math.inf if budget is None else budget)
        self._width = width  # only now has the reward shown that it can take such rows
        return self._spaces.applied.point(action)

    @property
    def plan(self) -> AgentPlan:
        """The controls, states and deviations of its last plan, and whether the fallback acted."""
        return AgentPlan(*self._core.plan())

    @contextmanager
    def recording(self, out: str | os.PathLike[str], name: str = "own loop") -> Iterator[None]:
        """Writes what it observes inside a `with` block to a result folder, with a report."""
        self._recording = recording = Recording(out, name, self._core)
        try:
            yield
        finally:
            self._recording = None
            recording.finish()

    def observe(
        self,
        observation: Any,
        action: ArrayLike,
        reward: float | None,
        next_observation: Any,
        terminated: bool = False,
    ) -> None:
        """Tells it a step, with the action really applied. Truncation is not termination."""
        x, after = map(self._spaces.observed.vector, (observation, next_observation))
        earned = math.nan if reward is None else np.asarray(reward, dtype=float).item()
        u = np.asarray(action, dtype=float)
        self._core.observe(x, u, after, earned, bool(terminated))
        if self._recording:
            self._recording.add(x, u, earned, after)

    def refine(self) -> None:
        """Makes the fits by evidence that are due, which `act` and `observe` never do.

        Call it between steps wherever the system can wait, and now and then if it is never reset.
        """
        self._core.refine()

    def add_episode(
        self,
        observations: Iterable[Any],
        actions: ArrayLike,
        rewards: ArrayLike = (),
        terminated: bool = False,
    ) -> None:
        """Learns from a logged episode, which has one observation more than it has actions."""
        x = np.array([self._spaces.observed.vector(observation) for observation in observations])
        u = to_rows(actions, "actions", self._spaces.controls.size)
        self._core.add_episode(x, u, np.asarray(rewards, dtype=float), bool(terminated))

    @property
    def model(self) -> Model:
        """A copy of the model of the dynamics."""
        prior = self._origin.task().problem.prior if self._origin else None
        origin = self._origin if prior and (prior.features or prior.nominal) else None
        return Model(self._core.model(), self._recipe.features, self._recipe.nominal, origin)

    @property
    def options(self) -> dict[str, Setting]:
        """Every option, with the horizon as it now is."""
        return self._core.settings() | self._explorer()

    @property
    def choices(self) -> dict[str, Choice]:
        """The features, their lengthscales, the critic and the horizon, each with its reason."""
        return to_choices(self._core.choices())

    @property
    def outliers(self) -> int:
        """How many wild observations and rewards it has left out."""
        return self._core.outliers()

    @property
    def changes(self) -> int:
        """How often it has seen the system change, and forgotten what came before."""
        return self._core.changes()

    def _explorer(self) -> dict[str, Setting]:
        """The name and the options of a baseline or a rule, which the library does not keep."""
        given, known = self._recipe.settings(), self._core.settings()
        if given.get("agent.name", "thompson") in EXPLORATIONS:
            return {}
        own = (key for key in given if key.startswith("agent.") and key not in known)
        return {key: given[key] for key in ("agent.name", *own)}

    def _record(self) -> _core.Record:
        record = self._core.record()
        record.set("python.observation", self._spaces.observed.settings())
        record.set("python.action", self._spaces.applied.settings())
        record.set("python.explorer", self._explorer())
        if self._origin:
            self._origin.save(record)
        return record

    def save(self, path: str | os.PathLike[str]) -> None:
        self._record().save(path, "agent")

    def __reduce__(self) -> tuple[Any, ...]:
        """As with `save`, the copy goes on from the next episode. Its functions are pickled too."""
        return _unpickle, (self._record().to_bytes("agent"), replace(self._recipe, model=None))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        reward: Reward | None = None,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
        initial_policy: Callable[[Any], Any] | None = None,
        agent: Rule | None = None,
        planner: PlannerFunction | None = None,
        threads: int | None = None,
        constraint: BatchFunction | None = None,
        fallback: Callable[[Any], Any] | None = None,
        terminal_reward: Reward | None = None,
        reference: ArrayLike | None = None,
    ) -> Agent:
        """It goes on from the next episode as the saved agent would.

        Functions are not saved: pass those that the agent was made with.
        """
        recipe = Recipe(
            agent,
            planner,
            threads=threads,
            reward=reward,
            features=features,
            nominal=nominal,
            initial_policy=initial_policy,
            constraint=constraint,
            fallback=fallback,
            terminal_reward=terminal_reward,
            reference=reference,
        )
        return cls._restore(_core.Record.load(path, "agent"), recipe)

    @classmethod
    def _restore(cls, record: _core.Record, recipe: Recipe) -> Agent:
        x, u = record.space("observations"), record.space("controls")
        observed = Layout.of(record.settings("python.observation"), x)
        spaces = Spaces(x, u, observed, Layout.of(record.settings("python.action"), u))
        explorer, origin = record.settings("python.explorer"), Origin.load(record)
        saved = record.settings("options") | explorer
        for name in ("agent", "planner"):
            if saved[f"{name}.name"] == PYTHON and not callable(getattr(recipe, name)):
                raise ValueError(f"the saved agent has a function of your own as `{name}`; pass it")
        recipe = replace(recipe, options=saved)
        code = recipe.problem(origin.task().problem if origin else _core.Problem(x, u), spaces)
        core = _core.Agent(recipe.registry(), record, code, explorer, recipe.threads or 0)
        return cls.__new__(cls)._adopt(core, recipe, spaces, origin)


def _unpickle(data: bytes, recipe: Recipe) -> Agent:
    return Agent._restore(_core.Record.from_bytes(data, "agent"), recipe)
