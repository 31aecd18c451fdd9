"""knr.learn with no hints: the median, over five seeds, of the mean of the last three returns."""

import environments  # noqa: F401
import gymnasium
import knr
import numpy as np
import pytest
import restatements
import rigs
import sensors


@pytest.mark.parametrize(
    ("name", "episodes", "least"),
    [
        ("Pendulum-v1", 8, -250),
        ("CartPole-v1", 20, 475),
        ("Acrobot-v1", 20, -150),
        ("InvertedPendulum-v5", 20, 950),
        ("MountainCarContinuous-v0", 5, 90),
        ("BlindPendulum-v0", 10, -250),
        ("LatePendulum-v0", 10, -250),
        ("Vessel-v0", 10, -20),
        ("Levitator-v0", 10, 290),
        ("Beacon-v0", 10, 100),
        ("Rover-v0", 10, -100),  # standing still returns -216
        ("Lander-v0", 10, 50),  # hovering returns -27
    ],
)
def test_the_defaults_learn(name, episodes, least):
    results = [
        knr.learn(gymnasium.make(name), episodes, seed, quiet=True) for seed in range(300, 305)
    ]
    returns = np.array([result.returns for result in results])
    finals = returns[:, -3:].mean(axis=1)
    print(
        f"\n{name}: {np.median(finals):.1f}, worst {finals.min():.1f};",
        np.median(returns, 0).round(),
    )
    assert np.median(finals) >= least
    if name == "Acrobot-v1":
        assert returns.min() > -500  # no episode stands still


@pytest.mark.parametrize(
    ("case", "least"),
    [("late", -220), ("blind", -220), ("noise-1", -220), ("noise-5", -300), ("positions", 475)],
)
def test_poor_sensors_need_no_option(case, least):
    assert np.mean([sensors.final_return(case, seed) for seed in range(315, 320)]) >= least


def successes(name, episodes, least):
    """On how many of ten seeds one of the last three episodes earns that much."""
    return sum(
        max(knr.learn(gymnasium.make(name), episodes, seed, quiet=True).returns[-3:]) >= least
        for seed in range(300, 310)
    )


@pytest.mark.parametrize(("name", "least"), [("Lander-v0", 50), ("Beacon-v0", 100)])
def test_it_finds_what_is_hidden(name, least):
    count = successes(name, 10, least)
    print(f"\n{name}: {count} seeds of 10")
    assert count >= 9


def evaluation(make, episodes):
    """The median over three seeds, with the same starts for every statement of a problem."""
    agents = [knr.learn(make(), episodes, seed, quiet=True).agent for seed in range(300, 303)]
    return np.median([np.mean(knr.evaluate(agent, make(), 3, seed=1)) for agent in agents])


@pytest.mark.parametrize(
    ("name", "episodes", "noise", "tolerance"),
    [("Pendulum-v1", 6, 1, 60), ("MountainCarContinuous-v0", 3, 0.01, 10)],
)
def test_a_restated_problem_gives_the_same_result(name, episodes, noise, tolerance):
    def plain():
        return gymnasium.make(name)

    statements = {
        "noisy reward": lambda: restatements.NoisyReward(plain(), noise),
        "distractors": lambda: restatements.with_distractors(plain()),
        "rotated": lambda: restatements.rotated(plain()),
    } | ({"five times the rate": restatements.fast_pendulum} if name == "Pendulum-v1" else {})
    expected = evaluation(plain, episodes)
    results = {words: evaluation(make, episodes) for words, make in statements.items()}
    print(f"\n{name}: {expected:.0f};", {words: round(got) for words, got in results.items()})
    assert min(results.values()) >= expected - tolerance


def test_it_beats_no_control_on_a_hundred_states():
    class Idle:
        def act(self, observation):
            return np.zeros(20)

    def final(**arguments):
        env = gymnasium.make("LargeLinear-v0", seed=300)
        return np.mean(knr.learn(env, 20, 300, quiet=True, **arguments).returns[-5:])

    learned, idle = final(), final(controller=Idle())
    print(f"\nLargeLinear-v0: {learned:.0f}, and {idle:.0f} with no control")
    assert learned > idle


@pytest.mark.parametrize("rig", [*rigs.TRACKED, "cartpole-short"])
def test_rigs(rig):
    safe, figures = rigs.measure(rig, list(range(330, 340)))
    assert safe >= 9 and figures.max() <= (0.5 if rig in rigs.TRACKED else 20)
