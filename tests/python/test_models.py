import pickle
import runpy
import signal
import threading
import time
from types import SimpleNamespace

import knr
import numpy as np
import pytest
from command import ROOT, call

RANDOM = np.random.default_rng(0)
X, U = RANDOM.normal(size=(400, 2)), RANDOM.normal(size=(400, 1))


def step(x, u):
    return x + np.column_stack([np.sin(x[:, 1]), 0.5 * u[:, 0]])


def test_fit_predicts_with_honest_deviations_and_survives_saving():
    model = knr.fit(X, U[:, 0], step(X, U) + 0.02 * RANDOM.normal(size=X.shape))
    mean, std = model.predict(0.5 * X, U)
    assert np.abs(mean - step(0.5 * X, U)).max() < 0.02
    assert std == pytest.approx(0.02, rel=0.2)
    model.save("m.knr")
    assert np.array_equal(
        knr.Model.load("m.knr").predict([0.1, 0.2], [1]), model.predict([[0.1, 0.2]], [[1]])
    )


def test_a_model_of_the_command_line_loads():
    call("run", "pendulum", "--episodes", 1, "--out", "a")
    mean, _ = knr.Model.load("a/model.knr").predict([1, 0, 0], [1])
    assert mean[0, 2] == pytest.approx(0.15, abs=1e-3)


def test_python_features_and_a_nominal_model_are_used_and_asked_for():
    arguments = {
        "features": lambda x, u: np.sin(x[:, 1:]),
        "nominal": lambda x, u: x + [0, 0.5] * u,
    }
    model = knr.fit(X, U, step(X, U), **arguments)
    assert model.predict(9 * X, U)[0] == pytest.approx(step(9 * X, U), abs=1e-6)
    model.save("m.knr")
    for missing in arguments:
        with pytest.raises(ValueError, match=missing):
            knr.Model.load("m.knr", **{**arguments, missing: None})
    assert np.array_equal(knr.Model.load("m.knr", **arguments).predict(X, U), model.predict(X, U))


def test_maps_compose():
    fourier = knr.fourier_features([1, 2], 4000)
    assert fourier([[0, 0]])[0] @ fourier([[1, 2]])[0] == pytest.approx(np.exp(-1), abs=0.02)
    both = knr.concatenate(
        [knr.scale(knr.linear_features(2), 2), knr.control_affine(knr.polynomial_features(1, 1), 1)]
    )
    assert both([[3, 5]]).tolist() == [[2, 6, 10, 1, 5, 3, 15]]


def test_the_posterior_is_ridge_regression():
    posterior, y = knr.Posterior(2, 0.5, [0.1]), X @ [[1], [-2]] + 0.1 * U
    posterior.add(X, y)
    precision = X.T @ X + 0.5 * np.eye(2)
    assert posterior.mean == pytest.approx(np.linalg.solve(precision, X.T @ y).T)
    assert posterior.information_gain == pytest.approx(np.linalg.slogdet(precision / 0.5)[1])
    assert posterior.leverages(X[:1]) == pytest.approx(X[0] @ np.linalg.solve(precision, X[0]))
    ball = posterior.ball(weight_bound=3)
    assert (
        ball.contains([[1, -2]])
        and ball.contains(posterior.draw(1))
        and not ball.contains([[2, 2]])
    )


@pytest.mark.parametrize("name", ["mppi", "cem", "sampling", "ddp"])
def test_planners_take_python_functions_on_the_calling_thread(name):
    callers = set()

    def dynamics(x, u):
        callers.add(threading.get_ident())
        return x + u

    planner = knr.Planner(
        SimpleNamespace(low=[-2], high=[2]), name, horizon=2, iterations=40, threads=4
    )
    plan = planner.plan(dynamics, lambda x, u: -(x[:, 0] ** 2) - u[:, 0] ** 2, [1])
    assert plan.controls[:, 0] == pytest.approx([-0.5, 0], abs=0.01)
    assert plan.reward == pytest.approx(-1.5, abs=1e-3) and plan.states.shape == (3, 1)
    assert callers == {threading.get_ident()} and (plan.gains is not None) == (name == "ddp")


