"""Times knr beside its peers in one run, and prints the ratios as Markdown tables.

Usage: bench/run [mppi] [ddp] [agent] [sweep]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ["KNR_BUILD"])
# States, controls, features, samples and horizon. The last three fill no register or tile evenly.
MPPI_SIZES = [
    (3, 1, 256, 256, 30),
    (5, 1, 512, 1024, 40),
    (11, 3, 2048, 512, 32),
    (36, 12, 4096, 256, 20),
    (7, 2, 333, 100, 17),
    (1, 1, 50, 1000, 9),
    (19, 5, 1001, 190, 13),
]


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def table(*header: str) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells: object) -> None:
    words = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(words) + " |", flush=True)


def knr(name: str, *sizes: int, simd: str = "auto", threads: int = 2) -> dict[str, Any]:
    """The best of five stretches of 0.1 s. The peers report their best single iteration."""
    flags = ["min_time=0.1", "repetitions=5", "format=json"]
    command = [BUILD / "bench/knr_bench", simd, threads, name, *sizes]
    results = json.loads(output(*command, *(f"--benchmark_{flag}" for flag in flags)))["benchmarks"]
    runs: list[dict[str, Any]] = [run for run in results if run["run_type"] == "iteration"]
    best = min(runs, key=lambda run: run["real_time"])
    return best | {"ms": best["real_time"] / 1000}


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
            ours, alone = (knr("mppi", *size, simd=simd, threads=n)["ms"] for n in (2, 1))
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
        ours = knr("ddp-unicycle", steps, threads=1)
        seconds, _, cost = peer("crocoddyl_ddp.py", steps)
        assert abs(ours["cost"] - cost) < 1e-6
        row(f"unicycle, {steps} steps", ours["ms"], 1e3 * seconds, ours["ms"] / 1e3 / seconds)
    for size in ((12, 4, 100), (37, 12, 100)):
        ours = knr("ddp-linear", *size, threads=1)
        each, (seconds,) = ours["ms"] / ours["ddp_iterations"], peer("crocoddyl_lqr.py", *size)
        row(f"LQR {size}, an iteration", each, 1e3 * seconds, each / 1e3 / seconds)


def agent() -> None:
    table("features", "Thompson step, ms", "optimistic step, ms", "ratio")
    for features in (256, 512):
        thompson, optimistic = (
            knr(f"{n}-step", features)["ms"] for n in ("thompson", "optimistic")
        )
        row(features, thompson, optimistic, optimistic / thompson)


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one call of the command."""
    start = time.perf_counter()
    command = [str(word) for word in (BUILD / "knr", *arguments, "--quiet")]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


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


PARTS: dict[str, Callable[[], None]] = {"mppi": mppi, "ddp": ddp, "agent": agent, "sweep": sweep}

if __name__ == "__main__":
    # The peers get two cores too, however many the machine has.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
