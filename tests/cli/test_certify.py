from pathlib import Path

import numpy as np
import pytest
from command import call, need, refusal, summary, write
from scipy import linalg, stats

COLUMNS = ["--state", "q,v", "--time", "t"]


def logs(count, damping=1.0, centre=0.0):
    """Rows of (t, q, v) for a mass on a spring, at uneven times."""
    random = np.random.default_rng(0)
    values, vectors = linalg.eig([[0, 1], [-4, -damping]])
    for _ in range(count):
        times = np.cumsum(random.uniform(0.01, 0.03, 150))
        modes = np.linalg.solve(vectors, random.uniform(-1, 1, 2)) * np.exp(np.outer(times, values))
        yield np.column_stack([times, (modes @ vectors.T).real + [centre, 0]])


def save(path, table, header="t,q,v", delimiter=","):
    np.savetxt(path, table, "%.12g", delimiter, header=header, comments="")
    return path


@pytest.mark.parametrize("system", ["pendulum", "van-der-pol"])
def test_the_planar_systems_are_certified(system):
    ran = summary("certify", system, "--out", "a")
    assert ran["certified"] and (ran["holdout"], ran["confidence"]) == (1000, 0.99)
    exact = stats.beta.ppf(0.99, ran["violations"] + 1, 1000 - ran["violations"])
    assert ran["error_bound"] == pytest.approx(exact) and exact <= 0.01
    assert ran["rate"] >= (0.9 if system == "pendulum" else 0.05)
    assert ran["tried"][0].startswith("quadratic: " + ("pass" if system == "pendulum" else "fail"))
    assert ran["statement"] in call("certify", "--config", "a/config.toml", "--threads", 3).stdout
    assert Path("a/certificate.knr").exists() and "level sets" in Path("a/report.html").read_text()


def test_the_quadruped_gets_a_discrete_certificate():
    need("mujoco", "hopper" in call("tasks").stdout)
    ran = summary("certify", "minitaur", "--set", "task.trajectories=300")
    assert ran["certified"] and ran["rate"] < 1 and ran["floor"] <= 0.05 and ran["gamma"] >= 0


def test_logs_give_the_same_claim_however_they_are_laid_out():
    tables = list(logs(120, centre=3.0))
    options = [*COLUMNS, "--equilibrium", "3,0"]
    files = [save(f"run{i:03}.csv", table) for i, table in enumerate(tables)]
    apart = summary("certify", *files, *options)
    assert apart["certified"] and 0.3 < apart["rate"] < 1
    joined = save("all.csv", np.vstack(tables), "Trials\n\n T ;Q;V", ";")
    assert summary("certify", joined, *options)["statement"] == apart["statement"]
    numbered = [np.insert(t + [10 * i, 0, 0], 3, i, axis=1) for i, t in enumerate(tables)]
    grouped = save("grouped.csv", np.vstack(numbered), "t,q,v,trial")
    again = summary("certify", grouped, *options, "--group", "trial")
    assert again["rate"] == pytest.approx(apart["rate"], rel=0.01)
    for wrong in ("0,0", "2.5,0"):
        claim = call("certify", joined, *COLUMNS, "--equilibrium", wrong).stdout
        assert "which is not the given equilibrium" in claim


def test_a_log_that_is_given_again_adds_nothing():
    table = np.vstack(list(logs(50)))
    once = summary("certify", save("log.csv", table), *COLUMNS)
    assert once["error_bound"] == pytest.approx(1 - 0.01 ** (1 / 25))
    others = [save("copy.csv", table), save("rounded.csv", table.round(5))]
    again = call("certify", *["log.csv"] * 18, *others, *COLUMNS)
    assert once["statement"] in again.stdout and "950 of the 1000" in again.stderr


@pytest.mark.parametrize("empty_row", [False, True])
def test_no_step_spans_a_break_in_a_log(empty_row):
    step = linalg.expm(0.02 * np.array([[0, 1], [-4, -1]]))
    powers = np.array([np.linalg.matrix_power(step, k) for k in range(200)])
    runs = [powers @ start for start in np.random.default_rng(0).uniform(-1, 1, (60, 2))]
    # The clock runs on from trial to trial, and the first 30 also have a break in the middle.
    missing = 1 if empty_row else 10
    pieces = [piece for run in runs[:30] for piece in (run[:90], run[90 + missing :])] + runs[30:]
    lines, time = ["t,q,v"], 0
    for piece in pieces:
        lines += [f"{0.02 * (time + k)},{q},{v}" for k, (q, v) in enumerate(piece)]
        lines += [",,"] * empty_row
        time += len(piece) + missing
    log = write("log.csv", "\n".join(lines))
    ran = summary("certify", log, *COLUMNS, "--set", "certify.discrete=true")
    assert ran["certified"] and ran["gamma"] == 0 and 20 <= ran["holdout"] <= 30


def test_no_certificate_is_a_result():
    unstable = save("unstable.csv", np.vstack(list(logs(60, damping=-0.2))))
    ran = summary("certify", unstable, *COLUMNS, "--out", "a")
    assert (ran["certified"], ran["error_bound"]) == (False, 1)
    assert "break the condition" in Path("a/report.html").read_text()
    few = save("few.csv", np.vstack(list(logs(6))))
    assert "too few" in call("certify", few, *COLUMNS).stdout


def test_a_barrier_keeps_the_logs_from_unsafe_states():
    log = save("log.csv", np.vstack(list(logs(200))))
    unsafe = save("unsafe.csv", [[2, v] for v in np.linspace(-3, 3, 30)], "q,v")
    barrier = ["certify", log, *COLUMNS, "--set", "certify.condition=barrier"]
    assert summary(*barrier, "--set", f"certify.unsafe={unsafe}")["certified"]
    assert "unsafe states" in refusal(*barrier)


def test_a_wrong_call_names_its_cause():
    log = write("log.csv", "t,q,v\n0,1,2\n1,1,2\n")
    assert 'did you mean "van-der-pol"' in refusal("certify", "vanderpol")
    assert "--time" in refusal("certify", log, "--state", "q,v")
    assert "2 samples" in refusal("certify", log, *COLUMNS)
    assert "equilibrium" in refusal("certify", log, *COLUMNS, "--equilibrium", "1")
    assert "equilibrium" in refusal("certify", "pendulum", "--equilibrium", "1")
    assert "unsafe" in refusal("certify", "pendulum", "--set", "certify.condition=barrier")
    assert not Path("runs").exists()
