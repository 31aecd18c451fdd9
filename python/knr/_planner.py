"""The planners on their own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, BatchFunction, require_callable, to_settings
from ._model import Model
from ._spaces import action_space as to_controls


@dataclass(frozen=True)
class Plan:
    """`states` has one row more than `controls`. DDP has gains, as (steps, controls, states)."""

    controls: Array
    states: Array
    reward: float
    status: str
    iterations: int
    gains: Array | None


class Planner:
    """Receding-horizon planning with "mppi", "cem", "sampling" or "ddp".

    Each call starts from the last plan. `options` takes keys such as "planner.temperature".
    """

    def __init__(
        self,
        action_space: Any,
        name: str | None = None,
        *,
        horizon: int | None = None,
        samples: int | None = None,
        iterations: int | None = None,
        seed: int = 0,
        threads: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        named = {"name": name, "horizon": horizon, "samples": samples, "iterations": iterations}
        settings = to_settings(options, {f"planner.{key}": value for key, value in named.items()})
        self._controls = to_controls(action_space)[0]
        self._core = _core.Planner(self._controls, settings, threads)
        self.reset(seed)

    def reset(self, seed: int = 0) -> None:
        self._core.reset(seed)

    def plan(
        self,
        dynamics: BatchFunction | Model | Any,
        reward: BatchFunction | Any,
        state: ArrayLike,
        time: int = 0,
        end: int | None = None,
    ) -> Plan:
        """Shifts the last plan to the step `time`, and improves it. It stops at the step `end`.

        `dynamics` is m(x, u) on batches or a Model, and `reward` is f(x, u). Either may be an
        environment from `make`, for that task's own.
        """
        x = np.asarray(state, dtype=float).ravel()
        sizes = x.size, self._controls.size
        if isinstance(dynamics, Model):
            step = dynamics._core.dynamics()
        elif (task := _task_of(dynamics)) and task.dynamics:
            step = task.dynamics
        else:
            step = _core.Dynamics(require_callable(dynamics, "dynamics"), "dynamics", *sizes)
        task = _task_of(reward)
        known = task.problem.cost if task else None
        cost = known or _core.Cost(require_callable(reward, "reward"), *sizes)
        u, states, total, status, count, gains = self._core.plan(step, cost, x.tolist(), time, end)
        return Plan(u, states, total, status, count, np.array(gains) if gains else None)


def _task_of(env: Any) -> _core.Task | None:
    task = getattr(getattr(env, "unwrapped", None), "task", None)
    return task if isinstance(task, _core.Task) else None
