"""Adaptive control, certificates and imitation."""

import runpy

import knr
import numpy as np
import pytest
from command import ROOT, call
from scipy import integrate


def spirals(count=200, damping=1.0):
    x = [np.random.default_rng(0).uniform(-1, 1, (count, 2))]
    for _ in range(150):
        x.append(x[-1] + 0.02 * x[-1] @ np.array([[0, -4], [1, -damping]]))
    return list(np.stack(x, axis=1))


@pytest.mark.parametrize("name", ["motor_with_friction", "imitate_and_certify", "identify"])
def test_the_examples_run(name):
    runpy.run_path(str(ROOT / f"examples/{name}.py"))


def test_rls_is_ridge_regression_and_survives_saving():
    def features(z):
        return np.hstack([z, np.sin(z)])

    random = np.random.default_rng(0)
    b, z, y = random.normal(size=(3, 2)), random.normal(size=(40, 3)), random.normal(size=(40, 2))
    controller = knr.AdaptiveController(features, b, ridge=0.3, bounds=(-0.5, 0.5))
    for t in range(40):
        u = controller.act(z[t])
        assert np.abs(u).max() <= 0.5
        with pytest.raises(ValueError, match="nan"):
            controller.observe([np.nan, 0, 0], b @ u)
        controller.observe(b @ (u - y[t]), b @ u)
        controller.save("saved.knr")
        controller = knr.AdaptiveController.load("saved.knr", features=features)
    phi = features(z)
    expected = np.linalg.solve(phi.T @ phi + 0.3 * np.eye(6), phi.T @ y).T
    assert controller.weights == pytest.approx(expected, abs=1e-9)
    with pytest.raises(ValueError, match="custom feature map"):
        knr.AdaptiveController.load("saved.knr")


def test_a_certificate_holds_on_its_trajectories_and_survives_saving():
    paths = spirals()
    for features in (None, lambda x: np.column_stack([x, np.sin(x[:, 0])])):
        certificate = knr.certify(paths, dt=0.02, features=features)
        assert certificate.certified and certificate.holdout == 100
        assert certificate.error_bound == knr.binomial_bound(certificate.violations, 100)
        assert np.all(np.diff(certificate.value(paths[0])) < 0)
        certificate.save("saved.knr")
        loaded = knr.Certificate.load("saved.knr", features=features)
        assert str(loaded) == str(certificate) and "99% confidence" in str(loaded)
        assert loaded.value([[0, 0], [1, 2]]).tolist() == [0, certificate.value([1, 2])[0]]
    timed = knr.certify(paths, times=[0.02 * np.arange(151)] * 200, features=features)
    assert timed.rate == pytest.approx(certificate.rate, rel=1e-3)
    unstable = knr.certify(spirals(damping=-0.1), dt=0.02)
    assert (unstable.certified, unstable.error_bound) == (False, 1) and unstable.offenders


def simulate(field, starts, seconds):
    """Has the shape (trajectories, samples, states), with a sample every 0.02 s."""
    times = np.linspace(0, seconds, round(seconds / 0.02) + 1)
    solution = integrate.solve_ivp(
        lambda _, x: np.ravel(field(*x.reshape(starts.T.shape))),
        (0, seconds),
        starts.T.ravel(),
        method="DOP853",
        t_eval=times,
        rtol=1e-11,
        atol=1e-13,
    )
    return solution.y.reshape(*starts.T.shape, -1).transpose(1, 2, 0)


def spring(q, v):
    return v, -4 * q - 1.5 * v


def box(count, states):
    return np.random.default_rng(1).uniform(-1, 1, (count, states))


def noisy(x, deviation):
    return x + np.random.default_rng(2).normal(0, deviation, np.shape(x))


def windows(runs):
    return [run[3 * k : 3 * k + 120] for k in range(20) for run in runs]


REPEATS = {
    "copies": lambda runs: [*runs] * 20,
    "noisy copies": lambda runs: noisy([*runs] * 20, 1e-3),
    "rounded copies": lambda runs: [
        run.round(places) for places in range(8, 2, -1) for run in runs
    ],
    "windows": lambda runs: windows(runs)[::-1],
    "noisy windows": lambda runs: noisy(windows(runs), 1e-5),
    "pieces that touch": lambda runs: [run[k : k + 50] for run in runs for k in range(0, 200, 50)],
}


@pytest.mark.parametrize("repeat", REPEATS.values(), ids=REPEATS)
def test_repeats_do_not_lower_a_certificates_bound(repeat):
    paths = repeat(simulate(spring, box(50, 2), 4))
    found = knr.certify(paths, dt=0.02, function="quadratic")
    assert found.holdout == 25 and found.repeats == pytest.approx(len(paths) - 50, abs=1)
    assert found.error_bound == pytest.approx(1 - 0.01 ** (1 / 25))


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_starts_that_are_close_or_share_an_orbit_are_no_repeats(noise):
    narrow = simulate(spring, box(400, 2) / 20 + [1, 0], 3)
    for paths in (narrow, simulate(lambda x: [-x], box(400, 1), 3)):
        assert knr.certify(noisy(paths, noise), dt=0.02, function="quadratic").repeats == 0


