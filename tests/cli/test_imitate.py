from pathlib import Path

import numpy as np
import pytest
from command import call, need, refusal, rows, summary, write


def test_cloning_closes_the_gap_on_the_tunable_system():
    ran = summary("imitate", "tunable", "--method", "bc", "--out", "a")
    assert ran["final_gap"] < min(0.005, ran["gap_bound"]) and ran["imitation_loss"] < 0.005
    assert ran["expert_trajectories"] == 250 and Path("a/policy.knr").exists()


def test_a_sweep_compares_the_methods_against_the_trajectories():
    text = """command = "imitate"
    [fixed]
    task = "tunable"
    "task.tests" = 20
    "imitate.rounds" = 3
    "imitate.steps" = 1500
    [grid]
    "imitate.method" = ["bc", "smile", "dagger", "cmile", "cmile-agg"]
    "task.trajectories" = [3, 60]"""
    ran = summary("sweep", write("sweep.toml", text), "--out", "a")
    assert (ran["runs"], ran["failed"]) == (10, 0)
    gaps = [float(row["final_gap"]) for row in rows("a/figures.csv")]
    assert all(many < few for few, many in zip(gaps[::2], gaps[1::2], strict=True))
    assert "final_gap, median over seeds" in Path("a/report.html").read_text()
    assert len(summary("report", "a")["medians"]) == 10


def test_the_quadruped_trots_under_its_expert():
    need("mujoco", "hopper" in call("tasks").stdout)
    sizes = ["task.trajectories=8", "task.tests=4", "task.steps=250", "imitate.steps=3000"]
    options = [word for size in sizes for word in ("--set", size)]
    ran = summary("imitate", "laikago", "--method", "bc", *options, "--out", "a")
    assert ran["expert_survival"] == 1 and ran["expert_speed"] == pytest.approx(0.2, rel=0.3)
    assert ran["survival"] >= 0.5 and "data-frames" in Path("a/report.html").read_text()


def test_a_run_is_distilled_and_both_loops_are_certified():
    call("run", "pendulum", "--episodes", 5, "--no-oracle", "--out", "run")
    sizes = ["--set", "task.trajectories=60", "--set", "task.tests=20", "--set", "imitate.rounds=6"]
    ran = summary("imitate", "run", *sizes, "--out", "policy")
    assert ran["policy_return"] > ran["planner_return"] - 60
    for folder, count in (("policy", 400), ("run", 60)):
        claim = summary("certify", folder, "--set", f"task.trajectories={count}")
        assert claim["certified"], claim["statement"]
        assert claim["equilibrium"] == pytest.approx([1, 0, 0], abs=0.1)
    assert "not those of `knr run`" in refusal("imitate", "policy")


def test_recordings_are_cloned():
    x = np.random.default_rng(0).normal(size=(2000, 2))
    table = np.column_stack([x, np.tanh(x[:, 0]) - x[:, 1]])
    np.savetxt("log.csv", table, delimiter=",", header="a,b,u", comments="")
    columns = ["log.csv", "--state", "a,b", "--control", "u"]
    ran = summary("imitate", *columns, "--out", "a")
    assert ran["imitation_loss"] < 0.02 and ran["expert_trajectories"] == 1
    assert "must ask the expert" in refusal("imitate", *columns, "--method", "dagger")
    assert "not distilled from a run" in refusal("certify", "a")
