"""Ways to time things, and to print the times as Markdown tables."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["KNR_BUILD"])


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def table(*header: str) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells: object) -> None:
    words = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(words) + " |", flush=True)


def native(name: str, *sizes: int, simd: str = "auto", threads: int = 2) -> dict[str, Any]:
    """The best of five stretches of 0.1 s. The peers report their best single iteration."""
    flags = ["min_time=0.1", "repetitions=5", "format=json"]
    command = [BUILD / "bench/knr_bench", simd, threads, name, *sizes]
    results = json.loads(output(*command, *(f"--benchmark_{flag}" for flag in flags)))["benchmarks"]
    runs: list[dict[str, Any]] = [run for run in results if run["run_type"] == "iteration"]
    best = min(runs, key=lambda run: run["real_time"])
    return best | {"ms": best["real_time"] / 1000}


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one call of the command."""
    command = [str(word) for word in (BUILD / "knr", *arguments, "--quiet")]
    start = time.perf_counter()
    # Through GNU time, since a child of this process would start with this one's peak.
    result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return time.perf_counter() - start, int(result.stderr.split()[-1]) / 1024


def best_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The shortest of the calls that fit in the budget, which are at least two."""
    time.sleep(0.2)  # for the last library's threads to stop spinning
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
