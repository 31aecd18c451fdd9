"""A model that simulates, from the rows of logs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, BatchFunction, Features, to_box, to_prior, to_rows, to_settings
from ._model import Model

Logs = ArrayLike | Sequence[ArrayLike]


def _logs(given: Any, name: str) -> list[Array]:
    """A list holds logs if its entries are tables, and else the rows of one log."""
    if isinstance(given, list | tuple) and given:
        # Vectors are the logs of one column if they are longer than a row could be.
        several = np.ndim(given[0]) == 2 or (
            np.ndim(given[0]) == 1
            and not isinstance(given[0], list | tuple)
            and len(given[0]) > len(given)
        )
        if several:
            return [to_rows(log, f"{name}[{i}]") for i, log in enumerate(given)]
    elif np.ndim(given) == 3:
        return [to_rows(log, name) for log in given]
    return [to_rows(given, name)]


def identify(
    states: Logs,
    controls: Logs,
    *,
    angles: Sequence[int] = (),
    history: int | None = None,
    control_shift: int | None = None,
    stride: int | None = None,
    features: Features | None = None,
    nominal: BatchFunction | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Fits a model for `Model.simulate`, as `knr fit` does.

    Args:
        states, controls: arrays or DataFrames with one row a time step, or lists of them with one
            for each log. NaN marks a missing value.
        angles: the indices of the states that are angles, in radians.
        history, control_shift, stride: each is found from the data unless it is given.
        features, nominal, options: as for `fit`.
    """
    xs, us = _logs(states, "states"), _logs(controls, "controls")
    if len(xs) != len(us):
        raise ValueError(f"there are {len(xs)} logs of states and {len(us)} of controls")
    for i, (x, u) in enumerate(zip(xs, us, strict=True)):
        if len(x) != len(u) or (x.shape[1], u.shape[1]) != (xs[0].shape[1], us[0].shape[1]):
            raise ValueError(
                f"log {i} has states of the shape {x.shape} and controls of {u.shape}; they need "
                "the same number of rows, and every log the same columns"
            )
    if 0 in (xs[0].shape[1], us[0].shape[1]):
        raise ValueError("states and controls each need a column; with no control, pass zeros")
    spaces = to_box(xs[0].shape[1], None, angles), to_box(us[0].shape[1], None)
    named = {
        "model.history": history,
        "model.repeat": stride,
        "model.map": features if isinstance(features, str) else None,
    }
    settings = to_settings(options, named)
    prior = to_prior(features, nominal, *spaces, settings)
    recordings = list(zip(xs, us, strict=True))
    core = _core.identify(recordings, *spaces, prior, settings, control_shift, seed, threads)
    return Model(core, features, nominal)
