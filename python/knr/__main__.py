"""The knr command, which here also takes gym:ID as a task."""

import sys

from . import _core
from ._recipe import Recipe
from ._system import GYM, to_system


def main() -> None:
    registry = _core.Registry()
    registry.add_task_family(GYM, lambda name: to_system(GYM + name, Recipe(), 0).task)
    sys.exit(_core.main(registry, [sys.executable, "-m", "knr"], sys.argv[1:]))


if __name__ == "__main__":
    main()