def test_other_threads_run_during_a_fit_and_ctrl_c_stops_it():
    x = RANDOM.normal(size=(300_000, 6))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    start, finished = time.process_time(), []
    with pytest.raises(KeyboardInterrupt):
        finished.append(knr.fit(x, x[:, :1], np.sin(x), options={"model.features": 3000}))
    assert not finished and time.process_time() - start < 20  # the whole fit takes minutes


@pytest.mark.parametrize(
    ("call_it", "error", "words"),
    [
        (lambda: knr.fit(X, U[:5], X), ValueError, "400, 5 and 400 rows"),
        (lambda: knr.fit(X, U, np.where(X[7, 1] == X, np.nan, X)), ValueError, "row 7"),
        (lambda: knr.fit(X, U, X, options={"model.feature": 8}), ValueError, "model.features"),
        (lambda: knr.fit(X, U, X, features=3), TypeError, "features"),
        (lambda: knr.fit(X, U, X, angles=[2]), ValueError, "angles"),
        (lambda: knr.fit(X, U, X, features="linear").predict(U, U), ValueError, "states"),
        (lambda: knr.fourier_features([-1]), ValueError, "lengthscales"),
        (lambda: knr.Model.load("absent.knr"), ValueError, "absent.knr"),
        (lambda: knr.fit(X, U, X, features="linear").save("no/such/m.knr"), OSError, "no/such"),
    ],
)
def test_bad_arguments_are_named(call_it, error, words):
    with pytest.raises(error, match=words):
        call_it()


def test_the_example_runs():
    runpy.run_path(str(ROOT / "examples/fit_and_plan.py"))


def spring(seed, rows=400):
    """Positions of a mass on a spring, with sensor noise, and the forces on it."""
    random = np.random.default_rng(seed)
    forces, positions, x, v = random.uniform(-1, 1, rows), [], 0.0, 0.0
    for force in forces:
        positions.append(x + random.normal(0, 0.003))
        v += 0.3 * (force - x - 0.4 * v)
        x += 0.3 * v
    return np.array(positions), forces


class Frame:
    """Converts to an array, and is indexed by name, as a DataFrame is."""

    def __init__(self, column):
        self.column = column

    def __array__(self, dtype=None, copy=None):
        return self.column[:, None]


def test_an_identified_model_simulates_to_the_noise_and_survives_pickling():
    (x1, u1), (x2, u2), (x, u) = spring(1, 200), spring(2, 150), spring(3)
    options = {"model.features": 64}
    model = knr.identify([Frame(x1), Frame(x2)], [Frame(u1), Frame(u2)], options=options)
    assert model.history >= 1 and model.stride == 1 and "history" in model.choices
    assert model.sensor_noise == pytest.approx([0.003], rel=0.25)
    mean, deviation = model.simulate(x[:20], u)
    assert mean.shape == deviation.shape == (400, 1) and np.array_equal(mean[:20, 0], x[:20])
    assert np.sqrt(np.mean((mean[:, 0] - x) ** 2)) < 0.0045
    assert np.mean(np.abs(mean[:, 0] - x) < 1.96 * deviation[:, 0]) > 0.85
    assert np.array_equal(pickle.loads(pickle.dumps(model)).simulate(x[:20], u)[0], mean)
    with pytest.raises(ValueError, match="call simulate"):
        model.predict(x[:, None], u[:, None])


def test_what_identify_is_given_stays():
    model = knr.identify(*spring(1, 100), history=3, control_shift=-1, stride=2, features="linear")
    assert (model.history, model.control_shift, model.stride) == (3, -1, 2)
    with pytest.raises(ValueError, match="same number of rows"):
        knr.identify(np.zeros(9), np.zeros(8))
