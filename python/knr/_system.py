"""Each thing that `run` takes as its task, in one form."""

from __future__ import annotations

import itertools
import os
from dataclasses import dataclass, field
from typing import Any

from . import _core, _wrappers
from ._convert import BatchFunction, Setting, require_callable
from ._fingerprint import environment_fingerprint, fingerprint
from ._recipe import Recipe
from ._spaces import Spaces
from ._stepper import Stepper, faithful_copy
from ._tasks import Origin, Task, task_name

GYM = "gym:"
DEFAULT_STEPS = 1000  # the length of an episode of an environment that states none


@dataclass
class System:
    name: str
    task: _core.Task
    spaces: Spaces
    origin: Origin | None = None  # if its cost and its prior are a built-in task's
    # What tells it from others of its name, as things to take checksums of. It is empty if the
    # command could run it.
    identity: dict[str, Any] = field(default_factory=dict)

    def sources(self) -> dict[str, Setting]:
        return {
            name: environment_fingerprint(part) if name == "environment" else fingerprint(part)
            for name, part in self.identity.items()
        }


def is_environment(env: Any) -> bool:
    return not isinstance(env, type) and all(
        hasattr(env, name) for name in ("observation_space", "action_space", "step")
    )


def to_system(
    task: Any,
    recipe: Recipe,
    seed: int,
    steps: int | None = None,
    oracle: BatchFunction | None = None,
) -> System:
    """`seed` draws a built-in system that is random. `oracle` is an environment's true dynamics."""
    if isinstance(task, str) and task.startswith(GYM):
        system = _stepped(make_gym(task.removeprefix(GYM)), recipe, steps, oracle)
        return System(
            task, system.task, system.spaces, identity={"oracle": oracle} if oracle else {}
        )
    if is_environment(task):
        return _made(task, recipe, steps) or _stepped(task, recipe, steps, oracle)
    if isinstance(task, str | os.PathLike | Task) and recipe.reward is not None:
        raise ValueError("this task has its own reward; for another, make a knr.Task with it")
    if isinstance(task, str | os.PathLike):
        own = {k: v for k, v in recipe.settings().items() if k.startswith("task.")}
        origin = Origin(
            task_name(task), own | ({} if steps is None else {"task.steps": steps}), seed
        )
        built = origin.task()
        return System(origin.name, built, Spaces.flat(built.problem), origin)
    if isinstance(task, Task):
        return System(task.name, *task.build(), identity={"task": task})
    if callable(task) and is_environment(env := task()):
        return to_system(env, recipe, seed, steps, oracle)
    kinds = "a name, a task file, a knr.Task, a Gymnasium environment or a function that makes one"
    raise TypeError(f"the task must be {kinds}, not {task!r}")


def make_gym(name: str) -> Any:
    import gymnasium

    try:
        return gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        raise ValueError(f"Gymnasium cannot make {name}: {error}") from error


def _made(env: Any, recipe: Recipe, steps: int | None) -> System | None:
    """An environment of `knr.make` is its task, with all that the task knows beforehand."""
    *wrappers, core = _wrappers.layers(env)
    origin = getattr(core, "origin", None)
    passive = all(_wrappers.kind(wrapper) in _wrappers.PASSIVE for wrapper in wrappers)
    if not isinstance(origin, Origin) or not passive or recipe.reward is not None:
        return None
    task = core.task.copy()
    spaces = Spaces.flat(task.problem)
    task.problem.steps = steps or _wrappers.time_limit(env) or task.problem.steps
    if any(_wrappers.kind(wrapper) == "RecordEpisodeStatistics" for wrapper in wrappers):
        task.set_environment(lambda: Stepper(env, spaces))  # it must see the steps
        task.dynamics = None
    own = {key: value for key, value in origin.options.items() if key != "task.steps"}
    return System(origin.name, task, spaces, origin, {"system": [own, origin.seed]})


def _stepped(env: Any, recipe: Recipe, steps: int | None, oracle: BatchFunction | None) -> System:
    if getattr(env, "num_envs", 1) > 1:
        raise TypeError("env is a vector of environments; pass a single one")
    _wrappers.freeze_normalizers(env)
    spaces = recipe.spaces(_wrappers.observation_space(env), _wrappers.action_space(env))
    task = _core.Task(_core.Problem(spaces.observations, spaces.controls))
    task.problem.steps = steps or _wrappers.time_limit(env) or DEFAULT_STEPS
    identity, envs = {"environment": env}, [env]
    if oracle is not None:
        if recipe.settings().get("model.history", 0) not in (-1, 0):
            raise ValueError("an oracle needs observations that are the whole state, so no history")
        sizes = spaces.observations.size, spaces.controls.size
        task.dynamics = _core.Dynamics(require_callable(oracle, "oracle"), "oracle", *sizes)
        identity["oracle"] = oracle
        # Each episode begins with a seeded reset, so without a copy the two can take turns.
        twin = faithful_copy(env)
        envs.append(env if twin is None else twin)
    # The agent's loop asks first, and the oracle second.
    turns = itertools.cycle(envs)
    task.set_environment(lambda: Stepper(next(turns), spaces))
    name = getattr(getattr(env, "spec", None), "id", type(getattr(env, "unwrapped", env)).__name__)
    return System(name, task, spaces, identity=identity)
