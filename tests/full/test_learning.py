"""The learning targets, on the sweeps of bench/paper and so on seeds that nothing was tuned on."""

import numpy as np
from paper import sweep

EXPLORERS = ("thompson", "optimistic")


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


def test_the_smooth_robots():
    assert np.median(sweep("inverted-pendulum")("returns")[:, 5:10].mean(axis=1)) >= -0.05
    assert np.median(sweep("reacher")("returns")[:, 150:].mean(axis=1)) >= -4.5


def test_adaptive_control():
    select = sweep("adapt")

    def get(key, task, law):
        return select(key, f"task={task}", f"adapt.law={law}")[0]

    for law in ("none", "gradient", "newton", "rls", "velocity-gradient"):
        share = np.mean(get("average_costs", "cartpole", law) < 0.1)
        print(law, "holds", share)
        assert (
            share < 0.05
            if law == "none"
            else share >= {"gradient": 0.85, "newton": 0.85}.get(law, 0.95)
        )
    idle = get("control_regret", "limit-cycle", "none")
    for law, slope in (("gradient", 0.55), ("newton", 0.25), ("rls", 0.25)):
        assert get("control_regret", "limit-cycle", law) < 0.001 * idle
        assert get("prediction_slope", "limit-cycle", law) <= slope
    assert sweep("rejection")("median_final_rms", "adapt.law=velocity-gradient").max() < 0.06


def test_certificates():
    select = sweep("certificates")
    for function in ("certify.function=auto", "certify.function=network"):
        assert select("error_bound", function).max() <= 0.01
    assert select("rate", "certify.function=auto", "task=pendulum").min() >= 0.9
    assert not select("certified", "certify.function=quadratic", "task=van-der-pol").any()
    select = sweep("minitaur")
    assert select("error_bound").max() <= 0.02 and select("floor").max() <= 0.05


def test_the_rate_of_a_network_certificate():
    assert sweep("certificates")("rate", "certify.function=network", "task=pendulum").min() >= 0.9
