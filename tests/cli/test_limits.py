"""Past a limit, the refusal comes before anything large is allocated."""

import os
import resource
import subprocess

import pytest
from command import BUILD, KNR, write


def cap():
    if "sanitize" not in BUILD.name:  # whose shadow memory is larger than any cap
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        ("run pendulum", "model.features=8193", "8192"),
        ("run pendulum", "model.map=polynomial model.degree=16 model.history=9", "16384"),
        ("run pendulum", "model.map=network model.features=8192", "parameters"),
        ("run pendulum", "planner.samples=1048577", "1048576"),
        ("run pendulum", "planner.horizon=100001", "100000"),
        ("run pendulum", "planner.samples=1048576 planner.horizon=100000", "GiB"),
        ("run pendulum", "task.steps=10000001", "10000000"),
        ("run pendulum", "episodes=1000001", "1000000"),
        ("run pendulum", "threads=1025", "1024"),
        ("run random-knr", "task.states=1025", "1024"),
        ("run random-knr", "task.states=1024 task.steps=10000000", "GiB"),
        ("plan random-knr", "task.states=1024 task.steps=10000000", "GiB"),
        ("run random-knr", "task.states=1024 model.map=fourier model.history=64", "model.history"),
        ("run random-knr --agent optimistic", "task.states=999 planner.samples=999999", "GiB"),
        ("plan random-knr --planner ddp", "task.states=1024 planner.horizon=100000", "GiB"),
        ("run random-knr --planner ddp", "task.states=1024 planner.horizon=100000", "GiB"),
        ("adapt cartpole", "task.features=16385", "task.features"),
        ("adapt cartpole --law rls", "task.features=16384", "features"),
        ("adapt cartpole", "steps=10000001", "10000000"),
        ("certify pendulum", "task.trajectories=200001", "200000"),
        ("certify pendulum", "task.trajectories=200000", "GiB"),
        ("imitate tunable", "task.trajectories=1000000", "GiB"),
        ("imitate tunable", "imitate.features=8193", "8192"),
        ("fit huge --state a --control b", "", "limit"),
        ("certify huge --state a --time b", "", "limit"),
        ("imitate huge --state a --control b", "", "limit"),
        ("score huge huge", "", "limit"),
        ("run pendulum --config huge", "", "limit"),
        ("sweep grid.toml", "", "limit"),
        ("run pendulum --config deep.toml", "", "line 2"),
        ("sweep deep-value.toml", "", "episodes"),
        ("sweep range.toml", "", "1000000"),
    ],
)
def test_too_much_is_refused_at_once(arguments, settings, words):
    os.truncate(write("huge", ""), 5 << 30)
    write("grid.toml", '[grid]\nseed = "1..1001"\nepisodes = "1..1000"')
    write("range.toml", '[grid]\nseed = "0..9000000000000"')
    write("deep.toml", '# a " in a comment\n' + '"a,".' * 400_000 + "a = 1")
    write("deep-value.toml", '[grid]\ntask = ["maze"]\nepisodes = ["{' + "a." * 400_000 + 'a=1}"]')
    options = [word for setting in settings.split() for word in ("--set", setting)]
    command = [KNR, *arguments.split(), *options]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, timeout=60)
    assert result.returncode == 2 and words in result.stderr, result.stderr
