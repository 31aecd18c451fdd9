import json
import random
import subprocess
from pathlib import Path

import pytest
from command import BUILD, ROOT, call, refusal, rows, start, summary, trajectories, write
from sabotage import check_sabotaged_sweeps

SWEEP = """
command = "run"

[fixed]
episodes = 4

[grid]
task = ["maze", "random-knr"]
agent = ["thompson", "optimistic"]
"planner.samples" = [64, 256]
seed = [1, 2, 3]
"""


def test_a_sweep_is_its_runs_and_one_table():
    result = summary("sweep", write("s.toml", SWEEP), "--out", "a")
    assert (result["runs"], result["failed"], len(result["groups"])) == (24, 0, 8)
    table = rows("a/episodes.csv")
    assert list(table[0])[:6] == ["task", "agent", "planner.samples", "seed", "episode", "steps"]
    assert len(table) == 24 * 4
    arguments = ["--agent", "optimistic", "--set", "planner.samples=64", "--seed", 2]
    alone = summary("run", "random-knr", *arguments, "--episodes", 4)
    wanted = ["random-knr", "optimistic", "64", "2"]
    assert [float(r["return"]) for r in table if list(r.values())[:4] == wanted] == alone["returns"]
    call("sweep", "--config", "a/config.toml", "--out", "b")
    assert trajectories("b") == trajectories("a")


def test_running_it_again_does_only_what_is_new():
    call("sweep", write("s.toml", SWEEP))
    times = {file: file.stat().st_mtime_ns for file in Path("runs/s").glob("*/summary.json")}
    assert summary("sweep", write("s.toml", SWEEP.replace("[1, 2, 3]", '"0..3"')))["finished"] == 32
    assert {file: file.stat().st_mtime_ns for file in times} == times and len(times) == 24
    call("sweep", "s.toml", "--episodes", 5)
    assert len(rows("runs/s/episodes.csv")) == 32 * 5
    assert "planner.horizon" in refusal("sweep", "s.toml", "--set", "planner.horizon=3")
    assert "not empty" in refusal("run", "maze", "--out", "runs/s")


def test_shards_and_kills_change_nothing():
    seconds = summary("sweep", write("s.toml", SWEEP), "--out", "whole")["seconds"]
    delays, kills = random.Random(1), 0
    while True:
        shards = [start("sweep", "s.toml", "--out", "a", "--shard", f"{i}/3") for i in (1, 2, 3)]
        try:
            for shard in shards:
                shard.communicate(timeout=delays.uniform(0, (kills + 1) * seconds / 15))
            break
        except subprocess.TimeoutExpired:
            kills += 1
        finally:
            for shard in shards:
                shard.kill()
                shard.wait()
    assert kills > 1 and [shard.returncode for shard in shards] == [0, 0, 0]
    assert trajectories("a") == trajectories("whole")
    assert json.loads(Path("a/summary.json").read_text())["finished"] == 24


def test_a_failure_or_a_signal_does_not_touch_the_runs_beside_it():
    check_sabotaged_sweeps(4)


def test_a_shard_takes_its_share():
    result = summary("sweep", write("s.toml", SWEEP), "--shard", "5/5")
    assert (result["finished"], result["pending"]) == (4, 20)
    assert summary("sweep", "s.toml", "--shard", "30/30")["finished"] == 4


def test_a_failed_run_does_not_stop_the_rest():
    text = '[fixed]\nepisodes = 1\n[grid]\ntask = ["maze", "random-knr"]\nplanner = ["ddp", "cem"]'
    for _ in range(2):
        result = call("sweep", write("s.toml", text), "--json", status=1)
        assert "planner=ddp,task=maze failed: ddp has no gradient" in result.stderr
        assert [json.loads(result.stdout)[key] for key in ("runs", "failed")] == [4, 1]
    assert len(rows("runs/s/episodes.csv")) == 3
    assert "use mppi" in Path("runs/s/report.html").read_text()


def test_planners_can_be_swept():
    text = 'command = "plan"\n[fixed]\ntask = "random-knr"\nplanner = ["mppi", "ddp"]\n'
    call("sweep", write("s.toml", text + '[grid]\nplanner.horizon = "2..4"'))
    table = rows("runs/s/episodes.csv")
    assert len(table) == 30
    assert {(r["planner"], r["planner.horizon"]) for r in table} == {
        (planner, horizon) for planner in ("mppi", "ddp") for horizon in "234"
    }


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"random-knr"', '"random"', '"random"'),
        ("planner.samples", "planner.sample", '"planner.samples"'),
        ("[grid]", "[grids]", 'did you mean "grid"'),
        ("episodes = 4", "episodes = 0", "episodes is 0"),
        ("episodes = 4", "seed = 4", "seed is both fixed and in the grid"),
        ("[1, 2, 3]", "[1, 2, 1]", "1 twice"),
        ("[1, 2, 3]", "[]", "no values"),
        ("[1, 2, 3]", '"1..900000"', "the limit is 1000000"),
        ('"run"', '"walk"', '"walk"'),
    ],
)
def test_a_wrong_file_is_refused_before_anything_runs(old, new, words):
    assert words in refusal("sweep", write("s.toml", SWEEP.replace(old, new)))
    assert not Path("runs").exists()


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "1/2x", ""])
def test_a_wrong_shard_is_refused(shard):
    assert "--shard" in refusal("sweep", write("s.toml", SWEEP), "--shard", shard)


def test_a_users_task_features_and_planner_can_be_swept():
    program = BUILD / "examples/custom_main"
    result = summary("sweep", ROOT / "examples/custom_sweep.toml", "--out", "a", program=program)
    regrets = {group["label"]: group["regret_mean"] for group in result["groups"]}
    assert len(regrets) == 4 and result["failed"] == 0
    assert regrets["model.map=cubic, mppi"] < regrets["model.map=fourier, mppi"]
    (model,) = Path("a").glob("*cubic*mppi*seed=1/model.knr")
    error = call("plan", "duffing", "--model", model, program=program, status=2).stderr
    assert '"cubic"' in error
    call("plan", "duffing", "--model", model, "--set", "model.map=cubic", program=program)


def test_a_users_prior_and_controller_can_be_swept_under_a_label():
    program = BUILD / "examples/custom_main"
    text = '[fixed]\ntask = "duffing"\nepisodes = 2\n{}\n[grid]\nseed = "1..2"\n{}'
    fixed = text.format('label = "fixed"\n"model.prior" = "known-noise"', "")
    spring = text.format('agent = "spring"', '"agent.gain" = [0, 2]')
    for name, file in (("fixed", fixed), ("spring", spring)):
        call("sweep", write("s.toml", file), "--out", f"all/{name}", program=program)
    regrets = {g["label"]: g["regret_mean"] for g in summary("report", "all")["groups"]}
    assert regrets.keys() == {"fixed", "agent.gain=0", "agent.gain=2"}
    assert max(regrets["fixed"], regrets["agent.gain=2"]) < regrets["agent.gain=0"] / 3
    assert (
        len(
            {
                row["oracle_return"]
                for row in rows("all/spring/episodes.csv") + rows("all/fixed/episodes.csv")
            }
        )
        == 4
    )


def test_the_example_of_a_new_rule():
    assert "timid" in call(program=BUILD / "examples/new_rule").stdout
    assert list(Path("runs/new_rule/figures").glob("*cumulative-regret-mean.svg"))
    assert len((ROOT / "examples/new_rule.cc").read_text().splitlines()) < 40


def test_the_documented_sweep_runs():
    assert summary("sweep", ROOT / "examples/sweep.toml", "--episodes", 1)["finished"] == 60
