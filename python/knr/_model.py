"""A model of the dynamics, from arrays of transitions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Array, BatchFunction, Features, to_box, to_prior, to_rows, to_settings
from ._tasks import Origin


@dataclass(frozen=True)
class Choice:
    """Something that was decided from the data. The `option` of that key pins it."""

    value: Any
    reason: str
    option: str


def to_choices(choices: Sequence[_core.Choice]) -> dict[str, Choice]:
    return {choice.name: Choice(choice.value, choice.reason, choice.option) for choice in choices}


class Model:
    """x' = f0(x, u) + W phi(x, u) + noise. It comes from `fit`, `identify` or an `Agent`."""

    def __init__(
        self,
        core: _core.Model,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
        origin: Origin | None = None,
    ) -> None:
        self._core, self._code, self._origin = core, (features, nominal), origin

    def predict(self, states: ArrayLike, controls: ArrayLike) -> tuple[Array, Array]:
        """The mean and the deviation of the next state, noise included, one row a query."""
        observations, inputs, memory = self._core.spaces()
        width = inputs.size + memory
        if memory and np.shape(controls)[-1:] == (inputs.size,):
            raise ValueError(
                f"this model also takes {memory} numbers of earlier steps after the controls; "
                "call simulate, or fit it with history=0"
            )
        x, u = to_rows(states, "states", observations.size), to_rows(controls, "controls", width)
        return self._core.predict(x, u)

    def simulate(self, first_states: ArrayLike, controls: ArrayLike) -> tuple[Array, Array]:
        """The mean and the deviation of a free run, with one row for each row of `controls`.

        `first_states` are the first rows of a log, and `controls` all of its rows, as logged.
        """
        observations, inputs, _ = self._core.spaces()
        first = to_rows(first_states, "first_states", observations.size)
        return self._core.simulate(first, to_rows(controls, "controls", inputs.size))

    @property
    def history(self) -> int:
        """How many earlier steps it sees."""
        return self._core.structure()[0]

    @property
    def delay(self) -> int:
        """How many more earlier controls it sees, which only an agent's model does."""
        return self._core.structure()[1]

    @property
    def control_shift(self) -> int:
        """In a log, the control that acts between rows t and t + 1 is in row t + this."""
        return self._core.structure()[2]

    @property
    def stride(self) -> int:
        """How many rows of a log make one of its steps."""
        return self._core.structure()[3]

    @property
    def process_noise(self) -> Array:
        """The deviation that each step adds to each state."""
        return self._core.noise()[0]

    @property
    def sensor_noise(self) -> Array:
        """The deviation that is added to each observation."""
        return self._core.noise()[1]

    @property
    def features(self) -> _core.FeatureMap:
        """phi, as it was last fitted."""
        return self._core.features()

    @property
    def posterior(self) -> _core.Posterior:
        """A copy of the posterior on W."""
        return self._core.posterior()

    @property
    def choices(self) -> dict[str, Choice]:
        """The kind of features, their lengthscales and the structure, with the reasons."""
        return to_choices(self._core.choices())

    @property
    def outliers(self) -> int:
        """How many wild values the fit left out."""
        return self._core.outliers()

    def _record(self) -> _core.Record:
        record = self._core.record()
        if self._origin:
            self._origin.save(record)
        return record

    def save(self, path: str | os.PathLike[str]) -> None:
        self._record().save(path, "model")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._record().to_bytes("model"), *self._code)

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        features: Features | None = None,
        nominal: BatchFunction | None = None,
    ) -> Model:
        """Functions are not saved: pass those that the model was made with."""
        return _restore(_core.Record.load(path, "model"), features, nominal)


def _restore(
    record: _core.Record, features: Features | None, nominal: BatchFunction | None
) -> Model:
    spaces = record.space("observations"), record.space("controls")
    options = {f"model.{key}": value for key, value in record.settings("options").items()}
    prior = to_prior(features, nominal, *spaces, options)
    if origin := Origin.load(record):
        own = origin.task().problem.prior
        prior = _core.Prior(prior.features or own.features, prior.nominal or own.nominal)
    return Model(_core.Model(record, prior), features, nominal, origin)


def _unpickle(data: bytes, features: Features | None, nominal: BatchFunction | None) -> Model:
    return _restore(_core.Record.from_bytes(data, "model"), features, nominal)


def fit(
    states: ArrayLike,
    controls: ArrayLike,
    next_states: ArrayLike,
    *,
    angles: Sequence[int] = (),
    features: Features | None = None,
    nominal: BatchFunction | None = None,
    seed: int = 0,
    threads: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Fits a model to arrays with one row a transition. `angles` are indices of states."""
    x, u = to_rows(states, "states"), to_rows(controls, "controls")
    after = to_rows(next_states, "next_states", x.shape[1])
    if not len(x) == len(u) == len(after) > 0:
        rows = f"{len(x)}, {len(u)} and {len(after)}"
        raise ValueError(
            f"states, controls and next_states have {rows} rows; they need the same, not 0"
        )
    spaces = to_box(x.shape[1], None, angles), to_box(u.shape[1], None)
    settings = to_settings(options, {"model.map": features if isinstance(features, str) else None})
    prior = to_prior(features, nominal, *spaces, settings)
    core = _core.Model(spaces[0], spaces[1], prior, settings, seed, threads)
    core.fit(x, u, after)
    return Model(core, features, nominal)
