"""A Gymnasium environment, as the library's episode loop steps it."""

from __future__ import annotations

import copy
from types import FunctionType
from typing import Any

import numpy as np

from ._convert import Array
from ._spaces import Spaces
from ._wrappers import layers

# Where an environment that resets itself within a step leaves that step's own observation.
FINAL_KEYS = ("final_obs", "final_observation", "terminal_observation")

Step = tuple[Array, Array, float, bool, bool]


class Stepper:
    def __init__(self, env: Any, spaces: Spaces) -> None:
        self._env, self._spaces = env, spaces
        self._seeds: dict[int, tuple[np.random.Generator, list[int]]] = {}

    def reset(self, seed: int, episode: int) -> Array:
        generator, drawn = self._seeds.setdefault(seed, (np.random.default_rng(seed), []))
        while len(drawn) < episode:
            drawn.append(int(generator.integers(2**31)))
        return self._spaces.observed.vector(self._env.reset(seed=drawn[episode - 1])[0])

    def step(self, control: Array) -> Step:
        """Returns the control as the action's type has rounded it, and then what followed."""
        action = self._spaces.applied.point(control)
        applied = self._spaces.applied.vector(action)
        observation, reward, terminated, truncated, info = self._env.step(action)
        if info and (terminated or truncated):
            observation = next((info[key] for key in FINAL_KEYS if key in info), observation)
            if getattr(observation, "dtype", None) == np.dtype(object):  # of a vector of one
                observation = observation[0]
        earned = np.asarray(reward, dtype=float).item()
        return (
            applied,
            self._spaces.observed.vector(observation),
            earned,
            bool(terminated),
            bool(truncated),
        )


def _survives_copying(layer: Any) -> bool:
    # MuJoCo's and Box2D's environments are copied by constructing them anew, which loses any change
    # made since. A function is not copied at all, so one of the user's may still read the original.
    return not hasattr(layer, "_ezpickle_args") and not any(
        isinstance(value, FunctionType) and not value.__module__.startswith("gymnasium.")
        for value in getattr(layer, "__dict__", {}).values()
    )


def faithful_copy(env: Any) -> Any | None:
    """A deep copy, or None if that would not act as the environment does."""
    if not all(map(_survives_copying, layers(env))):
        return None
    try:
        return copy.deepcopy(env)
    except (TypeError, ValueError, copy.Error):  # it holds a lock, a window or a pointer
        return None
