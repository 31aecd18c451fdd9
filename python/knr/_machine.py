"""What an agent needs on a real machine: references, limits, and a view of its plan."""

from __future__ import annotations

import inspect
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, BatchFunction, require_callable

Reward = Callable[..., ArrayLike]


@dataclass(frozen=True)
class AgentPlan:
    """What an agent meant to do at its last `act`. The arrays are empty if it made no plan.

    Attributes:
        controls: one row for each step of the model, which is `model.repeat` steps of the system.
        states: the observations that it expects, from the present one on, so with one row more.
        deviations: of those, if feedback keeps the system near the plan.
        fallback_acted: whether the control came from the fallback.
    """

    controls: Array
    states: Array
    deviations: Array
    fallback_acted: bool


def to_reference(rows: ArrayLike, width: int | None = None) -> Array:
    array = np.asarray(rows, dtype=float)
    if array.ndim != 2 or 0 in array.shape or width not in (None, array.shape[1]):
        wanted = f"(steps, {width or 'entries'})"
        raise ValueError(f"reference has the shape {array.shape}, not {wanted}")
    return array


def _takes(function: Reward, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # it does not show its parameters
        pass
    return True


def _with_reference(function: Reward, name: str, states: int, width: int) -> BatchFunction:
    """The library passes each row's reference as the last `width` states."""
    count = 2 if name == "reward" else 1
    if width > 0 and _takes(require_callable(function, name), count + 1):
        return lambda x, u: function(*(x[:, :states], u)[:count], x[:, states:])
    if not _takes(require_callable(function, name), count) and _takes(function, count + 1):

        def refuse(*_: Array) -> ArrayLike:
            raise ValueError(f"{name} takes a reference, but none was given")

        return refuse
    return (
        function
        if width == 0 and count == 2
        else lambda x, u: function(*(x[:, :states], u)[:count])
    )


def to_cost(
    reward: Reward | None, terminal: Reward | None, states: int, controls: int, width: int = 0
) -> _core.Cost | None:
    """`width` is the number of the reference's columns."""
    if reward is None:
        if terminal is not None or width > 0:
            raise ValueError("a reference or a terminal_reward needs a `reward` function")
        return None
    if width > 0 and not _takes(reward, 3) and not (terminal and _takes(terminal, 2)):
        raise ValueError("there is a reference, but the reward does not take it as f(x, u, r)")
    last = terminal and _with_reference(terminal, "terminal_reward", states, width)
    running = _with_reference(reward, "reward", states, width)
    return _core.Cost(running, states + width, controls, last)


def to_limits(limits: Any, size: int) -> tuple[list[float], list[float]]:
    try:
        lower, upper = (np.broadcast_to(np.ravel(side).astype(float), size) for side in limits)
    except (TypeError, ValueError):
        wanted = f"(low, high), each with 1 or {size} numbers"
        raise ValueError(f"limits is {limits!r}; it must be {wanted}") from None
    return lower.tolist(), upper.tolist()


def to_constraint(function: BatchFunction, x: _core.Space, u: _core.Space) -> _core.FeatureMap:
    with np.errstate(all="ignore"):
        rest = np.tile(x.rest(), (2, 1)), np.tile(u.rest(), (2, 1))
        shape = np.shape(require_callable(function, "constraint")(*rest))
    if len(shape) not in (1, 2) or shape[0] != 2:
        raise ValueError(f"constraint returned the shape {shape} for 2 rows, not (2,) or (2, k)")
    return _core.FeatureMap(function, x.size, u.size, (*shape, 1)[1], "constraint")


class Recording:
    """Collects the steps of a user's loop, for a result folder."""

    def __init__(self, folder: str | os.PathLike[str], name: str, agent: _core.Agent) -> None:
        self._agent, self._recorder = agent, _core.Recorder(folder, name, agent)
        self._steps: list[tuple[Array, Array, float, Array]] = []
        self._start = time.perf_counter()

    def add(self, x: Array, u: Array, reward: float, after: Array) -> None:
        self._steps.append((x.copy(), u.flatten(), reward, after.copy()))

    def end_episode(self) -> None:
        if self._steps:
            x, u, rewards, after = map(np.array, zip(*self._steps, strict=True))
            seconds = time.perf_counter() - self._start
            self._recorder.add(self._agent, np.vstack([x, after[-1]]), u, rewards, seconds)
        self._steps, self._start = [], time.perf_counter()

    def finish(self) -> None:
        try:
            self.end_episode()
            self._recorder.finish(self._agent)
        finally:
            del self._recorder  # which holds the folder's lock
