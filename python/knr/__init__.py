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
from ._identify import identify
from ._imitate import Policy, clone, export, imitate
from ._machine import AgentPlan
from ._model import Choice, Model, fit
from ._planner import Plan, Planner
from ._plugins import PlanQuery
from ._recipe import Prior
from ._run import Result, evaluate, learn, run
from ._sweep import sweep
from ._tasks import Task, make

__version__ = version
__all__ = [
    "AdaptiveController",
    "Agent",
    "AgentPlan",
    "Certificate",
    "Choice",
    "ConfidenceBall",
    "FeatureMap",
    "Model",
    "Plan",
    "PlanQuery",
    "Planner",
    "Policy",
    "Posterior",
    "Prior",
    "Result",
    "Task",
    "binomial_bound",
    "certify",
    "chernoff_bound",
    "clone",
    "concatenate",
    "control_affine",
    "convex_program_bound",
    "evaluate",
    "export",
    "failing_radius",
    "fit",
    "fourier_features",
    "identify",
    "imitate",
    "learn",
    "linear_features",
    "make",
    "nystrom_features",
    "one_hot_features",
    "polynomial_features",
    "product",
    "run",
    "scale",
    "sweep",
]
