"""Runs are neither resumed nor pooled across a change of knr, or of a file that they read."""

import json
import shutil
import zlib
from pathlib import Path

import pytest
from command import ROOT, call, need, refusal, rows, summary, trajectories, write

QUICK = ["--episodes", 1, "--set", "task.steps=12", "--set", "planner.samples=8", "--no-oracle"]
SWEEP = """
[fixed]
task = "crane.toml"
episodes = 1
oracle = false
"task.steps" = 12
[grid]
seed = "1..{}"
"""


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def make_older(folder):
    """As version 0.1.0 would have left it, with fewer options."""
    version = call("--version").stdout.split()[1]
    lines = (folder / "config.toml").read_text().splitlines()
    older = [line for line in lines if not line.startswith(("repeat", "value", "discount"))]
    (folder / "config.toml").write_text("\n".join(older))
    body = (folder / "checkpoint.knr").read_bytes()[:-4].replace(version.encode(), b"0.1.0")
    (folder / "checkpoint.knr").write_bytes(body + zlib.crc32(body).to_bytes(4, "big"))
    edit(folder / "summary.json", version, "0.1.0")


@pytest.fixture
def crane():
    need("mujoco", "hopper" in call("tasks").stdout)
    for name in ("crane.toml", "crane.xml"):
        shutil.copy(ROOT / "examples" / name, name)


EDITS = [
    ("crane.toml", "weight = ", "weight = 1", ".weight was"),
    ("crane.toml", "[task]", "[agent]\nrenew = false\n[task]", "agent.renew was not set"),
    ("crane.xml", 'mass="', 'mass="1', "the model in crane.xml was"),
]


@pytest.mark.parametrize(("file", "old", "new", "words"), EDITS)
def test_an_edited_task_is_refused_and_reported_apart(crane, file, old, new, words):
    call("sweep", write("s.toml", SWEEP.format(1)), "--out", "sweep")
    call("run", "crane.toml", *QUICK, "--seed", 1, "--out", "runs/before")
    edit(file, old, new)
    assert words in refusal("sweep", write("s.toml", SWEEP.format(2)), "--out", "sweep")
    assert len(trajectories("sweep")) == 1
    assert words in refusal("run", "--out", "runs/before", "--resume", "--episodes", 2)
    for seed in (2, 3):
        call("run", "crane.toml", *QUICK, "--seed", seed, "--out", f"runs/after{seed}")
    groups = summary("report", "runs", "--out", "report")["groups"]
    assert sorted(group["runs"] for group in groups) == [1, 2]


def test_a_new_comment_changes_nothing(crane):
    call("sweep", write("s.toml", SWEEP.format(1)))
    edit("crane.toml", "[task]", "# Tuned on Monday.\n[task]")
    edit("crane.xml", "<worldbody>", "<!-- The rail. -->\n<worldbody>")
    assert summary("sweep", write("s.toml", SWEEP.format(2)))["groups"][0]["runs"] == 2


def test_a_replaced_model_file_is_refused():
    for seed in (1, 2):
        call("run", "pendulum", *QUICK, "--seed", seed, "--out", seed)
    text = 'command = "plan"\n[fixed]\ntask = "pendulum"\nepisodes = 1\nmodel = "1/model.knr"'
    call("sweep", write("s.toml", text))
    shutil.copy("2/model.knr", "1/model.knr")
    assert "1/model.knr was checksum" in refusal("sweep", "s.toml")


def test_another_versions_run_is_kept_aside_and_computed_again():
    call("run", "pendulum", *QUICK, "--out", "a")
    make_older(Path("a"))
    before = {file.name: file.read_bytes() for file in Path("a").glob("[!.]*")}
    assert "a/version-0.1.0" in call("run", "--episodes", 3, "--resume", "--out", "a").stderr
    assert {file.name: file.read_bytes() for file in Path("a/version-0.1.0").iterdir()} == before
    whole = summary("run", "--config", "a/config.toml", "--out", "whole")
    assert json.loads(Path("a/summary.json").read_text())["returns"] == whole["returns"]
    assert len(whole["returns"]) == 3 and summary("report", "a")["runs"] == 1


def test_reports_keep_versions_apart():
    text = '[fixed]\ntask = "maze"\nepisodes = 1\n[grid]\nseed = "1..{}"'
    call("sweep", write("s.toml", text.format(1)), "--out", "a")
    make_older(Path("a/seed=1"))
    swept = summary("sweep", write("s.toml", text.format(3)), "--out", "a")
    for result in (swept, summary("report", "a")):
        assert [group["runs"] for group in result["groups"]] == [1, 2]
        assert result["groups"][0]["label"] == "version=0.1.0"
    assert rows("a/episodes.csv")[0]["version"] == "0.1.0"
