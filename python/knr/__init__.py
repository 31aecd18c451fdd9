"""Learns to control an unknown system from a few trials."""

from ._adaptive import AdaptiveController
from ._agent import Agent
from ._certify import Certificate, certify
from ._core import (
    ConfidenceBall,
    FeatureMap,
    Posterior,
    binomial_bound,
    chernoff_bound,
    concatenate,
    control_affine,
    convex_program_bound,
    failing_radius,
    fourier_features,
    linear_features,
    nystrom_features,
    one_hot_features,
    polynomial_features,
    product,
    scale,
    version,
)
from ._imitate import Policy, clone, imitate
from ._learn import Result, learn
from ._model import Model, fit
from ._planner import Plan, Planner
from ._tasks import make

__version__ = version
__all__ = [
    "AdaptiveController",
    "Agent",
    "Certificate",
    "ConfidenceBall",
    "FeatureMap",
    "Model",
    "Plan",
    "Planner",
    "Policy",
    "Posterior",
    "Result",
    "binomial_bound",
    "certify",
    "chernoff_bound",
    "clone",
    "concatenate",
    "control_affine",
    "convex_program_bound",
    "failing_radius",
    "fit",
    "fourier_features",
    "imitate",
    "learn",
    "linear_features",
    "make",
    "nystrom_features",
    "one_hot_features",
    "polynomial_features",
    "product",
    "scale",
]
