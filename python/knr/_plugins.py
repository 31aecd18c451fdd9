"""The parts of an agent that a user can write in Python, as the library calls them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array
from ._spaces import Spaces

Rule = Callable[[_core.Posterior, np.random.Generator], ArrayLike]


@dataclass(frozen=True)
class PlanQuery:
    """What a planner of your own is given. It returns a better plan, of the same shape.

    Attributes:
        plan: the last plan, moved on to this step, as (horizon, controls).
        low, high: the bounds of each control.
        rng: the only source of chance that keeps a run repeatable.
        returns: the predicted return of each candidate, from an array of shape
            (count, horizon, controls). Controls outside the bounds are moved inside.
    """

    plan: Array
    low: Array
    high: Array
    rng: np.random.Generator
    returns: Callable[[ArrayLike], Array]


PlannerFunction = Callable[[PlanQuery], ArrayLike]


def on_arrays(rule: Rule) -> Callable[[_core.Posterior, int], Array]:
    def weights(posterior: _core.Posterior, seed: int) -> Array:
        result = np.asarray(rule(posterior, np.random.default_rng(seed)), dtype=float)
        if result.ndim != 2:
            wanted = posterior.mean.shape
            raise ValueError(
                f"the exploration rule returned the shape {result.shape}, not {wanted}"
            )
        return result

    return weights


def on_costs(planner: PlannerFunction) -> Callable[..., Array]:
    def improve(
        plan: Array, low: Array, high: Array, seed: int, costs: Callable[[Array], Array]
    ) -> Array:
        def returns(candidates: ArrayLike) -> Array:
            array = np.asarray(candidates, dtype=float)
            return -costs(array.reshape(len(array), -1))

        query = PlanQuery(plan, low, high, np.random.default_rng(seed), returns)
        return np.asarray(planner(query), dtype=float)

    return improve


class FlatController:
    """A controller of the user's, on flat arrays."""

    def __init__(self, controller: Any, spaces: Spaces) -> None:
        if not callable(getattr(controller, "act", None)):
            raise TypeError(
                f"controller must have a method act(observation), not be {controller!r}"
            )
        self._controller, self._observed, self._applied = (
            controller,
            spaces.observed,
            spaces.applied,
        )

    def begin_episode(self) -> None:
        if hasattr(self._controller, "begin_episode"):
            self._controller.begin_episode()

    def act(self, x: Array) -> Array:
        return self._applied.vector(self._controller.act(self._observed.point(x)))

    def observe(self, x: Array, u: Array, reward: float, after: Array, terminated: bool) -> None:
        if hasattr(self._controller, "observe"):
            point = self._observed.point
            self._controller.observe(
                point(x), self._applied.point(u), reward, point(after), terminated
            )
        if hasattr(self._controller, "refine"):
            self._controller.refine()
