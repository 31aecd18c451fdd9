"""Adaptive control, inside a fast loop."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Bounds, StateFeatures, saved_map, to_box, to_map, to_settings


class AdaptiveController(_core.AdaptiveController):
    """Corrects a nominal controller online, for x' = f(x, t) + B(x, t)(u - Y(z) alpha) + noise.

        u = controller.act(z, nominal_control)
        controller.observe(next_state, nominal_model(x, u))

    Args:
        features: a built-in map of any z that you choose, or g(z) on a batch of them.
        input_matrix: B, as (states, controls). If it varies, give it to `observe` as well.
        law: "rls", "gradient", "newton", "velocity-gradient" or "none".
        bounds: the least and the most of each control.
        inputs: the size of z, if `features` is a function; by default that of the state.
        shared_weights: the features are the rows of Y, and all controls share one alpha.
        learns_gain: the size of B is wrong too.
        forgetting: each step multiplies the weight of the past by this.
        radius: of the ball that the weights are projected onto.
        step, ridge: by default they come from the data.
    """

    def __init__(
        self,
        features: StateFeatures,
        input_matrix: ArrayLike,
        law: str = "rls",
        *,
        bounds: Bounds | None = None,
        inputs: int | None = None,
        shared_weights: bool = False,
        learns_gain: bool = False,
        forgetting: float | None = None,
        radius: float | None = None,
        step: float | None = None,
        ridge: float | None = None,
    ) -> None:
        b = np.asarray(input_matrix, dtype=float)
        if b.ndim not in (1, 2):
            raise ValueError(f"input_matrix has the shape {b.shape}, not (states, controls)")
        controls = to_box(b.shape[1] if b.ndim == 2 else 1, bounds)
        named = {
            "law": law,
            "forgetting": forgetting,
            "radius": radius,
            "step": step,
            "ridge": ridge,
        }
        features = to_map(features, "features", np.zeros(inputs or len(b)))
        super().__init__(
            features, controls, b, shared_weights, learns_gain, to_settings(None, named)
        )

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, features: StateFeatures | None = None
    ) -> AdaptiveController:
        """Functions are not saved: pass the one that the controller was made with."""
        self = cls.__new__(cls)
        _core.AdaptiveController.__init__(self, path, saved_map(features, path, "controller"))
        return self
