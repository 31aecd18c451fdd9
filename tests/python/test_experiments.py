"""Whole experiments from Python: the command's numbers, with parts of the user's."""

import json
import multiprocessing
import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import knr
import numpy as np
import pytest
from command import BUILD, KNR, ROOT, call, need, refusal, rows, summary, trajectories, write

PLANE = SimpleNamespace(low=np.full(2, -np.inf), high=np.full(2, np.inf))
FORCE = SimpleNamespace(low=-np.ones(1), high=np.ones(1))
SMALL = {"options": {"model.features": 32, "planner.samples": 64}, "quiet": True}


def step(x, u):
    return np.column_stack([x[:, 0] + 0.2 * x[:, 1], 0.9 * x[:, 1] + 0.3 * u[:, 0]])


def reward(x, u):
    return -((x[:, 0] - 1) ** 2) - 0.01 * u[:, 0] ** 2


def start(rng):
    return [rng.uniform(-0.1, 0.1), 0]


def linear(x, u):
    return np.hstack([x, u])


def mean_rule(posterior, rng):
    return posterior.mean


def mass(**arguments):
    own = {"dynamics": step, "reward": reward, "start": start, "steps": 20, "horizon": 10}
    return knr.Task(PLANE, FORCE, **own | arguments)


@pytest.mark.parametrize(
    ("task", "agent"),
    [("pendulum", "thompson"), ("maze", "optimistic"), ("random-knr", "epsilon-greedy")],
)
def test_run_gives_the_numbers_of_the_command(task, agent):
    # An installed package was built on other libraries, and brings a command of its own.
    installed = not Path(knr.__file__).is_relative_to(BUILD.resolve())
    words = ["run", task, "--agent", agent, "--episodes", 2, "--seed", 4, "--out", "command"]
    ran = summary(*words, program=Path(sys.executable).with_name("knr") if installed else KNR)
    result = knr.run(task, episodes=2, seed=4, agent=agent, out="python")
    assert (result.returns, result.oracle_returns) == (ran["returns"], ran["oracle_returns"])
    assert trajectories("python") == trajectories("command")
    assert Path("python/config.toml").read_text() == Path("command/config.toml").read_text()
    chosen = {name: choice["value"] for name, choice in ran["choices"].items()}
    assert {name: choice.value for name, choice in result.choices.items()} == chosen


def test_a_made_task_keeps_what_it_knows_beforehand(gymnasium):
    result = knr.learn(knr.make("maze"), 12, 2)
    assert result.returns == summary("run", "maze", "--episodes", 12, "--seed", 2)["returns"]
    result.agent.save("agent.knr")
    result.agent.model.save("model.knr")
    assert knr.evaluate(knr.Agent.load("agent.knr"), "maze", 1)[0] > -35
    assert knr.Model.load("model.knr").posterior.count == sum(result.steps)


def test_a_task_has_a_noise_for_each_state_and_one_oracle():
    task = mass(noise=[0, 0.05])
    result = knr.run(task, 8, out="a", **SMALL)
    table = np.loadtxt("a/trajectories.csv", delimiter=",", skiprows=1)
    errors = (table[1:, 2:4] - step(table[:-1, 2:4], table[:-1, 4:5]))[table[1:, 1] > 0]
    assert errors.std(axis=0) == pytest.approx([0, 0.05], abs=0.01)
    assert abs(result.regrets[-1]) < 0.3 < result.regrets[0]
    other = knr.run(task, 2, agent="random", repeat=2, value=True, **SMALL)
    assert other.oracle_returns == result.oracle_returns[:2]


def test_an_oracle_with_no_reward_function_does_not_depend_on_the_agent(gymnasium):
    class Mass(gymnasium.Env):
        observation_space, action_space = PLANE, FORCE

        def reset(self, *, seed=None, options=None):
            self.x = np.array([start(np.random.default_rng(seed))])
            return self.x[0], {}

        def step(self, action):
            earned, self.x = reward(self.x, action[None])[0], step(self.x, action[None])
            return self.x[0], earned, False, False, {}

    first, second = (
        knr.learn(Mass(), 1, steps=20, oracle=step, agent=agent, **SMALL).oracle_returns
        for agent in ("thompson", "random")
    )
    assert first == second == pytest.approx(knr.run(mass(), 1).oracle_returns, abs=1)


def test_a_rule_of_the_users():
    task = "random-knr"
    assert knr.run(task, 3, agent=mean_rule).returns == knr.run(task, 3, agent="mean").returns
    drawn = [knr.run(task, 3, agent=lambda p, rng: p.draw(rng)).returns for _ in range(2)]
    assert drawn[0] == drawn[1] != knr.run(task, 3, agent="mean").returns
    with pytest.raises(ValueError, match="shape"):
        knr.run(task, agent=lambda p, rng: p.mean.T)
    with pytest.raises(ZeroDivisionError):
        knr.run(task, agent=lambda p, rng: 1 / 0)


