"""Learns to control an unknown system from a few trials."""

from ._agent import Agent
from ._core import (
    ConfidenceBall,
    FeatureMap,
    Posterior,
    concatenate,
    control_affine,
    fourier_features,
    linear_features,
    nystrom_features,
    one_hot_features,
    polynomial_features,
    product,
    scale,
    version,
)
from ._learn import Result, learn
from ._model import Model, fit
from ._planner import Plan, Planner
from ._tasks import make

__version__ = version
__all__ = [
    "Agent",
    "ConfidenceBall",
    "FeatureMap",
    "Model",
    "Plan",
    "Planner",
    "Posterior",
    "Result",
    "concatenate",
    "control_affine",
    "fit",
    "fourier_features",
    "learn",
    "linear_features",
    "make",
    "nystrom_features",
    "one_hot_features",
    "polynomial_features",
    "product",
    "scale",
]
