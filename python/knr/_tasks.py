"""The built-in tasks. Only this needs Gymnasium itself, so it is imported on use."""

import os
from typing import Any

from ._convert import to_settings


def make(name: str | os.PathLike[str], seed: int = 0, **options: Any) -> Any:
    """A built-in task, or a task file, as a Gymnasium environment.

    `options` are the task's, such as steps=50. `seed` draws a system that is itself random.
    """
    from ._environment import TaskEnvironment

    settings = to_settings({f"task.{key}": value for key, value in options.items()}, {})
    return TaskEnvironment(os.fspath(name), settings, seed)
