"""Sweeps that are interrupted or obstructed, and then finished."""

import random
import shutil
import signal
import time
from pathlib import Path

from command import call, start, summary, trajectories, write

SWEEP = """
[fixed]
task = "pendulum"
episodes = 2
"task.steps" = 40
"model.features" = 64
[grid]
seed = "1..12"
"""


def models(folder):
    return {f.relative_to(folder): f.read_bytes() for f in Path(folder).rglob("model.knr")}


def check_sabotaged_sweeps(count):
    """Each must end with the clean sweep's trajectories and models, bit for bit."""
    words = ["sweep", write("s.toml", SWEEP), "--threads", 2, "--quiet", "--out"]
    seconds, chance = summary(*words, "clean")["seconds"], random.Random(1)
    for trial in range(count):
        folder = Path(f"sabotaged{trial}")
        folder.mkdir()
        shutil.copy("clean/config.toml", folder)
        if trial % 2 == 0:
            obstacle = write(folder / f"seed={chance.randint(1, 12)}", "in the way")
            assert "is not a folder" in call(*words, folder, status=1).stderr
            assert len(trajectories(folder)) == 11
            obstacle.unlink()
        else:
            for _ in range(3):
                process = start(*words, folder)
                time.sleep(chance.uniform(0.1, 0.5) * seconds)
                process.send_signal(chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))
                process.communicate(timeout=60)
        assert summary(*words, folder)["finished"] == 12
        assert trajectories(folder) == trajectories("clean") and models(folder) == models("clean")
