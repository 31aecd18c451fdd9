"""A model of the dynamics, from arrays of transitions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, BatchFunction, Features, to_prior, to_rows, to_settings


class Model:
    """x' = f0(x, u) + W phi(x, u) + noise. It comes from `fit`, `Model.load` or `Agent.model`."""

    def __init__(self, core: _core.Model) -> None:
        self._core = core

    def predict(self, states: ArrayLike, controls: ArrayLike) -> tuple[Array, Array]:
        """The mean and the deviation of the next state, noise included, one row a query."""
        observations, inputs, history = self._core.spaces()
        width = inputs.size + history * (observations.size + inputs.size)
        x, u = to_rows(states, "states", observations.size), to_rows(controls, "controls", width)
        return self._core.predict(x, u)

    @property
    def features(self) -> _core.FeatureMap:
        """phi, as it was last fitted."""
        return self._core.features()

    @property
    def posterior(self) -> _core.Posterior:
        """A copy of the posterior on W."""
        return self._core.posterior()

    def save(self, path: str | os.PathLike[str]) -> None:
        self._core.record().save(path, "model")

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
    ) -> Model:
        """Functions are not saved: pass those that the model was made with."""
        record = _core.Record.load(path, "model")
        spaces = record.space("observations"), record.space("controls")
        history = int(record.settings("options")["history"])
        return Model(_core.Model(record, to_prior(features, nominal, *spaces, history)))


def fit(
    states: ArrayLike,
    controls: ArrayLike,
    next_states: ArrayLike,
    *,
    angles: Sequence[int] = (),
    features: Features | None = None,
    nominal: BatchFunction | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Fits a model to arrays with one row a transition. `angles` are indices of states."""
    x, u = to_rows(states, "states"), to_rows(controls, "controls")
    after = to_rows(next_states, "next_states", x.shape[1])
    if not len(x) == len(u) == len(after) > 0:
        rows = f"{len(x)}, {len(u)} and {len(after)}"
        raise ValueError(
            f"states, controls and next_states have {rows} rows; they need the same, not 0"
        )
    spaces = [
        _core.Space([-np.inf] * size, [np.inf] * size, list(wrapped), {})
        for size, wrapped in ((x.shape[1], angles), (u.shape[1], ()))
    ]
    settings = to_settings(options, {"model.map": features if isinstance(features, str) else None})
    prior = to_prior(features, nominal, spaces[0], spaces[1])
    core = _core.Model(spaces[0], spaces[1], prior, settings, seed, threads)
    core.fit(x, u, after)
    return Model(core)
