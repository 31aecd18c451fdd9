"""Imitation learning."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._agent import Agent
from ._convert import (
    Array,
    BatchFunction,
    Bounds,
    StateFeatures,
    require_callable,
    saved_map,
    to_box,
    to_map,
    to_rows,
    to_settings,
)


class Policy(_core.Policy):
    """`policy(x)` takes one observation or a batch. It comes from `imitate`, `clone` or `load`."""

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, features: StateFeatures | None = None) -> Policy:
        """Functions are not saved: pass the one that the policy was made with."""
        return cls(path, saved_map(features, path, "policy"))


def imitate(
    step: BatchFunction | None,
    expert: Callable[[Array], ArrayLike] | Agent,
    starts: ArrayLike,
    horizon: int = 100,
    method: str | None = None,
    *,
    bounds: Bounds | None = None,
    angles: Sequence[int] = (),
    features: StateFeatures | None = None,
    lyapunov: BatchFunction | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Policy:
    """Learns a policy from one trajectory for each row of `starts`.

    Args:
        step, expert: step(x, u) gives the next states and expert(x) the controls, on batches.
            The expert may be an `Agent`, and `step` is then optional: it teaches inside its model.
        method: "dagger", "bc", "smile", "cmile" or "cmile-agg".
        bounds: the least and the most of each control.
        angles: the states that are angles.
        features: a built-in map or g(x) on a batch, for ridge regression in place of a network.
        lyapunov: V(x, y) on batches, for the option "imitate.stability"; by default it is learned.
        options: any other option, by its key, such as {"imitate.rounds": 10}.
    """
    x = to_rows(starts, "starts")
    if x.size == 0:
        raise ValueError("there are no starts")
    size, settings = x.shape[1], to_settings(options, {"imitate.method": method})
    own = None if features is None else to_map(features, "features", x[0])
    if isinstance(expert, Agent):
        if bounds is not None or len(angles) > 0 or lyapunov is not None:
            raise ValueError("an agent knows its own bounds and angles, and takes no lyapunov")
        sizes = expert._spaces.observations.size, expert._spaces.controls.size
        system = step and _core.Dynamics(require_callable(step, "step"), "step", *sizes)
        return Policy(expert._core, system, x, operator.index(horizon), own, settings, seed)
    teacher = to_map(expert, "expert", x[0])
    dynamics = _core.Dynamics(require_callable(step, "step"), "step", size, teacher.size)
    potential = None
    if lyapunov is not None:
        potential = _core.FeatureMap(
            require_callable(lyapunov, "lyapunov"), size, size, 1, "lyapunov"
        )
    return Policy(
        to_box(size, None, angles),
        to_box(teacher.size, bounds),
        dynamics,
        teacher,
        x,
        operator.index(horizon),
        own,
        potential,
        settings,
        seed,
        threads,
    )


def clone(
    states: ArrayLike,
    controls: ArrayLike,
    *,
    bounds: Bounds | None = None,
    angles: Sequence[int] = (),
    features: StateFeatures | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Policy:
    """Clones recorded steps, one a row. By default the policy keeps to their controls' range."""
    x, u = to_rows(states, "states"), to_rows(controls, "controls")
    if x.size == 0 or u.size == 0 or not np.isfinite(u).all():
        raise ValueError("states and controls need rows, of finite numbers")
    return Policy(
        to_box(x.shape[1], None, angles),
        to_box(u.shape[1], (u.min(axis=0), u.max(axis=0)) if bounds is None else bounds),
        x,
        u,
        None if features is None else to_map(features, "features", x[0]),
        {"imitate.method": "bc", **to_settings(options, {})},
        seed,
        threads,
    )


def export(file: str | os.PathLike[str], name: str, out: str | os.PathLike[str] = ".") -> None:
    """As `knr export`: writes a saved policy, model or certificate to NAME.h and NAME.c."""
    _core.export_to_c(file, name, out)
