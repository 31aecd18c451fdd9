"""Looks through the wrappers of a Gymnasium environment. It needs no Gymnasium itself."""

from __future__ import annotations

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

# These change no observation, action or reward.
PASSIVE = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}

# For each wrapper that normalises: its statistics, and the wrappers that may rely on its scale.
NORMALIZERS = {
    "NormalizeObservation": ("obs_rms", {"TransformObservation"}),
    "NormalizeReward": ("return_rms", {"TransformReward", "ClipReward"}),
}


def layers(env: Any) -> Iterator[Any]:
    """The environment and all that it wraps, from the outside in."""
    while env is not None:
        yield env
        own = getattr(env, "__dict__", {})
        env = own["envs"][0] if own.get("num_envs") == 1 and "envs" in own else own.get("env")


def kind(layer: Any) -> str:
    return type(layer).__name__


def _is(layer: Any, name: str) -> bool:
    return any(base.__name__ == name for base in type(layer).__mro__)


def time_limit(env: Any) -> int | None:
    """The least of all its wrappers' limits. One around an unregistered environment has no spec."""
    limits = [getattr(getattr(env, "spec", None), "max_episode_steps", None)]
    limits += [getattr(layer, "_max_episode_steps", None) for layer in layers(env)]
    return min((limit for limit in limits if limit is not None), default=None)


def freeze_normalizers(env: Any) -> None:
    """Stops the running statistics, under which one state would keep changing its numbers."""
    outside: list[str] = []
    for layer in layers(env):
        for name, (statistics, dependants) in NORMALIZERS.items():
            if not _is(layer, name):
                continue
            dependant = next((other for other in outside if other in dependants), None)
            fresh = getattr(layer, statistics).count < 1
            if dependant and fresh:
                raise ValueError(
                    f"{dependant} lies outside a {name} that has seen no data. knr must stop that "
                    "wrapper's statistics, and finds its own scales, so remove both wrappers"
                )
            layer.update_running_mean = False
            if fresh:
                layer.epsilon = 0.0  # its mean is 0 and its variance 1, so now it changes nothing
        outside.append(kind(layer))


def _like(space: Any, low: Any, high: Any) -> Any:
    """A box of the space's shape and type, with other bounds."""
    low, high = (np.broadcast_to(end, np.shape(space.low)) for end in (low, high))
    return SimpleNamespace(low=low, high=high, dtype=space.dtype)


def action_space(env: Any) -> Any:
    """With the bounds that ClipAction hides."""
    for layer in layers(env):
        if _is(layer, "ClipAction"):
            inner = action_space(layer.env)
            return _like(env.action_space, inner.low, inner.high)
        if _is(layer, "ActionWrapper"):
            break
    return env.action_space


def observation_space(env: Any) -> Any:
    """With the bounds that a stopped NormalizeObservation hides."""
    for layer in layers(env):
        if _is(layer, "NormalizeObservation"):
            inner, mean = observation_space(layer.env), layer.obs_rms.mean
            if not hasattr(inner, "low") or np.size(inner.low) != np.size(
                env.observation_space.low
            ):
                break
            deviation = np.sqrt(layer.obs_rms.var + layer.epsilon)
            ends = (np.float32((end - mean) / deviation) for end in (inner.low, inner.high))
            return _like(env.observation_space, *ends)
        if _is(layer, "ObservationWrapper") or layer.observation_space != env.observation_space:
            break
    return env.observation_space
