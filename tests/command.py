"""Runs the built command, for the tests of the command line."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KNR_BUILD", ROOT / "build" / "release"))
KNR = BUILD / "knr"


def call(*arguments, status=0, program=KNR, timeout=900, **options):
    words = [str(word) for word in (program, *arguments)]
    result = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert result.returncode == status, result.stderr
    return result


def summary(*arguments, **options):
    return json.loads(call(*arguments, "--json", "--quiet", **options).stdout)


def refusal(*arguments):
    result = call(*arguments, status=2)
    assert result.stdout == ""
    return result.stderr


def start(*arguments):
    words = [str(word) for word in (KNR, *arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write(path, text):
    Path(path).write_text(text)
    return path


def trajectories(folder):
    """The bytes of every trajectories.csv below the folder, by its relative path."""
    found = {f.relative_to(folder): f.read_bytes() for f in Path(folder).rglob("trajectories.csv")}
    assert found
    return found


def need(name, present):
    """Skips a test whose tool is missing, unless KNR_SKIP_NOTHING names the tool."""
    if not present:
        assert name not in os.environ.get("KNR_SKIP_NOTHING", ""), f"{name} is missing"
        pytest.skip(f"needs {name}")
