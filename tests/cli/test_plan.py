import pytest
from command import call, refusal, rows, summary, trajectories

PLANNERS = ["mppi", "cem", "sampling", "ddp"]


def test_planners_meet_the_same_starts_and_noise():
    options = ["--episodes", 2, "--set", "planner.iterations=3", "--out", "a"]
    planners = summary("plan", "pendulum", "--planner", ",".join(PLANNERS), *options)["planners"]
    assert list(planners) == PLANNERS
    starts = set()
    for name, result in planners.items():
        assert result["iterations"] == 1200 or (name == "ddp" and result["iterations"] < 1200)
        assert result["seconds_per_iteration"] > 0 and min(result["returns"]) > -400
        starts.add(tuple(r["x0"] for r in rows(f"a/{name}/trajectories.csv") if r["step"] == "0"))
    assert len(starts) == 1 and len(set(*starts)) == 2
    call("plan", "--config", "a/config.toml", "--out", "b")
    assert trajectories("b") == trajectories("a")


@pytest.mark.parametrize(("steps", "optimum"), [(20, 249.560898), (200, 250.104608)])
def test_the_unicycle_is_solved_once_to_its_optimum(steps, optimum):
    options = ["--planner", "ddp", "--episodes", 1, "--set", f"task.steps={steps}"]
    result = summary("plan", "unicycle", *options)["planners"]["ddp"]
    assert result["returns"] == [pytest.approx(-optimum, abs=1e-6)]
    assert result["iterations"] < 15


def test_plans_on_a_saved_model():
    oracle = summary("run", "random-knr", "--episodes", 3, "--out", "a")["oracle_returns"]
    on_truth = summary("plan", "random-knr", "--episodes", 3)["planners"]["mppi"]["returns"]
    on_model = summary("plan", "random-knr", "--episodes", 3, "--model", "a/model.knr")
    assert on_truth == oracle != on_model["planners"]["mppi"]["returns"]
    assert on_model["planners"]["mppi"]["returns"] == pytest.approx(oracle, abs=2)
    call("run", "cartpole", "--episodes", 1, "--set", "task.steps=20", "--out", "b")
    assert "4 states" in refusal("plan", "pendulum", "--model", "b/model.knr")
