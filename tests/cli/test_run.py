import json
import math
import os
import pty
import subprocess
import tomllib
from pathlib import Path

import pytest
from command import KNR, call, refusal, rows, summary, trajectories


def test_the_main_job_learns_and_leaves_its_folder():
    result = call("run", "pendulum", "--episodes", 4, "--seed", 7)
    (folder,) = Path("runs").iterdir()
    assert "4/4" in result.stderr and "\r" not in result.stderr and str(folder) in result.stderr
    assert len(result.stdout.splitlines()) == 5
    for name in ("config.toml", "model.knr", "report.html"):
        assert (folder / name).stat().st_size > 0

    episodes, steps = rows(folder / "episodes.csv"), rows(folder / "trajectories.csv")
    assert ",".join(episodes[0]) == (
        "episode,steps,return,oracle_return,regret,cumulative_regret,"
        "information_gain,effective_dimension,beta,seconds"
    )
    assert ",".join(steps[0]) == "episode,step,x0,x1,x2,u0,reward"
    total = 0
    for number, row in enumerate(episodes, 1):
        rewards = [float(step["reward"]) for step in steps if step["episode"] == str(number)]
        assert len(rewards) == int(row["steps"]) == 200
        assert float(row["return"]) == pytest.approx(sum(rewards))
        total += float(row["oracle_return"]) - float(row["return"])
        assert float(row["cumulative_regret"]) == pytest.approx(total)
    assert float(episodes[-1]["regret"]) < 30

    saved = json.loads((folder / "summary.json").read_text())
    assert saved["returns"] == [float(row["return"]) for row in episodes]
    assert saved["cumulative_regret"] == pytest.approx(total)
    assert (saved["steps"], saved["seed"], saved["beta_kind"]) == (800, 7, "plug-in")
    assert {"version", "cpu", "threads", "simd", "seconds"} <= set(saved)


def test_json_is_the_summary_and_nothing_else():
    result = call("run", "maze", "--no-oracle", "--json", "--quiet", "--out", "a")
    assert result.stdout == Path("a/summary.json").read_text() and result.stderr == ""
    assert json.loads(result.stdout)["cumulative_regret"] is None
    assert len(json.loads(result.stdout)["successes"]) == 10
    row = rows("a/episodes.csv")[0]
    assert row["oracle_return"] == row["regret"] == row["cumulative_regret"] == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ["pendulum"],
        ["acrobot", "--agent", "optimistic"],
        ["cartpole-swingup", "--planner", "ddp"],
        ["random-knr", "--planner", "cem", "--set", "task.states=5"],
    ],
)
def test_bits_are_the_same_on_any_threads_and_from_the_saved_options(arguments):
    call("run", *arguments, "--episodes", 2, "--set", "task.steps=70", "--out", "a", "--threads", 1)
    for threads in (2, 7):
        folder = f"on{threads}"
        ran = summary("run", "--config", "a/config.toml", "--threads", threads, "--out", folder)
        assert ran["threads"] == threads
        assert trajectories(folder) == trajectories("a")
        assert Path(folder, "model.knr").read_bytes() == Path("a/model.knr").read_bytes()


def test_beta_follows_the_formula_where_it_is_valid():
    options = ["--set", "model.weight_bound=3", "--set", "model.delta=0.01"]
    options += ["--agent", "optimistic", "--set", "agent.radius=valid"]
    ran = summary("run", "random-knr", *options, "--out", "a")
    assert ran["beta_kind"] == "valid" and ran["beta"] == pytest.approx(ran["confidence_beta"])
    for row in rows("a/episodes.csv"):
        logarithms = float(row["information_gain"]) + 4 * math.log(5) + 2 * math.log(100)
        expected = 64 / 49 * ((0.05 / 0.3 * 3) ** 2 + 0.05**2 * logarithms)
        assert float(row["beta"]) == pytest.approx(expected)


def test_an_instruction_set_can_be_pinned():
    ran = summary("run", "random-knr", "--episodes", 1, "--set", "simd=scalar", "--out", "a")
    assert ran["simd"] == tomllib.loads(Path("a/config.toml").read_text())["simd"] == "scalar"


def test_a_run_can_start_from_a_saved_model():
    call("run", "cartpole-swingup", "--episodes", 6, "--no-oracle", "--out", "a")
    again = ["run", "cartpole-swingup", "--episodes", 1, "--no-oracle", "--seed", 1]
    assert summary(*again, "--model", "a/model.knr")["successes"] == [True]
    assert summary(*again)["successes"] == [False]


def test_a_terminal_gets_a_bar_with_a_time_estimate():
    ours, theirs = pty.openpty()
    subprocess.run([KNR, "run", "maze"], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    assert "\r\033[K[########################] 10/10  0:00 left" in shown


def test_tasks_are_listed():
    assert "cartpole-swingup" in call("tasks").stdout
    assert json.loads(call("tasks", "--json").stdout)["tasks"]["acrobot"]["states"] == 6


def test_a_rig_keeps_its_limits_and_beats_its_fallback():
    short = ["run", "heater", "--episodes", 1, "--no-oracle"]
    own, fallback = summary(*short), summary(*short, "--agent", "fallback")
    assert own["violations"] == fallback["violations"] == [0]
    assert own["returns"][0] > 0.8 * fallback["returns"][0]
    assert "no fallback" in refusal("run", "pendulum", "--agent", "fallback")
    assert "keeps no limits" in refusal("run", "heater", "--agent", "ensemble")
