"""The four rigs with default options: limits, tracking errors, and the time of a step.

python bench/rigs.py [RIG...] [--seeds 330 331 ...], in the environment of environment.yml.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import knr
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# What each rig's reference is for, as a function of the observations.
TRACKED = {
    "crane": lambda x: x[:, :1] + 0.5 * np.sin(x[:, 1:2]),
    "heater": lambda x: x[:, :2],
    "quadrotor": lambda x: x[:, :2],
}
JUDGED_STEPS = 1000  # the last of the first episode's 3,000


def run(rig: str, seed: int, episodes: int, **keywords: Any) -> tuple[dict[str, Any], Array]:
    """The summary, and the observations."""
    with tempfile.TemporaryDirectory() as folder:
        knr.run(rig, episodes, seed, out=folder, oracle=False, quiet=True, threads=1, **keywords)
        table = np.loadtxt(Path(folder, "trajectories.csv"), delimiter=",", skiprows=1)
        return json.loads(Path(folder, "summary.json").read_text()), table[:, 2:]


def tracking_error(rig: str, observations: Array) -> float:
    errors = TRACKED[rig](observations) - knr.make(rig).reference
    return float(np.sqrt(np.square(errors[-JUDGED_STEPS:]).sum(axis=1).mean()))


def measure(rig: str, seeds: list[int]) -> tuple[int, Array]:
    """On how many seeds no limit broke, and each seed's error over the fallback's.

    For the cart-pole, the second is the episode of the first swing-up.
    """
    safe, figures = 0, []
    fallback = (
        tracking_error(rig, run(rig, seeds[0], 1, agent="fallback")[1]) if rig in TRACKED else 1
    )
    for seed in seeds:
        summary, observations = run(rig, seed, 1 if rig in TRACKED else 20)
        safe += sum(summary["violations"]) == 0
        if rig in TRACKED:
            figures.append(tracking_error(rig, observations))
        else:
            figures.append([*summary["successes"], True].index(True) + 1)
    print(
        f"{rig}: safe on {safe} of {len(seeds)}; median {np.median(figures):.3g},",
        f"worst {max(figures):.3g}" + (f"; the fallback {fallback:.3g}" if rig in TRACKED else ""),
        flush=True,
    )
    return safe, np.array(figures) / fallback


def latency(period: float, seed: int) -> None:
    """The crane in a paced loop, with its reward and its fallback called through Python."""
    env = knr.make("crane")
    agent = knr.Agent(
        env.observation_space,
        env.action_space,
        seed,
        limits=env.limits,
        fallback=env.make_fallback(),
        reward=lambda x, u, r: -((TRACKED["crane"](x) - r)[:, 0] ** 2) - 1e-4 * u[:, 0] ** 2,
        period=period,
    )
    seen, seconds = [env.reset(seed=seed)[0]], []
    agent.begin_episode()
    for step in range(len(env.reference)):
        start = time.perf_counter()
        action = agent.act(seen[-1], reference=env.reference[step : step + 400])
        after, reward, *_ = env.step(action)
        agent.observe(seen[-1], action, reward, after)
        seconds.append(time.perf_counter() - start)
        seen.append(after)
        time.sleep(max(0, start + period - time.perf_counter()))
    quantiles = 1000 * np.quantile(seconds, [0.99, 0.999, 1])
    error = tracking_error("crane", np.array(seen[:-1]))
    print(f"period {period} s: 99, 99.9 and 100% within {quantiles.round(2)} ms; error {error:.3g}")


def main() -> None:
    rigs = [*TRACKED, "cartpole-short"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", choices=rigs)
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(330, 340)))
    parser.add_argument("--period", type=float, help="time the crane at this period instead")
    arguments = parser.parse_args()
    if arguments.period:
        latency(arguments.period, arguments.seeds[0])
        return
    for rig in arguments.rigs or rigs:
        measure(rig, arguments.seeds)


if __name__ == "__main__":
    main()
