"""The learning targets, on the sweeps of bench/paper and so on seeds that nothing was tuned on."""

import json
from pathlib import Path

import numpy as np
from command import ROOT, call

EXPLORERS = ("thompson", "optimistic")


def sweep(name):
    """Runs a sweep, and returns the summaries of its runs whose folder names hold all the words."""
    print("\n" + call("sweep", ROOT / f"bench/paper/{name}.toml", "--out", "a").stdout)

    def select(key, *words):
        files = sorted(Path("a").glob("*/summary.json"))
        chosen = [f for f in files if set(words) <= set(f.parent.name.split(","))]
        assert chosen
        return np.array([json.loads(file.read_text())[key] for file in chosen])

    return select


def first_successes(successes):
    return np.where(successes.any(axis=1), successes.argmax(axis=1) + 1, np.inf)


def test_classic_tasks():
    select = sweep("classic")
    for agent in EXPLORERS:

        def get(key, task, agent=agent):
            return select(key, f"agent={agent}", f"task={task}")

        pendulum = get("returns", "pendulum")
        regrets = get("oracle_returns", "pendulum") - pendulum
        cartpole, car = get("returns", "cartpole"), get("returns", "mountain-car")
        swings = first_successes(get("successes", "cartpole-swingup"))
        print(f"\n{agent}: pendulum", pendulum[:, 2:6].mean(), "worst", pendulum[:, 2:6].min())
        print("regret in episode 2:", regrets[:, 1].round(), "in 1:", regrets[:, 0].round())
        print("cartpole from episode 3:", cartpole[:, 2:].min(), "first swing-ups:", swings)
        assert pendulum[:, 2:6].mean() >= -200 and pendulum[:, 2:6].min() >= -500
        assert np.median(cartpole[:, 5:10].mean(axis=1)) >= 199.5
        assert np.median(car[:, 5:10].mean(axis=1)) >= 45
        assert (swings <= 8).sum() >= 8


def test_acrobot():
    select = sweep("acrobot")
    for agent in EXPLORERS:
        assert np.median(select("returns", f"agent={agent}")[:, 45:50].mean(axis=1)) >= 12.5


def test_maze():
    select = sweep("maze")
    for agent, limit in (("optimistic", 8), ("thompson", 12), ("mean", None), ("random", None)):
        successes = select("successes", f"agent={agent}")
        first = first_successes(successes)
        later = [row[row.argmax() :].mean() for row in successes if row.any()]
        print(f"\n{agent}: first {np.median(first)}, {first.max()}; later", np.round(later, 2))
        if limit:
            assert np.median(first) <= limit and first.max() <= 50 and min(later) >= 0.9


def test_regret_flattens():
    select = sweep("random-knr")

    def curve(agent):
        oracle, own = (select(key, f"agent={agent}") for key in ("oracle_returns", "returns"))
        return (oracle - own).cumsum(axis=1).mean(axis=0)

    for agent in EXPLORERS:
        slope = np.polyfit(np.log(np.arange(20, 201)), np.log(curve(agent)[19:]), 1)[0]
        assert curve(agent)[-1] <= 30 and curve(agent)[-1] < curve("mean")[-1] and slope <= 0.35


def test_every_planner_under_every_explorer():
    select = sweep("planners-learning")
    for agent in EXPLORERS:
        for planner in ("mppi", "cem", "sampling", "ddp"):
            mean = select("returns", f"agent={agent}", f"planner={planner}")[:, 3:6].mean()
            print(agent, planner, "episodes 4 to 6:", mean)
            assert mean >= -250
