import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import call, refusal, rows, start, summary, trajectories

RUN = ["run", "pendulum", "--set", "task.steps=25", "--set", "model.features=32", "--seed", 3]


def wait_for_an_episode(process):
    assert "left" in process.stderr.readline()


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one():
    whole = summary(*RUN, "--episodes", 80, "--out", "whole")
    delays, kills = random.Random(1), 0
    while True:
        process = start(*RUN, "--episodes", 80, "--out", "broken", "--resume", "--quiet")
        try:
            process.communicate(timeout=delays.uniform(0, (kills + 1) * whole["seconds"] / 40))
            break
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            kills += 1
    assert process.returncode == 0 and kills > 3
    assert trajectories("broken") == trajectories("whole")
    assert Path("broken/model.knr").read_bytes() == Path("whole/model.knr").read_bytes()
    assert not list(Path("broken").glob("*.partial"))
    assert summary("run", "--out", "broken", "--resume")["returns"] == whole["returns"]


@pytest.mark.parametrize(
    "arguments",
    [
        RUN,
        [*RUN, "--set", "agent.update=episode"],
        ["run", "maze", "--agent", "optimistic"],
        [*RUN, "--agent", "explore-then-commit"],
    ],
)
def test_a_finished_run_can_be_extended_and_never_shrinks(arguments):
    whole = summary(*arguments, "--episodes", 7, "--out", "whole")
    call(*arguments, "--episodes", 3, "--out", "a")
    longer = summary("run", "--out", "a", "--resume", "--episodes", 7, "--threads", 1)
    shorter = summary("run", "--out", "a", "--resume", "--episodes", 2)
    for key in ("returns", "cumulative_regret", "successes", "beta"):
        assert longer.get(key) == shorter.get(key) == whole.get(key)
    assert Path("a/trajectories.csv").read_bytes() == Path("whole/trajectories.csv").read_bytes()
    # Only a baseline is computed again at each resume, with its earlier files set aside.
    assert len(trajectories("a")) == (3 if "explore-then-commit" in arguments else 1)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (["pendulum", "--seed", 4], "seed"),
        (["pendulum", "--no-oracle"], "oracle"),
        (["--set", "planner.samples=9"], "planner.samples"),
        (["--set", "simd=scalar"], "simd"),
        (["random-knr"], "task.name"),
    ],
)
def test_an_option_that_would_change_the_results_is_refused(change, name):
    call(*RUN, "--episodes", 2, "--out", "a")
    before = {file: file.read_bytes() for file in Path("a").iterdir()}
    assert name in refusal("run", *change, "--out", "a", "--resume", "--episodes", 3)
    assert {file: file.read_bytes() for file in Path("a").iterdir()} == before


@pytest.mark.parametrize("name", ["checkpoint.knr", "episodes.csv", "trajectories.csv"])
@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:40] + b"#" + b[41:]])
def test_a_damaged_file_is_named_and_nothing_is_lost(name, damage):
    call(*RUN, "--episodes", 3, "--out", "a")
    good = trajectories("a")
    Path("a", name).write_bytes(damage(Path("a", name).read_bytes()))
    before = {file: file.read_bytes() for file in Path("a").iterdir()}
    assert name in refusal("run", "--out", "a", "--resume")
    assert {file: file.read_bytes() for file in Path("a").iterdir()} == before
    Path("a/checkpoint.knr").unlink()  # as the message says
    call("run", "--out", "a", "--resume")
    assert trajectories("a") == good


def test_a_full_disk_loses_no_finished_episode():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    error = call(*RUN, "--episodes", 6, "--out", "a", status=1, preexec_fn=limit).stderr
    assert "cannot write a/trajectories.csv" in error
    finished = rows("a/episodes.csv")
    assert len(finished) == 3 and len(rows("a/trajectories.csv")) == 3 * 25
    call("run", "--out", "a", "--resume")
    call(*RUN, "--episodes", 6, "--out", "whole")
    assert trajectories("a") == trajectories("whole")
    assert rows("a/episodes.csv")[:3] == finished


def test_one_process_has_the_folder_until_it_is_interrupted():
    process = start("run", "pendulum", "--episodes", 100, "--out", "a")
    try:
        wait_for_an_episode(process)
        assert "another process" in refusal("run", "--out", "a", "--resume")
        time.sleep(0.03)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.communicate(timeout=60)[1] and process.returncode == 1
    finally:
        process.kill()
    done = len(rows("a/episodes.csv"))
    assert len(rows("a/trajectories.csv")) == 200 * done
    resumed = summary("run", "--out", "a", "--resume", "--episodes", done + 1)
    assert len(resumed["returns"]) == done + 1
