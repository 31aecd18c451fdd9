"""Fits public identification benchmarks with no option set, and scores a free run on each.

python bench/identification.py FOLDER

FOLDER holds NAME-fit.csv and NAME-test.csv, with the columns u and y, for each benchmark below.
"""

import sys
import time
from pathlib import Path

import knr
import numpy as np

KNOWN_ROWS = {"tanks": 50, "emps": 20, "silverbox": 50}


def main() -> None:
    print("| benchmark | RMSE | in the 95% band | history | shift | stride | seconds to fit |")
    for name, known in KNOWN_ROWS.items():
        fit, test = (
            np.genfromtxt(Path(sys.argv[1]) / f"{name}-{part}.csv", delimiter=",", names=True)
            for part in ("fit", "test")
        )
        start = time.perf_counter()
        model = knr.identify(fit["y"], fit["u"])
        seconds = time.perf_counter() - start
        mean, deviation = model.simulate(test["y"][:known], test["u"])
        errors = (mean[:, 0] - test["y"])[known:]
        inside = np.mean(np.abs(errors) < 1.96 * deviation[known:, 0])
        print(
            f"| {name} | {np.sqrt(np.mean(errors**2)):.3g} | {inside:.0%} | {model.history} |",
            f"{model.control_shift} | {model.stride} | {seconds:.0f} |",
        )


if __name__ == "__main__":
    main()
