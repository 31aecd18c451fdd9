"""Gymnasium's spaces as the library's, whose points are flat vectors."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from . import _core
from ._convert import Array, Setting

MOST_LEVELS = 256  # of an action's entry, or of an observation that is coded one-hot
MOST_PAIRS = 1 << 16  # of a state and an action, in a table


@dataclass(frozen=True)
class Layout:
    """How the points of a space look to the user."""

    shape: tuple[int, ...] = ()
    dtype: str = "float64"
    # For each entry that is coded one-hot, its first value and how many values it has.
    one_hot: tuple[tuple[int, int], ...] = ()
    # The parts of a Dict or a Tuple. A Tuple has no keys.
    parts: tuple[Layout, ...] = ()
    keys: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        if self.parts:
            return sum(part.size for part in self.parts)
        return sum(count for _, count in self.one_hot) or math.prod(self.shape)

    def vector(self, point: Any) -> Array:
        """A new flat array."""
        if self.parts:
            values = [point[key] for key in self.keys] if self.keys else point
            return np.concatenate([p.vector(v) for p, v in zip(self.parts, values, strict=True)])
        numbers = np.array(point, dtype=float).ravel()
        if not self.one_hot:
            return numbers
        codes = [
            np.arange(first, first + count) == number
            for number, (first, count) in zip(numbers, self.one_hot, strict=True)
        ]
        if not all(code.any() for code in codes):
            raise ValueError(f"the observation {point!r} is not in its space")
        return np.concatenate(codes).astype(float)

    def point(self, values: Array) -> Any:
        if self.parts:
            pieces = np.split(values, np.cumsum([part.size for part in self.parts])[:-1])
            points = [part.point(piece) for part, piece in zip(self.parts, pieces, strict=True)]
            return dict(zip(self.keys, points, strict=True)) if self.keys else tuple(points)
        if self.one_hot:
            firsts, counts = np.transpose(self.one_hot)
            codes = np.split(values, np.cumsum(counts)[:-1])
            values = firsts + np.array([code.argmax() for code in codes])
        point = values.reshape(self.shape).astype(self.dtype)
        return point if self.shape else point.item()

    def settings(self) -> dict[str, Setting]:
        if self.parts or self.one_hot:
            return {"json": json.dumps(asdict(self))}
        return {"shape": ",".join(map(str, self.shape)), "dtype": self.dtype}

    @staticmethod
    def of(settings: Mapping[str, Setting], space: _core.Space) -> Layout:
        """From `settings()`. A file from C++ has none, and gets vectors of floats."""
        if "json" in settings:
            return _from_fields(json.loads(str(settings["json"])))
        shape = str(settings.get("shape", space.size)).split(",")
        return Layout(tuple(int(n) for n in shape if n), str(settings.get("dtype", "float64")))


def _from_fields(saved: Mapping[str, Any]) -> Layout:
    codes = tuple((first, count) for first, count in saved["one_hot"])
    parts = tuple(map(_from_fields, saved["parts"]))
    return Layout(tuple(saved["shape"]), saved["dtype"], codes, parts, tuple(saved["keys"]))


@dataclass(frozen=True)
class Spaces:
    """The observations and the actions of a system, for the library and for the user."""

    observations: _core.Space
    controls: _core.Space
    observed: Layout
    applied: Layout

    @staticmethod
    def flat(problem: _core.Problem) -> Spaces:
        x, u = problem.observations, problem.controls
        return Spaces(x, u, Layout((x.size,)), Layout((u.size,)))


@dataclass(frozen=True)
class _Leaf:
    low: Any
    high: Any
    dtype: np.dtype[Any]
    finite: bool  # whether its values are names, as in a Discrete space
    levels: dict[int, list[float]]

    @property
    def counts(self) -> list[int]:
        return [int(n) for n in np.ravel(self.high - self.low + 1)]


def _leaf(space: Any, name: str) -> _Leaf:
    """From anything that has the attributes of a Box, Discrete, MultiDiscrete or MultiBinary."""
    if hasattr(space, "low") and hasattr(space, "high"):
        dtype = np.dtype(getattr(space, "dtype", None) or float)
        levels = dict(getattr(space, "levels", {}))
        return _Leaf(np.asarray(space.low), np.asarray(space.high), dtype, False, levels)
    if hasattr(space, "nvec"):
        counts = np.asarray(space.nvec, dtype=np.int64)
    elif hasattr(space, "n"):
        shape = getattr(space, "shape", ())
        counts = np.full(shape, 2 if shape else space.n, dtype=np.int64)
    else:
        kinds = "Box, Discrete, MultiDiscrete or MultiBinary"
        joined = ", or a Dict or a Tuple of them" if name == "observation_space" else ""
        raise TypeError(f"{name} must be a {kinds} space{joined}, not {space!r}")
    low = np.zeros_like(counts) + getattr(space, "start", 0)
    dtype = np.dtype(getattr(space, "dtype", None) or np.int64)
    return _Leaf(low, low + counts - 1, dtype, True, {})


def _parts(space: Any) -> list[Any]:
    parts = getattr(space, "spaces", [])
    return list(parts.values() if isinstance(parts, Mapping) else parts)


def _leaves(space: Any) -> Iterator[_Leaf]:
    if not _parts(space):
        yield _leaf(space, "observation_space")
    for part in _parts(space):
        yield from _leaves(part)


def _levels(lower: Array, upper: Array) -> dict[int, list[float]]:
    return {i: np.arange(lower[i], upper[i] + 1).tolist() for i in range(lower.size)}


def action_space(space: Any) -> tuple[_core.Space, Layout]:
    leaf = _leaf(space, "action_space")
    lower, upper = leaf.low.astype(float).ravel(), leaf.high.astype(float).ravel()
    whole = leaf.dtype.kind in "iub"
    if whole and np.any(upper - lower >= MOST_LEVELS):
        raise ValueError(f"action_space has more than {MOST_LEVELS} whole values in one entry")
    levels = _levels(lower, upper) if whole else leaf.levels
    result = _core.Space(lower.tolist(), upper.tolist(), [], levels)
    result.validate("action_space")
    return result, Layout(leaf.low.shape, leaf.dtype.name)


def _flatten(space: Any, one_hot: bool) -> tuple[Array, Array, Layout]:
    if parts := _parts(space):
        lowers, uppers, layouts = zip(*(_flatten(part, one_hot) for part in parts), strict=True)
        keys = tuple(space.spaces) if isinstance(space.spaces, Mapping) else ()
        return np.concatenate(lowers), np.concatenate(uppers), Layout(parts=layouts, keys=keys)
    leaf = _leaf(space, "observation_space")
    lower, upper = leaf.low.astype(float).ravel(), leaf.high.astype(float).ravel()
    if one_hot and leaf.finite and max(leaf.counts) > 2:
        if sum(leaf.counts) <= MOST_LEVELS:
            codes = tuple(zip(map(int, lower), leaf.counts, strict=True))
            layout = Layout(leaf.low.shape, leaf.dtype.name, codes)
            return np.zeros(layout.size), np.ones(layout.size), layout
        if not leaf.low.shape:  # the large entries of a MultiDiscrete space are counts or places
            raise ValueError(
                f"observation_space has {space!r}. Its values have no order, so there may be at "
                f"most {MOST_LEVELS}, or else finite actions and {MOST_PAIRS} pairs of the two"
            )
    return lower, upper, Layout(leaf.low.shape, leaf.dtype.name)


def to_spaces(
    observations: Any,
    actions: Any,
    angles: Sequence[int] | None = None,
    *,
    may_tabulate: bool = False,
    keep_numbers: bool = False,
) -> Spaces:
    """The values of a finite observation are names, and not amounts.

    If all is finite and `may_tabulate`, they become the levels of a table. Otherwise they are coded
    one-hot, unless `keep_numbers` says that the user's functions read a plain space's own numbers.
    With `angles` as None, an entry whose range is one whole turn is taken for an angle.
    """
    controls, applied = action_space(actions)
    leaves = list(_leaves(observations))
    tabular = (
        may_tabulate
        and all(leaf.finite for leaf in leaves)
        and len(controls.levels) == controls.size
        and math.prod(n for leaf in leaves for n in leaf.counts)
        * math.prod(map(len, controls.levels.values()))
        <= MOST_PAIRS
    )
    one_hot = not tabular and not (keep_numbers and not _parts(observations))
    lower, upper, observed = _flatten(observations, one_hot)
    if angles is None:
        angles = np.flatnonzero(np.abs(upper - lower - 2 * math.pi) < 1e-5).tolist()
    levels = _levels(lower, upper) if tabular else leaves[0].levels if len(leaves) == 1 else {}
    space = _core.Space(lower.tolist(), upper.tolist(), list(angles), levels)
    space.validate("observation_space")
    return Spaces(space, controls, observed, applied)
