from pathlib import Path

import numpy as np
import pytest
from command import call, refusal, rows, summary


def test_the_cart_pole_falls_without_adaptation_and_stands_with_it():
    def share(law):
        costs = summary("adapt", "cartpole", "--law", law, "--runs", 40)["average_costs"]
        return np.mean([cost is not None and cost < 0.1 for cost in costs])

    assert share("none") == 0 and share("rls") >= 0.85 and share("velocity-gradient") >= 0.85


@pytest.mark.parametrize("law", ["gradient", "newton", "rls"])
def test_regret_on_the_limit_cycle_flattens(law):
    size = ["adapt", "limit-cycle", "--runs", 8, "--steps", 20_000]
    idle = summary(*size, "--law", "none")
    ran = summary(*size, "--law", law, "--out", "a", "--threads", 1)
    assert ran["control_regret"] < 0.01 * idle["control_regret"]
    table = rows("a/regret.csv")
    assert list(table[0]) == ["step", "control_regret", "prediction_regret"]
    assert [int(row["step"]) for row in table] == list(range(1, 20_001))
    assert float(table[-1]["control_regret"]) == ran["control_regret"]
    assert float(table[-1]["prediction_regret"]) == ran["prediction_regret"]
    assert ran["prediction_regret"] < 1.5 * float(table[10_000]["prediction_regret"])
    call("adapt", "--config", "a/config.toml", "--threads", 7, "--out", "b")
    assert Path("a/regret.csv").read_bytes() == Path("b/regret.csv").read_bytes()


@pytest.mark.parametrize("scale", [1, 10])
def test_a_learned_lyapunov_function_rejects_a_disturbance(scale):
    size = ["adapt", "pendulum", "--runs", 10, "--set", f"task.scale={scale}"]
    assert summary(*size)["median_final_rms"] < 0.06
    assert summary(*size, "--law", "none")["median_final_rms"] > 0.3


def test_a_wrong_call_names_its_cause():
    assert 'did you mean "cartpole"' in refusal("adapt", "cartpol")
    assert 'did you mean "newton"' in refusal("adapt", "cartpole", "--law", "neuton")
    assert "runs is 0" in refusal("adapt", "cartpole", "--runs", 0)
    assert not list(Path().iterdir())
