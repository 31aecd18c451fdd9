"""Times knr beside its peers in one run, and prints the ratios as Markdown tables.

Usage: bench/run [PART...], with the names in PARTS
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import environments
import gymnasium
import knr
import numpy as np
import parts
import tools
from planning import planners
from timing import BUILD, native, output, row, table, timed
from training import evidence, training

BENCH = Path(__file__).resolve().parent
# States, controls, features, samples and horizon. The last three fill no register or tile evenly.
MPPI_SIZES = [
    (3, 1, 256, 256, 30),
    (5, 1, 512, 1024, 40),
    (11, 3, 2048, 512, 32),
    (36, 12, 4096, 256, 20),
    (7, 2, 334, 100, 17),
    (1, 1, 50, 1000, 9),
    (19, 5, 1002, 190, 13),
]


def mppi() -> None:
    jax = {
        size: 1000 * float(output(sys.executable, BENCH / "peers/jax_mppi.py", *size))
        for size in MPPI_SIZES
    }
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    for simd, arch in [("auto", "native")] + [("avx2", "haswell")] * has_avx512:
        peak = float(output(BUILD / f"bench/peak_{arch}"))
        print(f"\nsimd={simd} against Eigen with -march={arch}; peak {peak / 1e9:.0f}e9 FMA/s")
        table("size", "knr, ms", "× Eigen", "× JAX", "from the second core", "of the peak")
        ratios = []
        for size in MPPI_SIZES:
            states, controls, features, samples, horizon = size
            ours, alone = (native("mppi", *size, simd=simd, threads=n)["ms"] for n in (2, 1))
            eigen = 1000 * float(output(BUILD / f"bench/eigen_mppi_{arch}", *size))
            # Only the two matrix products count, not the sines and cosines.
            work = samples * horizon * features * ((states + controls) / 2 + states)
            ratios.append((eigen / ours, jax[size] / ours))
            row(size, ours, *ratios[-1], alone / ours, f"{work / ours * 1000 / peak:.0%}")
        for label, some in (("geometric mean of the first four", ratios[:4]), ("of all", ratios)):
            row(label, "", *map(statistics.geometric_mean, zip(*some, strict=True)), "", "")


def ddp() -> None:
    def peer(script: str, *sizes: int) -> list[float]:
        words = output(os.environ["KNR_CROCODDYL_PYTHON"], BENCH / "peers" / script, *sizes).split()
        return [float(word) for word in words]

    table("problem, on one thread", "knr, ms", "Crocoddyl, ms", "share")
    for steps in (20, 200):
        ours = native("ddp-unicycle", steps, threads=1)
        seconds, _, cost = peer("crocoddyl_ddp.py", steps)
        assert abs(ours["cost"] - cost) < 1e-6
        row(f"unicycle, {steps} steps", ours["ms"], 1e3 * seconds, ours["ms"] / 1e3 / seconds)
    for size in ((12, 4, 100), (37, 12, 100)):
        ours = native("ddp-linear", *size, threads=1)
        each, (seconds,) = ours["ms"] / ours["ddp_iterations"], peer("crocoddyl_lqr.py", *size)
        row(f"LQR {size}, an iteration", each, 1e3 * seconds, each / 1e3 / seconds)


def libraries() -> None:
    table("work, on one thread", "knr, ms", "the library, ms", "ratio")
    for line in output(BUILD / "bench/libraries_bench").splitlines():
        name, ours, theirs = line.split("\t")
        row(name, float(ours), float(theirs), float(theirs) / float(ours))


def agent() -> None:
    table("features", "Thompson step, ms", "optimistic step, ms", "ratio", "with one fixed W, ms")
    for features in (256, 512):
        thompson, optimistic, fixed = (
            native(f"{n}-step", features)["ms"]
            for n in ("thompson", "optimistic", "fixed-optimism")
        )
        row(features, thompson, optimistic, optimistic / thompson, fixed)


def sweep() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table("command", "seconds", "peak MB")
        row("run pendulum", *timed("run", "pendulum", "--seed", 100, "--out", folder / "ten"))
        long = ["--episodes", 300, "--seed", 100, "--out", folder / "long"]
        row("run pendulum --episodes 300", *timed("run", "pendulum", *long))
        lines = (folder / "long/episodes.csv").read_text().splitlines()[1:]
        seconds = [float(line.split(",")[-1]) for line in lines]
        for first in (10, 250):
            mean = statistics.mean(seconds[first : first + 50])
            row(f"  the agent's time an episode, {first + 1} to {first + 50}", mean, "")

        file = folder / "sweep.toml"
        file.write_text('[fixed]\ntask = "maze"\nepisodes = 20\n[grid]\nseed = "100..299"')
        for threads in (1, 2):
            options = ["--threads", threads, "--out", folder / f"on{threads}"]
            row(f"sweep of 200 maze runs, {threads} threads", *timed("sweep", file, *options))
        start = time.perf_counter()
        knr.sweep("maze", seeds=range(100, 300), episodes=20, out=folder / "python", quiet=True)
        row("the same from Python, 2 threads", time.perf_counter() - start, "")
        # Copies of those runs, in 50 groups.
        for copy in range(50):
            for run in (folder / "on2").glob("seed=*"):
                target = folder / "many" / f"{copy}-{run.name}"
                target.mkdir(parents=True)
                config = (run / "config.toml").read_text()
                (target / "config.toml").write_text(config.replace("= 256", f"= {copy + 1}"))
                for result in ("episodes.csv", "summary.json"):
                    shutil.copy(run / result, target)
        row("report on 10,000 runs", *timed("report", folder / "many", "--out", folder / "report"))
        print(f"\nThat report has {(folder / 'report/report.html').stat().st_size / 1e6:.2f} MB.")


def python() -> None:
    def reward(x: Any, u: Any) -> Any:
        return -(np.arctan2(x[:, 1], x[:, 0]) ** 2 + 0.1 * x[:, 2] ** 2 + 0.001 * u[:, 0] ** 2)

    plain: Any = gymnasium.Wrapper(knr.make("pendulum"))  # hides the task's own cost
    table("8 pendulum episodes", "C++, s", "Python, s", "ratio")
    for name, given in (("learned-reward", None), ("given-reward", reward)):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            knr.learn(plain, 8, 100, quiet=True, horizon=40, reward=given)
            times.append(time.perf_counter() - start)
        ours = native(name, 8)["ms"] / 1000
        row(name, ours, min(times), min(times) / ours)

    table("act and observe, history = 2", "median, ms", "99th percentile", "worst")
    for name, env in (
        ("hidden velocity", environments.HiddenPendulum(seen=2)),
        ("late torque", environments.HiddenPendulum(delay=2)),
    ):
        agent, times = knr.Agent(env.observation_space, env.action_space, 100, history=2), []
        for episode in range(10):
            x = env.reset(seed=100 + episode)[0]
            agent.begin_episode()
            for _ in range(200):
                start = time.perf_counter()
                u = agent.act(x)
                after, earned, *_ = env.step(u)
                agent.observe(x, u, earned, after)
                times.append(time.perf_counter() - start)
                x = after
        row(name, *(1000 * float(np.quantile(times, share)) for share in (0.5, 0.99, 1)))


def fit() -> None:
    table("knr fit: 4 states, 2 controls", "seconds", "peak MB")
    u = np.random.default_rng(100).normal(size=(1_000_000, 2))
    x = np.zeros((len(u), 4))
    for t in range(len(u) - 1):
        x[t + 1] = 0.8 * x[t] + 0.3 * np.sin(2 * x[t, ::-1]) + 0.3 * u[t, [0, 1, 1, 0]]
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000, 1_000_000):
            file = Path(folder, f"{rows}.csv")
            values = np.hstack([x, u])[:rows]
            np.savetxt(file, values, "%.6g", ",", header="a,b,c,d,e,f", comments="")
            columns = ["--state", "a,b,c,d", "--control", "e,f"]
            row(f"{rows:,} rows", *timed("fit", file, *columns, "--out", file.with_suffix("")))


PARTS: dict[str, Callable[[], None]] = {
    part.__name__: part
    for part in (
        sweep,
        mppi,
        ddp,
        planners,
        libraries,
        agent,
        python,
        fit,
        evidence,
        training,
        *parts.ALL,
        *tools.ALL,
    )
}

if __name__ == "__main__":
    # The peers get two cores too, however many the machine has.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
