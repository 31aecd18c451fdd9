"""Exported C compiles strictly, and gives the library's numbers."""

import ctypes
import shutil
from pathlib import Path

import knr
import numpy as np
import pytest
from command import call, need, refusal, write

STRICT = ["-O2", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wvla", "-Werror"]
CORTEX = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
RNG = np.random.default_rng(0)
X, U = RNG.uniform(-1, 1, (300, 2)), RNG.uniform(-1, 1, (300, 1))
NEXT = np.column_stack(
    [X[:, 0] + 0.1 * X[:, 1], X[:, 1] - 0.3 * np.sin(3 * X[:, 0]) + 0.2 * U[:, 0]]
)
NEXT += RNG.normal(0, 0.003, NEXT.shape)


def exported(thing):
    """Returns call(function, *inputs, sizes of the outputs)."""
    thing.save("thing.knr")
    call("export", "thing.knr", "--name", "it", "--out", "c")
    strict = [*STRICT, "-Wdouble-promotion", "c/it.c"]
    call("-std=c23", "-c", *strict, program="gcc")
    call("-std=c99", "-shared", "-fPIC", *strict, "-o", "it.so", "-lm", program="gcc")
    need("arm", shutil.which("arm-none-eabi-gcc"))
    call("-std=c99", "-c", *CORTEX, *strict, program="arm-none-eabi-gcc")
    library = ctypes.CDLL(str(Path("it.so").resolve()))

    def run(name, *inputs, sizes=()):
        function = getattr(library, f"it_{name}")
        function.restype = ctypes.c_float
        arrays = [np.float32(one) for one in inputs] + [np.zeros(s, np.float32) for s in sizes]
        value = function(*(array.ctypes.data_as(ctypes.c_void_p) for array in arrays))
        return arrays[len(inputs) :] if sizes else arrays[-1] if name == "remember" else value

    return run


MAPS = {
    "default": {},
    "odd": {"options": {"model.features": 33}},
    "polynomial": {"features": "polynomial"},
    "network": {"features": "network", "options": {"model.features": 32}},
    "angle": {"angles": [0]},
    "product": {"features": knr.control_affine(knr.polynomial_features(2, 2), 1)},
    "one-hot": {"features": knr.one_hot_features([-1, -1, -1], [1, 1, 1], [3, 2, 2])},
} | {
    kernel: {"features": "nystrom", "options": {"model.kernel": kernel, "model.features": 24}}
    for kernel in ("gaussian", "matern12", "matern32", "matern52")
}


@pytest.mark.parametrize("name", MAPS)
def test_a_model_and_its_jacobians(name):
    model = knr.fit(X, U, NEXT, **MAPS[name])
    run = exported(model)

    def mean(z):
        return model.predict(z[None, :2], z[None, 2:])[0][0]

    for z in np.float32(np.random.default_rng(1).uniform(-1.5, 1.5, (20, 3))).astype(float):
        assert run("step", z[:2], z[2:], sizes=[2])[0] == pytest.approx(mean(z), abs=1e-4)
        slopes = np.transpose([(mean(z + d) - mean(z - d)) / 2e-6 for d in 1e-6 * np.eye(3)])
        jacobians = run("jacobians", z[:2], z[2:], sizes=[(2, 2), (2, 1)])
        assert np.hstack(jacobians) == pytest.approx(slopes, abs=1e-4, rel=1e-4)


def test_a_model_with_history_runs_free_as_the_library_does():
    u, y = np.random.default_rng(2).uniform(-1, 1, (400, 1)), np.zeros((400, 1))
    for t in range(2, 399):
        y[t + 1] = 1.5 * y[t] - 0.7 * y[t - 1] - 0.1 * y[t] ** 3 + 0.1 * u[t] + 0.1 * u[t - 1]
    options = {"model.history": 2, "model.repeat": 1, "model.sensor_noise": 0}
    model = knr.identify(y, u, control_shift=0, options=options)
    run = exported(model)
    x, inputs = y[10], np.concatenate([u[10], y[10] - y[9], y[9] - y[8], u[9], u[8]])
    for t in range(10, 30):
        inputs[0] = u[t, 0]
        (after,) = run("step", x, inputs, sizes=[1])
        x, inputs = after, run("remember", x, after, inputs)
    assert x == pytest.approx(model.simulate(y[:11], u[:31])[0][30], abs=1e-4)


@pytest.mark.parametrize("features", [None, knr.polynomial_features(2, 3)])
def test_a_policy_with_its_clipping(features):
    controls = np.column_stack([np.tanh(2 * X[:, 0]), X.sum(axis=1)])
    policy = knr.clone(X, controls, bounds=(-0.8, 0.8), angles=[1], features=features)
    run, points = exported(policy), np.float32(2 * X[:40])
    assert np.abs(policy(points)).max() == 0.8
    for x in points:
        assert run("act", x, sizes=[2])[0] == pytest.approx(policy(x.astype(float)), abs=1e-4)


@pytest.mark.parametrize("function", ["quadratic", "polynomial", "network"])
def test_a_certificate(function):
    turn = np.array([[0.95, 0.1], [-0.1, 0.9]])
    paths = [[np.linalg.matrix_power(turn, t) @ x for t in range(25)] for x in X]
    certificate = knr.certify(np.array(paths), dt=0.1, options={"certify.function": function})
    run = exported(certificate)
    for x in np.float32(X[:20]):
        assert run("value", x) == pytest.approx(certificate.value(x[None])[0], abs=1e-4, rel=1e-6)


def test_what_cannot_be_exported_is_named():
    knr.fit(X, U, NEXT, features=lambda x, u: np.hstack([x, u])).save("own.knr")
    assert "a feature map of your own" in refusal("export", "own.knr")
    knr.fit(X, U, NEXT).save("model.knr")
    assert "cannot stand in C" in refusal("export", "model.knr", "--name", "a*/b")
    write("main.c", "int main(void) {}")
    assert "knr did not write it" in refusal("export", "model.knr", "--name", "main")
    assert not Path("main.h").exists()
    for _ in range(2):
        knr.export("model.knr", "plant", "c")
    assert "plant_step" in Path("c/plant.h").read_text()
