import shutil
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, call, need, refusal, summary, trajectories, write


@pytest.fixture(autouse=True)
def crane():
    need("mujoco", "hopper" in call("tasks").stdout)
    for name in ("crane.toml", "crane.xml"):
        shutil.copy(ROOT / "examples" / name, name)


def test_the_inverted_pendulum_is_learned():
    returns = summary("run", "inverted-pendulum", "--episodes", 6, "--no-oracle")["returns"]
    assert np.mean(returns[3:]) > -0.1


def test_the_hopper_is_the_same_on_any_threads_and_when_resumed():
    sizes = ["--set", "task.steps=240", "--set", "planner.samples=8"]
    critic = ["--set", "model.repeat=4", "--set", "agent.value=true"]
    short = ["run", "hopper", *sizes, *critic, "--no-oracle"]
    call(*short, "--episodes", 3, "--threads", 1, "--out", "a")
    call(*short, "--episodes", 2, "--threads", 3, "--out", "b")
    call("run", "--episodes", 3, "--resume", "--out", "b")
    assert trajectories("a") == trajectories("b")
    assert "data-frames" in Path("a/report.html").read_text()
    held = np.loadtxt("a/trajectories.csv", delimiter=",", skiprows=1)[:148, -2].reshape(-1, 4)
    assert np.ptp(held, axis=1).max() == 0 and len(set(held[:, 0])) > 5
    assert summary("plan", "hopper", "--model", "a/model.knr", "--episodes", 1, *sizes)["planners"]


def test_the_hand_lifts_on_the_truth_and_not_on_a_wrong_model():
    def lifts(model):
        options = ["--set", f"task.planning_model={model}", "--set", "planner.samples=64"]
        ran = summary("plan", "armhand", "--episodes", 2, *options)
        return ran["planners"]["mppi"]["successes"]

    assert any(lifts(0)) and not any(lifts(4))
    short = ["--set", "planner.samples=4", "--set", "task.steps=6", "--episodes", 2]
    assert summary("run", "armhand", *short)["steps"] == 12


def test_a_task_file_is_planned_on_and_learned():
    planners = summary("plan", "crane.toml", "--planner", "mppi,ddp", "--episodes", 1)["planners"]
    idle = summary("run", "crane.toml", "--agent", "random", "--episodes", 1, "--no-oracle")
    learned = summary("run", "crane.toml", "--episodes", 5, "--no-oracle", "--out", "a")
    for returns in (planners["mppi"]["returns"], planners["ddp"]["returns"], learned["returns"]):
        assert returns[-1] > idle["returns"][0] / 2
    call("run", "--config", "a/config.toml", "--out", "b")
    assert trajectories("a") == trajectories("b")


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    write(file, text.replace(old, new))


def test_a_keyframe_moves_the_goal_and_gives_the_control_a_target():
    goal = '<body name="mark" mocap="true"><geom size="0.01"/></body>'
    sensor = '<framepos name="mark" objtype="xbody" objname="mark"/>'
    key = '<keyframe><key name="far" mpos="1 0 0.3" ctrl="0.25"/></keyframe>'
    edit("crane.xml", "</worldbody>", goal + "</worldbody>" + key)
    edit("crane.xml", "</sensor>", sensor + "</sensor>")
    edit("crane.toml", "steps = 60", 'steps = 30\nkeyframe = "far"')
    edit("crane.toml", "[0.8, 0, 0.3]", '"mark"')
    edit("crane.toml", 'control = "all"', 'control = "drive"\ntarget = "keyframe"')
    summary("run", "crane.toml", "--episodes", 2, "--out", "a")
    assert "data-frames" in Path("a/report.html").read_text()
    assert summary("plan", "crane.toml", "--planner", "ddp", "--episodes", 1)["planners"]

    # Two joints and their velocities, then the load, the mark and the swing rate.
    steps = np.genfromtxt("a/trajectories.csv", delimiter=",", skip_header=1)[:30, 2:]
    assert steps.shape[1] == 4 + 7 + 2
    load, mark, sway = steps[1:, 4:7], steps[1:, 7:10], steps[1:, 10]
    drive, reward = steps[:-1, 11], steps[:-1, 12]
    assert (mark == [1, 0, 0.3]).all()
    cost = np.linalg.norm(load - mark, axis=1) + 0.05 * sway**2 + 0.01 * (drive - 0.25) ** 2
    assert -reward == pytest.approx(cost)


def test_plans_start_from_the_keyframes_control():
    key = '<keyframe><key name="held" qpos="0.8 0" ctrl="0.8"/></keyframe>'
    edit("crane.xml", "</worldbody>", "</worldbody>" + key)
    edit("crane.xml", "<motor", '<position kp="50"')
    edit("crane.xml", 'gear="8"', "")
    edit("crane.toml", "steps = 60", 'steps = 5\nkeyframe = "held"')
    edit("crane.toml", "start_noise = 0.05", "")
    edit("crane.toml", 'control = "all"', 'control = "all"\ntarget = "keyframe"')
    few = ["--planner", "sampling", "--set", "planner.samples=2", "--episodes", 1]
    assert summary("plan", "crane.toml", *few)["planners"]["sampling"]["returns"][0] > -1e-6


def test_an_episode_that_diverges_gives_mujocos_reason():
    edit("crane.xml", 'gear="8"', 'gear="1e14"')
    failed = call("run", "crane.toml", "--agent", "random", "--no-oracle", status=1)
    assert "MuJoCo: Nan, Inf or huge value in QACC" in failed.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("crane.xml", "<worldbody>", "<wrldbody/><worldbody>", "wrldbody"),
        ("crane.xml", "</mujoco>", "", "MuJoCo cannot load"),
        ("crane.toml", "crane.xml", "absent.xml", "absent.xml"),
        ("crane.toml", '"load"', '"lood"', 'did you mean "load"'),
        ("crane.toml", "substeps", "substep", 'did you mean "task.substeps"'),
        ("crane.toml", "[0.8, 0, 0.3]", "[0.8, 0]", "2 entries, for 3 values"),
        ("crane.toml", "[0.8, 0, 0.3]", "[0.8, 0, nan]", "target"),
        ("crane.toml", '"l2"', '"l3"', "norm"),
        ("crane.toml", '"all"', '"driv"', 'did you mean "drive"'),
        ("crane.toml", '"all"', '"all"\ntarget = "keyframe"', "names no keyframe"),
        ("crane.toml", "steps = 60", "", "needs `mjcf` and `steps`"),
    ],
)
def test_a_bad_task_file_names_its_cause(file, old, new, words):
    edit(file, old, new)
    assert words in refusal("run", "crane.toml")
    assert sorted(path.name for path in Path().iterdir()) == ["crane.toml", "crane.xml"]


def test_a_task_file_states_limits():
    text = Path("crane.toml").read_text()
    limit = '[limit.sway]\nsensor = "swing rate"\nlower = -0.5\nupper = 0.5\n'
    write("slow.toml", text + limit)

    def fastest(name):
        call("plan", name, "--episodes", 1, "--out", f"out-{name}")
        table = np.loadtxt(f"out-{name}/mppi/trajectories.csv", delimiter=",", skiprows=1)
        return np.abs(table[:, 5]).max()

    assert fastest("slow.toml") < 0.5 < fastest("crane.toml")
    write("wrong.toml", text + limit.replace("lower = -0.5", "lower = 2"))
    assert "contradict" in refusal("run", "wrong.toml")
