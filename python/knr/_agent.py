"""The ask-and-tell agent."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import (
    Array,
    BatchFunction,
    Features,
    Layout,
    Setting,
    require_callable,
    to_cost,
    to_prior,
    to_rows,
    to_settings,
    to_space,
)
from ._model import Model


def _on_vectors(
    policy: Callable[[Any], Any] | None, layout: Layout
) -> Callable[[Array], Any] | None:
    if policy is None:
        return None
    require_callable(policy, "initial_policy")
    return lambda observation: np.asarray(policy(layout.point(observation)), dtype=float)


class Agent:
    """Learns to control a system that only you can step.

    Args:
        observation_space, action_space: Gymnasium spaces: Box, Discrete or MultiDiscrete.
        agent: "thompson", "optimistic", "mean" or "random".
        planner: "mppi", "cem", "sampling" or "ddp".
        horizon: steps to look ahead; by default it follows from how fast the states move.
        threads: by default one a core.
        reward: f(x, u) on arrays of shape (n, states) and (n, controls), returning (n,).
            It is learned if absent.
        features: a built-in map, a name such as "network", or g(x, u) returning (n, features).
        nominal: a known part of the dynamics, m(x, u) returning the next states.
        initial_policy: p(observation), which acts in place of the first, random actions.
        history: how many earlier steps the model sees, for lagging actuators and hidden velocities.
        repeat: how many steps each action is held for.
        value: whether plans end with a learned value of their last state.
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
        agent: str | None = None,
        planner: str | None = None,
        horizon: int | None = None,
        threads: int | None = None,
        reward: BatchFunction | None = None,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
        initial_policy: Callable[[Any], Any] | None = None,
        history: int | None = None,
        repeat: int | None = None,
        value: bool | None = None,
        max_change: ArrayLike | None = None,
        angles: Sequence[int] | None = None,
        steps: int | None = None,
        model: Model | str | os.PathLike[str] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._observations, self._observed = to_space(
            observation_space, "observation_space", angles
        )
        self._controls, self._applied = to_space(action_space, "action_space")
        named = {
            "seed": seed,
            "agent.name": agent,
            "planner.name": planner,
            "planner.horizon": horizon,
            "model.history": history,
            "model.repeat": repeat,
            "agent.value": value,
            "model.map": features if isinstance(features, str) else None,
        }
        settings = to_settings(options, named)
        spaces = self._observations, self._controls
        limits: Any = (
            [] if max_change is None else np.broadcast_to(np.ravel(max_change), spaces[1].size)
        )
        problem = _core.Problem(
            *spaces,
            to_cost(reward, spaces[0].size, spaces[1].size),
            steps or 0,
            to_prior(features, nominal, *spaces, int(settings.get("model.history", 0))),
            list(limits),
            _on_vectors(initial_policy, self._observed),
        )
        self._core = _core.Agent(problem, settings, threads or 0)
        if isinstance(model, str | os.PathLike):
            model = Model.load(model, features=features, nominal=nominal)
        if model is not None:
            if not isinstance(model, Model):
                raise TypeError(f"model must be a Model or a path, not {model!r}")
            self._core.set_model(model._core)

    def begin_episode(self, reward: BatchFunction | None = None) -> None:
        """Refits if that is due. A `reward` replaces the one that the agent was given."""
        self._core.begin_episode(to_cost(reward, self._observations.size, self._controls.size))

    def act(self, observation: ArrayLike, budget: float | None = None) -> Any:
        """The action for this step. The planner stops early to keep to a `budget` in seconds."""
        seconds = math.inf if budget is None else budget
        return self._applied.point(self._core.act(np.asarray(observation, dtype=float), seconds))

    def observe(
        self,
        observation: ArrayLike,
        action: ArrayLike,
        reward: float | None,
        next_observation: ArrayLike,
        terminated: bool = False,
    ) -> None:
        """Tells it a step, with the action really applied. Truncation is not termination."""
        x, u, after = (np.asarray(v, dtype=float) for v in (observation, action, next_observation))
        earned = math.nan if reward is None else np.asarray(reward, dtype=float).item()
        self._core.observe(x, u, after, earned, bool(terminated))

    def refine(self) -> None:
        """Makes the fits by evidence that are due, which `act` and `observe` never do.

        Call it between steps wherever the system can wait, and now and then if it is never reset.
        """
        self._core.refine()

    def add_episode(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike = (),
        terminated: bool = False,
    ) -> None:
        """Learns from a logged episode, which has one observation more than it has actions."""
        x = to_rows(observations, "observations", self._observations.size)
        u = to_rows(actions, "actions", self._controls.size)
        self._core.add_episode(x, u, np.asarray(rewards, dtype=float), bool(terminated))

    @property
    def model(self) -> Model:
        """A copy of the model of the dynamics."""
        return Model(self._core.model())

    @property
    def options(self) -> dict[str, Setting]:
        """Every option, with the horizon as it now is."""
        return self._core.settings()

    def save(self, path: str | os.PathLike[str]) -> None:
        record = self._core.record()
        record.set("python.observation", self._observed.settings())
        record.set("python.action", self._applied.settings())
        record.save(path, "agent")

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        reward: BatchFunction | None = None,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
        initial_policy: Callable[[Any], Any] | None = None,
        threads: int | None = None,
    ) -> Agent:
        """It goes on from the next episode as the saved agent would.

        Functions are not saved: pass those that the agent was made with.
        """
        record, self = _core.Record.load(path, "agent"), cls.__new__(cls)
        spaces = self._observations, self._controls = (
            record.space("observations"),
            record.space("controls"),
        )
        self._observed = Layout.of(record.settings("python.observation"), spaces[0])
        self._applied = Layout.of(record.settings("python.action"), spaces[1])
        history = int(record.settings("options")["model.history"])
        code = _core.Problem(
            *spaces,
            to_cost(reward, spaces[0].size, spaces[1].size),
            0,
            to_prior(features, nominal, *spaces, history),
            [],
            _on_vectors(initial_policy, self._observed),
        )
        self._core = _core.Agent(record, code, threads or 0)
        return self
