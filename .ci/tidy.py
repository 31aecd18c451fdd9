"""Runs clang-tidy on every C++ file of a build, but not on those unchanged since they passed.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def gather(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    """The text of a file, and of each of the project's headers that it includes."""
    if path not in found:
        found[path] = path.read_text()
        for name in INCLUDE.findall(found[path]):
            folders = (path.parent, ROOT / "include", ROOT / "src", ROOT, ROOT / "tests")
            places = (folder / name for folder in folders)
            gather(next(place for place in places if place.exists()).resolve(), found)
    return found


def main(build: str, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output(["clang-tidy-22", "--version"], text=True)
    settings += (ROOT / ".clang-tidy").read_text()
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    commands = {entry["file"]: entry["command"].replace(str(ROOT), "") for entry in entries}

    def passes(file: str) -> bool:
        texts = [settings, commands[file], *gather(Path(file), {}).values()]
        stamp = cache / hashlib.sha256("\0".join(texts).encode()).hexdigest()
        if not stamp.exists():
            command = ["clang-tidy-22", "--quiet", "-p", build, file]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
                return False
            stamp.touch()
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, commands))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
