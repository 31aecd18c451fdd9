import tomllib
from pathlib import Path

import pytest
from command import ROOT, call, refusal, write


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no command"),
        ("rnu pendulum", 'did you mean "run"'),
        ("run", "no task"),
        ("run pendulm", 'did you mean "pendulum"'),
        ("run pendulum extra", '"extra"'),
        ("run pendulum --episode 3", 'did you mean "--episodes"'),
        ("run --thread 3 pendulum", 'did you mean "--threads"'),
        ("run pendulum --episodes", "--episodes"),
        ("run pendulum --episodes 0", "episodes is 0"),
        ("run pendulum --episodes 2.5", "episodes is 2.5"),
        ("run pendulum --seed -1", "seed is -1"),
        ("run pendulum --threads many", 'threads is "many"'),
        ("run pendulum --agent tompson", 'did you mean "thompson"'),
        ("run pendulum --planner mpi", 'did you mean "mppi"'),
        ("run pendulum --set planner.sample=8", 'did you mean "planner.samples"'),
        ("run pendulum --set horizon=8", 'did you mean "planner.horizon"'),
        ("run pendulum --set planner.samples", "section.key=value"),
        ("run pendulum --set planner.temperature=nan", "planner.temperature is nan"),
        ("run pendulum --set model.features=100000000", "model.features is 100000000"),
        ("run pendulum --set model.map=furier", 'did you mean "fourier"'),
        ("run pendulum --set task.states=3", '"task.states"'),
        ("run pendulum --set task.steps=0", "task.steps is 0"),
        ("run pendulum --set simd=avx9", "avx9"),
        ("run pendulum --set planner.samples=1000000 --set planner.horizon=9999", "limit"),
        ("run pendulum --config absent.toml", "absent.toml"),
        ("run pendulum --model absent.knr", "absent.knr"),
        ("run pendulum --resume", "--out"),
        ("run cartpole --planner ddp", "use mppi"),
        ("plan pendulum --planner mppi,dpp", 'did you mean "ddp"'),
        ("plan pendulum --planner cem,cem", "twice"),
        ("report absent", "absent is not a folder"),
        ("report .", "no finished results"),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_nothing(arguments, words):
    assert words in refusal(*arguments.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("episodes = = 3", "line 1"),
        ("[planer]\nsamples = 3", '"planner.samples"'),
        ("seed = [1, 2]", "[grid]"),
        ('command = "plan"', "`knr plan`"),
        ("seed = 2020-01-01", "seed (line 1)"),
    ],
)
def test_a_wrong_file_names_its_cause(text, words):
    assert words in refusal("run", "maze", "--config", write("bad.toml", text))


def test_later_options_win():
    text = '\ufefftask = "maze"\r\nepisodes = 3\r\nseed = 5\r\n'
    text += "[planner]\r\nsamples = 8\r\niterations = 1"
    arguments = ["--set", "planner.samples = 9", "--set", "model.delta=.5", "--seed", 6]
    call("run", "--config", write("given.toml", text), *arguments, "--out", "a")
    config = tomllib.loads(Path("a/config.toml").read_text())
    assert (config["episodes"], config["seed"], config["model"]["delta"]) == (3, 6, 0.5)
    assert [config["planner"][key] for key in ("samples", "iterations", "horizon")] == [9, 1, 20]


def test_a_folder_that_is_not_empty_is_left_alone():
    Path("mine").mkdir()
    write("mine/notes.txt", "keep")
    for more in ([], ["--resume"]):
        assert "not empty" in refusal("run", "maze", "--out", "mine", *more)
    assert [file.name for file in Path("mine").iterdir()] == ["notes.txt"]
    assert "not a folder" in refusal("run", "maze", "--out", "mine/notes.txt")


@pytest.mark.parametrize(
    "job", ["run random-knr", "fit", "adapt cartpole", "certify pendulum", "imitate tunable"]
)
def test_the_manual_lists_the_options_as_they_are(job):
    listed = call("options", *job.split()).stdout.split("\n", 5)[5]  # after the common ones
    assert listed in (ROOT / "docs/options.md").read_text()
