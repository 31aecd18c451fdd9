"""Runs the sweeps of bench/paper. With KNR_RESULTS set they are kept there, and not run twice."""

import json
import os
from pathlib import Path

import numpy as np
from command import ROOT, call


def sweep(name):
    """Returns a way to get a key from the runs whose folder names hold all of some words."""
    folder = Path(os.environ.get("KNR_RESULTS", "."), name)
    print(
        "\n"
        + call("sweep", ROOT / f"bench/paper/{name}.toml", "--out", folder, timeout=None).stdout
    )

    def select(key, *words):
        files = sorted(folder.glob("*/summary.json"))
        values = [
            json.loads(f.read_text()) for f in files if set(words) <= set(f.parent.name.split(","))
        ]
        assert values
        for part in key.split("."):
            values = [value[part] for value in values]
        return np.array(values, dtype=float)

    return select
