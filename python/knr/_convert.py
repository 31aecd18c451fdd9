"""Turns spaces, arrays, options and callables into what the library takes."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array = NDArray[np.float64]
BatchFunction = Callable[[Array, Array], ArrayLike]
Features = _core.FeatureMap | BatchFunction | str
StateFeatures = _core.FeatureMap | Callable[[Array], ArrayLike]
Bounds = tuple[ArrayLike, ArrayLike]
Setting = bool | int | float | str


def to_rows(values: ArrayLike, name: str, width: int | None = None) -> Array:
    """One row a sample. A vector is a column, unless `width` says that it is one sample."""
    array = np.asarray(values, dtype=float)
    if array.ndim == 1:
        array = array.reshape((-1, 1) if width in (None, 1) else (1, -1))
    if array.ndim != 2 or width not in (None, array.shape[1]):
        wanted = "entries" if width is None else width
        raise ValueError(f"{name} has the shape {np.shape(values)}, not (rows, {wanted})")
    return array


def to_settings(options: Mapping[str, Any] | None, named: Mapping[str, Any]) -> dict[str, Setting]:
    """The named arguments that were given win over `options`."""
    merged = {
        **(options or {}),
        **{key: value for key, value in named.items() if value is not None},
    }
    settings = {}
    for key, value in merged.items():
        settings[key] = value.item() if isinstance(value, np.generic) else value
        if not isinstance(settings[key], bool | int | float | str):
            raise TypeError(f"{key} must be a number, text or a bool, not {value!r}")
    return settings


def require_callable(function: Any, name: str) -> Any:
    if not callable(function):
        raise TypeError(f"{name} must be callable, not {function!r}")
    return function


def to_prior(
    features: Features | None,
    nominal: BatchFunction | None,
    observations: _core.Space,
    controls: _core.Space,
    settings: Mapping[str, Setting] | None = None,
) -> _core.Prior:
    """A feature map that is given by name is an option, and no part of the prior."""
    n, m = observations.size, controls.size
    history, delay = (
        max(0, int((settings or {}).get(f"model.{key}", 0))) for key in ("history", "delay")
    )
    if isinstance(features, str):
        features = None
    if features is not None and not isinstance(features, _core.FeatureMap):
        inputs = np.pad(controls.rest(), (0, history * (n + m) + delay * m))
        x, u = np.tile(observations.rest(), (2, 1)), np.tile(inputs, (2, 1))
        with np.errstate(all="ignore"):
            shape = np.shape(require_callable(features, "features")(x, u))
        if len(shape) != 2 or shape[0] != 2:
            raise ValueError(f"features returned the shape {shape}; it must be (rows, features)")
        features = _core.FeatureMap(features, n, inputs.size, shape[1])
    known = (
        None
        if nominal is None
        else _core.Dynamics(require_callable(nominal, "nominal"), "nominal", n, m)
    )
    return _core.Prior(features, known)


def to_box(size: int, bounds: Bounds | None, angles: Sequence[int] = ()) -> _core.Space:
    lower, upper = (-math.inf, math.inf) if bounds is None else bounds
    ends = (np.broadcast_to(np.asarray(end, dtype=float), size).tolist() for end in (lower, upper))
    space = _core.Space(next(ends), next(ends), list(angles), {})
    space.validate("bounds")
    return space


def to_map(function: StateFeatures, name: str, point: Array) -> _core.FeatureMap:
    """From a function of one batch. It is tried at `point`, to find how many numbers it gives."""
    if isinstance(function, _core.FeatureMap):
        return function
    with np.errstate(all="ignore"):
        shape = np.shape(require_callable(function, name)(np.tile(point, (2, 1))))
    if len(shape) not in (1, 2) or shape[0] != 2:
        raise ValueError(
            f"{name} returned the shape {shape} for 2 rows; it must give a row for each"
        )
    size = shape[1] if len(shape) == 2 else 1
    return _core.FeatureMap(lambda x, _: function(x), point.size, 0, size, name)


def saved_map(
    function: StateFeatures | None, path: str | os.PathLike[str], kind: str
) -> _core.FeatureMap | None:
    """The function as the custom map that a saved file asks for."""
    if function is None or isinstance(function, _core.FeatureMap):
        return function
    key = {"controller": "features", "certificate": "potential.features", "policy": "inputs"}[kind]
    saved = _core.Record.load(path, kind).settings(key)
    return to_map(function, "features", np.zeros(int(saved.get("inputs", 1))))
