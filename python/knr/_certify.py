"""Stability certificates from trajectories."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, StateFeatures, saved_map, to_map, to_rows, to_settings


class Certificate:
    """A function, and what is claimed of it. `str` gives the claim in one sentence.

    `gamma`, `floor` and `stride` exist only in discrete time. `offenders` are the indices of the
    trajectories that break the condition or settle elsewhere. `repeats` counts the trajectories
    that were copies or pieces of others, and were joined to them.
    """

    certified: bool
    function: str
    holdout: int
    violations: int
    error_bound: float
    confidence: float
    rate: float
    radius: float
    gamma: float
    floor: float
    stride: int

    def __init__(self, core: _core.Certificate) -> None:
        self._core = core
        vars(self).update(core.figures())
        self.equilibrium = np.array(core.equilibrium)
        self.offenders, self.repeats, self.tried = core.offenders, core.repeats, core.tried

    def __str__(self) -> str:
        return self._core.statement()

    def value(self, x: ArrayLike, y: ArrayLike | None = None) -> Array:
        """V, or a barrier's B, for each row. An incremental certificate takes `y` too."""
        sides = [to_rows(v, "x", self.equilibrium.size) for v in ([x] if y is None else [x, y])]
        return self._core.value(np.hstack(sides))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._core.save(path)

    @staticmethod
    def load(path: str | os.PathLike[str], *, features: StateFeatures | None = None) -> Certificate:
        """Functions are not saved: pass the one that the certificate was made with."""
        return Certificate(_core.Certificate(path, saved_map(features, path, "certificate")))


def certify(
    trajectories: Iterable[ArrayLike],
    dt: float | None = None,
    *,
    times: Iterable[ArrayLike] | None = None,
    equilibrium: ArrayLike | None = None,
    condition: str | None = None,
    discrete: bool | None = None,
    function: str | None = None,
    features: StateFeatures | None = None,
    rate: float | None = None,
    safe: ArrayLike | None = None,
    unsafe: ArrayLike | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Certificate:
    """Learns a certificate on half of the trajectories, and bounds its error on the others.

    Args:
        trajectories: arrays of shape (steps, states), from independent starts. Copies and
            pieces of one run count once.
        dt, times: the time step, or each trajectory's own times. Discrete time needs neither.
        equilibrium: by default 0. For a barrier, a point inside the safe set.
        condition: "lyapunov", "barrier" or "incremental".
        discrete: whether the condition is on steps, and not on derivatives.
        function: "auto", "quadratic", "polynomial" or "network".
        features: a built-in map or g(x) on a batch, for the convex class over it.
        rate: by default it is found.
        safe, unsafe: states, one a row, for a barrier.
        options: any other option, by its key, such as {"certify.confidence": 0.999}.
    """
    named = {"condition": condition, "discrete": discrete, "function": function, "rate": rate}
    settings = to_settings(options, {f"certify.{key}": value for key, value in named.items()})
    states = [to_rows(x, f"trajectory {i}") for i, x in enumerate(trajectories)]
    if not states:
        raise ValueError("there are no trajectories")
    if times is None and dt is None and settings.get("certify.discrete"):
        dt = 1
    if (dt is None) == (times is None):
        raise ValueError("give either dt or times")
    clocks = [[dt]] if times is None else [np.ravel(t).tolist() for t in times]
    if times is not None and [len(t) for t in clocks] != [len(x) for x in states]:
        raise ValueError("times must have an entry for each row of each trajectory")
    size = states[0].shape[1]
    centre = np.zeros(size) if equilibrium is None else np.ravel(equilibrium).astype(float)
    given = None if features is None else to_map(features, "features", np.resize(centre, size))
    inside, outside = (
        np.empty((0, size)) if rows is None else to_rows(rows, name, size)
        for name, rows in (("safe", safe), ("unsafe", unsafe))
    )
    return Certificate(
        _core.Certificate(
            states, clocks, settings, seed, centre.tolist(), given, inside, outside, threads
        )
    )
