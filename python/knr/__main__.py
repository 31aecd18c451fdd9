"""The knr command."""

import sys

from . import _core


def main() -> None:
    sys.exit(_core.main([sys.executable, "-m", "knr"], sys.argv[1:]))


if __name__ == "__main__":
    main()