def test_a_controller_of_the_users():
    class Spring:
        episodes, total = 0, 0

        def begin_episode(self):
            self.episodes += 1

        def act(self, x):
            return 50 * (1 - x[0] - x[1])  # beyond the bounds

        def observe(self, x, u, earned, after, terminated):
            assert abs(u[0]) <= 1 and after == pytest.approx(step(x[None], u[None])[0])
            self.total += earned

    result = knr.run(mass(), 3, controller=Spring(), out="a")
    assert result.agent.episodes == 3 and result.agent.total == pytest.approx(sum(result.returns))
    assert len(knr.run("maze", 1, controller=SimpleNamespace(act=lambda x: 0.1)).regrets) == 1
    assert "learn" in refusal("run", "--resume", "--out", "a")
    with pytest.raises(TypeError, match="act"):
        knr.run("maze", controller=mean_rule)


def shooting(query):
    candidates = query.plan + query.rng.normal(0, 0.4, (100, *query.plan.shape))
    candidates[0] = query.plan
    return candidates[query.returns(candidates).argmax()]


def test_a_planner_of_the_users():
    asked = []

    def checking(query):
        x, total = np.array([[0.0, 0.0]]), 0
        for u in np.ones((len(query.plan), 1, 1)):
            total, x = total + reward(x, u)[0], step(x, u)
        asked.append(query.returns(np.full((1, *query.plan.shape), 7.0))[0] - total)
        return query.plan

    knr.run(mass(start=lambda rng: [0, 0]), 1, agent="random", planner=checking)
    assert asked[0] == pytest.approx(0, abs=1e-4)  # the oracle's first query
    result = knr.run(mass(), 3, planner=shooting, **SMALL)
    assert result.returns[-1] == pytest.approx(knr.run(mass(), 3).oracle_returns[-1], abs=0.7)


def test_a_prior_of_the_users_is_the_ridge_estimate():
    prior = knr.Prior(noise=0.05, weight_deviation=0.3)
    model = knr.run(mass(), 1, features=linear, prior=prior, out="a").agent.model
    table = np.loadtxt("a/trajectories.csv", delimiter=",", skiprows=1)
    phi, changes = table[:, 2:5], step(table[:, 2:4], table[:, 4:5]) - table[:, 2:4]
    ridge = np.linalg.solve(phi.T @ phi + (0.05 / 0.3) ** 2 * np.eye(3), phi.T @ changes)
    assert model.posterior.mean == pytest.approx(ridge.T)
    with pytest.raises(ValueError, match="needs `features`"):
        knr.run(mass(), prior=prior)


def test_total_steps_and_evaluation():
    result = knr.run(mass(), total_steps=70, **SMALL)
    assert result.steps == [20, 20, 20, 10]
    before = pickle.dumps(result.agent)
    returns = knr.evaluate(result.agent, mass(), episodes=3)
    assert returns == pytest.approx(result.oracle_returns[:3], abs=0.3)
    assert pickle.dumps(result.agent) == before


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"agent": mean_rule, "planner": shooting},
        {"features": linear},
        {"agent": "epsilon-greedy"},
    ],
)
@pytest.mark.parametrize("task", ["random-knr", mass()])
def test_results_agents_and_models_can_be_pickled(task, arguments):
    result = knr.run(task, 1, **arguments, **SMALL)
    twin = pickle.loads(pickle.dumps(result))
    assert twin.returns == result.returns and twin.agent.options == result.agent.options
    model = pickle.loads(pickle.dumps(result.agent.model))
    assert np.array_equal(model.posterior.mean, result.agent.model.posterior.mean)
    later = [knr.run(task, 1, controller=one.agent, oracle=False).returns for one in (result, twin)]
    assert later[0] == later[1]


def weighted(weight):
    return lambda x, u: np.hstack([x, weight * u])


def test_reports_keep_runs_of_other_functions_apart(gymnasium):
    def pendulum(g=10):
        return gymnasium.make("Pendulum-v1", g=g)

    def runs():
        yield {"env": pendulum()}
        yield {"env": pendulum(3)}
        yield {"env": gymnasium.wrappers.TransformReward(pendulum(), lambda r: 2 * r)}
        yield from ({"env": pendulum(), "features": weighted(w)} for w in (1, 2))
        yield {"env": pendulum(), "reward": lambda x, u: x[:, 0]}
        yield {"env": pendulum(), "reward": lambda x, u: x[:, 1]}

    for seed in range(2):
        for index, arguments in enumerate(runs()):
            knr.learn(episodes=1, seed=seed, steps=5, out=f"runs/{index}-{seed}", **arguments)
    assert [group["runs"] for group in summary("report", "runs", "--out", "r")["groups"]] == [2] * 7