@pytest.mark.parametrize("growth", [0.05, 0, -0.1])
@pytest.mark.parametrize("seconds", [3, 8])
def test_fast_modes_do_not_hide_a_slow_one_from_a_certificate(growth, seconds):
    x = simulate(lambda q, v, slow: (*spring(q, v), growth * slow), box(400, 3), seconds)
    mixed = noisy(x * [1, 1, 0.03] @ [[1, 0.5, 0.3], [-0.4, 1, 0.2], [0.6, -0.3, 1]], 3e-4)
    for paths in (x, x * [1, 1, 1e-3], mixed):
        found = knr.certify(paths, dt=0.02)
        assert found.certified == (growth < 0), found
        assert found.rate <= -2 * growth if found.certified else "slow mode" in str(found)
        assert knr.certify(paths[:, ::5], discrete=True).certified == (growth < 0)


def test_a_certificate_sees_a_mode_that_grows_only_near_the_equilibrium():
    x = simulate(lambda q, v, slow: (*spring(q, v), 0.05 * slow - slow**3), box(400, 3), 4)
    assert "slow mode" in str(knr.certify(x, dt=0.02, function="quadratic"))


@pytest.mark.parametrize("discrete", [False, True])
def test_a_certificates_bound_covers_a_second_well(discrete):
    starts = 0.6 * box(1000, 2)
    starts[:25, 0] += 6
    x = simulate(lambda q, v: (v, -4 * q * (1 - q / 3) * (1 - q / 6) - 2.5 * v), starts, 3)
    found = knr.certify(x[:, ::2], dt=0.04, discrete=discrete)
    assert found.certified and 0.025 < found.error_bound < 0.07
    assert sum(i < 25 for i in found.offenders) >= found.violations - 1


def test_the_commands_files_load():
    call("certify", "pendulum", "--out", "a")
    assert knr.Certificate.load("a/certificate.knr").certified
    call("imitate", "tunable", "--method", "bc", "--set", "imitate.steps=10", "--out", "b")
    assert knr.Policy.load("b/policy.knr")(np.ones((4, 10))).shape == (4, 10)


@pytest.mark.parametrize("method", ["bc", "smile", "dagger", "cmile", "cmile-agg"])
def test_any_callable_is_an_expert(method):
    def expert(x):
        return 1 - np.tanh(x[:, 0])

    starts = np.random.default_rng(0).normal(size=(40, 1))
    options = {"imitate.rounds": 2, "imitate.width": 8}
    policy = knr.imitate(lambda x, u: 0.5 * x + 0.1 * u, expert, starts, 5, method, options=options)
    x = np.linspace(-1, 1, 9)[:, None]
    assert policy(x)[:, 0] == pytest.approx(expert(x), abs=0.03)
    policy.save("saved.knr")
    assert np.array_equal(knr.Policy.load("saved.knr")(x[0]), policy(x[0]))


def test_a_clone_keeps_to_the_controls_that_it_saw():
    x = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    policy = knr.clone(x, x[:, 0] - x[:, 1], features=knr.linear_features(2))
    assert policy([0.5, 0.25])[0] == pytest.approx(0.25, abs=1e-5)
    assert policy([50, 0])[0] == np.max(x[:, 0] - x[:, 1])


def fails(*_):
    raise KeyError("mine")


@pytest.mark.parametrize(
    ("error", "words", "attempt"),
    [
        (ValueError, "newton", lambda: knr.AdaptiveController(np.sin, [1.0], "neuton")),
        (ValueError, "zero", lambda: knr.AdaptiveController(np.sin, [0.0])),
        (ValueError, "z has 2", lambda: knr.AdaptiveController(np.sin, [1.0]).act([1, 2])),
        (TypeError, "callable", lambda: knr.AdaptiveController(3, [1.0])),
        (ValueError, "dt or times", lambda: knr.certify(spirals())),
        (ValueError, "dt is -1", lambda: knr.certify(spirals(), dt=-1)),
        (ValueError, "trajectory 1", lambda: knr.certify([np.ones((9, 2)), np.ones((9, 3))], 1)),
        (ValueError, "no trajectories", lambda: knr.certify([], dt=1)),
        (KeyError, "mine", lambda: knr.certify(spirals(), 1, features=fails)),
        (KeyError, "mine", lambda: knr.imitate(fails, np.sin, [[1.0], [2.0]])),
        (ValueError, "dagger", lambda: knr.imitate(np.add, np.sin, [[1.0]], method="daggr")),
        (ValueError, "horizon", lambda: knr.imitate(np.add, np.sin, [[1.0]], horizon=0)),
        (ValueError, "as many", lambda: knr.clone(np.ones((5, 2)), np.ones(4))),
    ],
)
def test_bad_arguments_name_their_cause(error, words, attempt):
    with pytest.raises(error, match=words):
        attempt()
