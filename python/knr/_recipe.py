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
    Array,
    BatchFunction,
    Features,
    Setting,
    require_callable,
    to_prior,
    to_settings,
)
from ._machine import Reward, to_constraint, to_cost, to_limits, to_reference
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


def _on_vectors(
    policy: Callable[[Any], Any], name: str, spaces: Spaces
) -> Callable[[Array], Array]:
    require_callable(policy, name)
    return lambda x: spaces.applied.vector(policy(spaces.observed.point(x)))


@dataclass(frozen=True)
class Recipe:
    """`Agent` describes each."""

    agent: str | Rule | None = None
    planner: str | PlannerFunction | None = None
    horizon: int | None = None
    threads: int | None = None
    reward: Reward | None = None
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
    limits: tuple[ArrayLike, ArrayLike] | None = None
    constraint: BatchFunction | None = None
    fallback: Callable[[Any], Any] | None = None
    terminal_reward: Reward | None = None
    reference: ArrayLike | None = None
    period: float | None = None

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
        names += ["max_change", "angles", "limits", "constraint", "fallback", "terminal_reward"]
        parts = {name: getattr(self, name) for name in [*names, "reference", "period"]}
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
        reads_states = bool(
            code.keys() & {"reward", "features", "nominal", "model", "limits", "constraint"}
        )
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

    def cost(self, states: int, controls: int, width: int = 0) -> _core.Cost | None:
        return to_cost(self.reward, self.terminal_reward, states, controls, width)

    def set_reward(self, problem: _core.Problem) -> None:
        rows = None if self.reference is None else to_reference(self.reference)
        if self.reward is not None or self.terminal_reward is not None:
            sizes = problem.observations.size, problem.controls.size
            problem.cost = self.cost(*sizes, 0 if rows is None else rows.shape[1])
        elif rows is not None and problem.reference is None:
            raise ValueError("a reference needs a `reward` function f(x, u, r)")
        if rows is not None:
            problem.reference = rows

    def _set_machine(self, problem: _core.Problem, spaces: Spaces) -> None:
        x, u = problem.observations, problem.controls
        if self.limits is not None:
            problem.limits = to_limits(self.limits, x.size)
        if self.constraint is not None:
            problem.set_constraint(to_constraint(self.constraint, x, u))
        if self.fallback is not None:
            problem.set_fallback(_on_vectors(self.fallback, "fallback", spaces))
        if self.period is not None:
            problem.period = self.period

    def problem(self, base: _core.Problem, spaces: Spaces) -> _core.Problem:
        """A copy of `base`, with what was given in place of its own."""
        problem = base.copy()
        x, u = problem.observations, problem.controls
        if self.angles is not None:
            x.angles = list(self.angles)
        self.set_reward(problem)
        self._set_machine(problem, spaces)
        if self.max_change is not None:
            problem.max_change = np.broadcast_to(np.ravel(self.max_change), u.size).tolist()
        if self.initial_policy is not None:
            problem.set_initial_policy(_on_vectors(self.initial_policy, "initial_policy", spaces))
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
