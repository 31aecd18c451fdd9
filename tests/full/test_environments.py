"""knr.learn with no hints: the median, over five seeds, of the mean of the last three returns."""

import environments  # noqa: F401
import gymnasium
import knr
import numpy as np
import pytest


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
        ("Lander-v0", 10, -50),  # it stops crashing, but does not find the landing
    ],
)
def test_the_defaults_learn(name, episodes, least):
    arguments = {"history": 2} if name.startswith(("Blind", "Late")) else {}
    results = [
        knr.learn(gymnasium.make(name), episodes, seed, quiet=True, **arguments)
        for seed in range(300, 305)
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
