"""The keywords that say how an agent is made, which `Agent`, `run` and `sweep` share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import (
    BatchFunction,
    Features,
    Setting,
    require_callable,
    to_cost,
    to_prior,
    to_settings,
)
from ._plugins import PlannerFunction, Rule, on_arrays, on_costs
from ._spaces import Spaces, to_spaces

if TYPE_CHECKING:
    from ._model import Model

PYTHON = "python"  # the registered name of a rule, a planner or a controller of the user's
EXPLORATIONS = ("thompson", "optimistic", "mean", "random")


@dataclass(frozen=True)
class Prior:
    """Fixes the model beforehand, so that nothing is fitted by evidence. It needs `features`.

    Args:
        noise: the deviation of the noise on each state.
        weight_deviation: the prior deviation of each entry of W.
        weight_bound: a bound on the spectral norm of the true W, which makes the confidence ball
            valid; 0 for none.
        scales: for each state, a factor on `noise` and `weight_deviation`.
    """

    noise: float
    weight_deviation: float
    weight_bound: float = 0.0
    scales: Sequence[float] = ()


@dataclass(frozen=True)
class Recipe:
    """`Agent` describes each."""

    agent: str | Rule | None = None
    planner: str | PlannerFunction | None = None
    horizon: int | None = None
    threads: int | None = None
    reward: BatchFunction | None = None
    features: Features | None = None
    lengthscales: Sequence[float] | None = None
    nominal: BatchFunction | None = None
    prior: Prior | None = None
    initial_policy: Callable[[Any], Any] | None = None
    history: int | None = None
    repeat: int | None = None
    value: bool | None = None
    max_change: ArrayLike | None = None
    angles: Sequence[int] | None = None
    model: Model | str | os.PathLike[str] | None = None
    options: Mapping[str, Any] | None = None

    def settings(self) -> dict[str, Setting]:
        pinned = self.lengthscales
        named = {
            "agent.name": PYTHON if callable(self.agent) else self.agent,
            "planner.name": PYTHON if callable(self.planner) else self.planner,
            "planner.horizon": self.horizon,
            "model.history": self.history,
            "model.repeat": self.repeat,
            "agent.value": self.value,
            "model.map": self.features if isinstance(self.features, str) else None,
            "model.lengthscales": None
            if pinned is None
            else ",".join(str(float(v)) for v in pinned),
        }
        return to_settings(self.options, named)

    def code(self) -> dict[str, Any]:
        """What was given that no option can state."""
        names = ["agent", "planner", "reward", "features", "nominal", "prior", "initial_policy"]
        parts = {name: getattr(self, name) for name in [*names, "max_change", "angles"]}
        given = {k: v for k, v in parts.items() if v is not None and not isinstance(v, str)}
        return given if self.model is None else {**given, "model": self.model}

    def spaces(self, observation_space: Any, action_space: Any) -> Spaces:
        settings, code = self.settings(), self.code()
        plain = (
            code.keys() <= {"reward"}
            and settings.get("agent.name", "thompson") in EXPLORATIONS
            and settings.get("model.map", "default") == "default"
            and settings.get("model.history", 0) in (-1, 0)
            and settings.get("model.delay", 0) in (-1, 0)
            and settings.get("model.repeat", 1) in (-1, 1)
        )
        reads_states = bool(code.keys() & {"reward", "features", "nominal", "model"})
        return to_spaces(
            observation_space,
            action_space,
            self.angles,
            may_tabulate=plain,
            keep_numbers=reads_states,
        )

    def registry(self) -> _core.Registry:
        registry = _core.Registry()
        if callable(self.agent):
            registry.add_rule(PYTHON, on_arrays(self.agent))
        if callable(self.planner):
            registry.add_planner(PYTHON, on_costs(self.planner))
        return registry

    def problem(self, base: _core.Problem, spaces: Spaces) -> _core.Problem:
        """A copy of `base`, with what was given in place of its own."""
        problem = base.copy()
        x, u = problem.observations, problem.controls
        if self.angles is not None:
            x.angles = list(self.angles)
        if self.reward is not None:
            problem.cost = to_cost(self.reward, x.size, u.size)
        if self.max_change is not None:
            problem.max_change = np.broadcast_to(np.ravel(self.max_change), u.size).tolist()
        if self.initial_policy is not None:
            policy = require_callable(self.initial_policy, "initial_policy")
            problem.set_initial_policy(
                lambda v: spaces.applied.vector(policy(spaces.observed.point(v)))
            )
        given = to_prior(self.features, self.nominal, x, u, self.settings())
        if given.features:  # the task's noise and bounds belong to its own features
            problem.prior = _core.Prior(given.features, base.prior.nominal)
        if given.nominal:
            problem.prior.nominal = given.nominal
        if self.prior is not None:
            if not isinstance(self.prior, Prior):
                raise TypeError(f"prior must be a knr.Prior, not {self.prior!r}")
            if isinstance(self.features, str) or not problem.prior.features:
                raise ValueError("a prior needs `features`, as a function or a feature map")
            problem.prior.noise = self.prior.noise
            problem.prior.weight_deviation = self.prior.weight_deviation
            problem.prior.weight_bound = self.prior.weight_bound
            problem.prior.scales = list(self.prior.scales)
        return problem