METHODS = {"mine": {"features": linear, "agent": mean_rule}, "default": {}}


def sweep(**arguments):
    own = {"tasks": ["random-knr", mass()], "methods": METHODS, "seeds": range(3), "episodes": 2}
    return [row | {"seconds": 0, "beta": 0} for row in knr.sweep(**own | SMALL | arguments)]


def test_a_sweep_is_its_runs_under_their_labels():
    table = sweep(out="a")
    alone = knr.run(mass(), 2, 1, **METHODS["mine"], **SMALL)
    assert len(table) == len(rows("a/episodes.csv")) == 2 * 2 * 3 * 2
    wanted = {"task": "task", "label": "mine", "seed": 1}.items()
    assert [row["regret"] for row in table if wanted <= row.items()] == alone.regrets
    for report in (json.loads(Path("a/summary.json").read_text()), summary("report", "a")):
        assert (
            sorted((g["label"], g["runs"]) for g in report["groups"])
            == [("default", 3)] * 2 + [("mine", 3)] * 2
        )

    times = {file: file.stat().st_mtime_ns for file in Path("a").glob("*/summary.json")}
    assert [row for row in sweep(out="a", seeds=range(4)) if row["seed"] < 3] == table
    assert {file: file.stat().st_mtime_ns for file in times} == times
    assert [row for row in sweep(out="a", episodes=3) if row["episode"] < 3] == table
    with pytest.raises(ValueError, match="python: features was"):
        sweep(out="a", methods={"mine": {"features": weighted(2), "agent": mean_rule}})
    with pytest.raises(ValueError, match='"thompson"'):
        sweep(out="b", methods={"first": {}, "second": {"agent": "thomson"}})
    assert not Path("b").exists()


@pytest.mark.filterwarnings("ignore:This process")
def test_a_sweep_in_forked_processes_after_threads_have_started():
    table = sweep(threads=2)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert sweep(executor=pool, out="a") == table


def test_a_sweep_on_a_dask_cluster():
    need("dask", find_spec("distributed"))
    from distributed import Client

    mine = {"own": {"agent": lambda p, rng: p.draw(rng), "features": knr.linear_features(3)}}
    task = knr.Task(
        PLANE,
        FORCE,
        dynamics=lambda x, u: 0.9 * x + u,
        reward=lambda x, u: -(x[:, 0] ** 2),
        start=lambda rng: [1, 0],
        steps=15,
    )
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        table = sweep(tasks=task, methods=mine, executor=client.get_executor(), out="a")
    assert table == sweep(tasks=task, methods=mine) and Path("a/report.html").exists()


def test_the_packages_command_runs_and_sweeps_gymnasium(gymnasium):
    def python(*words, **options):
        return call("-m", "knr", *words, program=sys.executable, **options)

    options = ["--seed", 1, "--json", "--out", "a"]
    ran = json.loads(python("run", "gym:CartPole-v1", "--total-steps", 40, *options).stdout)
    assert ran["steps"] == 40
    assert (
        ran["returns"] == knr.learn(gymnasium.make("CartPole-v1"), seed=1, total_steps=40).returns
    )
    text = '[fixed]\ntask = "gym:gymnasium:Pendulum-v1"\n"task.steps" = 30\n[grid]\nseed = "1..3"'
    for episodes in (1, 2):
        python("sweep", write("s.toml", text), "--episodes", episodes, "--out", "b")
    alone = knr.run("gym:Pendulum-v1", 2, 3, steps=30)
    assert [float(row["return"]) for row in rows("b/episodes.csv")[-2:]] == alone.returns
    assert "Pendulum" in python("run", "gym:Pendulm-v1", status=2).stderr
    assert "python -m knr" in refusal("run", "gym:Pendulum-v1")


def test_the_example_of_a_new_rule(gymnasium):
    example = ROOT / "examples/new_rule.py"
    runpy.run_path(str(example))
    assert len(json.loads(Path("runs/rule/summary.json").read_text())["groups"]) == 3
    assert len(example.read_text().splitlines()) < 40


def test_an_old_pybind11_refuses_numpy_2():
    program = "import numpy; numpy.__version__ = '2.1.0'; import knr"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    built_for_numpy_2 = knr._core.pybind11_version >= (2, 12)
    assert ran.returncode == 0 if built_for_numpy_2 else "misreads" in ran.stderr
