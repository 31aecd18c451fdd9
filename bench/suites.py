"""Runs the default agent on the public suites, and prints a table. See `bench/suites --help`."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import MutableSequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from multiprocessing import Manager
from pathlib import Path
from statistics import fmean

import knr
from public_tasks import TASKS, PublicTask

EVALUATION_EPISODES = 5


@dataclass(frozen=True)
class Run:
    task: PublicTask
    seed: int
    out: Path
    peer: Path | None = None

    @property
    def folder(self) -> Path:
        return (
            self.out
            / f"task={self.task.name},label={'peer' if self.peer else 'knr'},seed={self.seed}"
        )

    @property
    def file(self) -> Path:
        return self.folder / "evaluation.json"

    def finish(self) -> None:
        score, seconds = self.run_peer() if self.peer else self.run_knr()
        partial = self.file.with_suffix(".partial")
        self.folder.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps({"return": score, "seconds_per_step": seconds}))
        partial.replace(self.file)

    def run_knr(self) -> tuple[float, float]:
        env, steps, start = self.task.make(), self.task.decisions, time.process_time()
        agent = knr.learn(
            env,
            seed=self.seed,
            total_steps=steps,
            out=self.folder,
            resume=True,
            threads=1,
            quiet=True,
        ).agent
        seconds = (time.process_time() - start) / steps
        agent.save(self.folder / "agent.knr")
        # The starts are other ones than it learned on.
        return fmean(
            knr.evaluate(agent, env, EVALUATION_EPISODES, seed=self.seed + 10_000)
        ), seconds

    def run_peer(self) -> tuple[float, float]:
        command = [sys.executable, self.peer, self.task.name, self.task.decisions, self.seed]
        printed = subprocess.check_output(list(map(str, command)), text=True)
        score, seconds = map(float, printed.split()[-2:])
        return score, seconds


def pin_to_a_core(cores: MutableSequence[int]) -> None:
    """So that a peer, too, has one core."""
    os.sched_setaffinity(0, {cores.pop()})


def print_table(runs: list[Run]) -> None:
    def mean(tasks: list[PublicTask], peer: bool, key: str) -> float:
        files = [run.file for run in runs if run.task in tasks and bool(run.peer) == peer]
        return fmean(json.loads(file.read_text())[key] for file in files)

    tasks = list(dict.fromkeys(run.task for run in runs))
    suite = [task for task in tasks if task.in_control_suite]
    rows = {task.name + " •" * task.tuning: [task] for task in tasks} | {
        "Control Suite, tuning tasks •": [task for task in suite if task.tuning],
        "Control Suite, the others": [task for task in suite if not task.tuning],
        "Control Suite": suite,
    }
    learners = sorted({bool(run.peer) for run in runs})
    names = [f"{'peer' if peer else 'knr'} | ms a step" for peer in learners]
    print("| task | published |", " | ".join(names), "|\n|---|---|" + "---|---|" * len(names))
    for name, group in rows.items():
        if not group:
            continue
        published = [task.published for task in group if task.published is not None]
        cells = [f"{fmean(published):,.0f}" if published else ""]
        for peer in learners:
            cells += [f"{mean(group, peer, 'return'):,.0f}"]
            cells += [f"{1000 * mean(group, peer, 'seconds_per_step'):.1f}"]
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    known = {task.name: task for task in TASKS}
    parser = argparse.ArgumentParser(
        "bench/suites", description="Learns the public suites. Run it again to finish it."
    )
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(known))
    parser.add_argument("--tuning", action="store_true", help="only the tasks to tune on")
    parser.add_argument("--seeds", nargs="+", type=int, default=[301, 302, 303], metavar="N")
    parser.add_argument("--out", type=Path, default=Path("runs/suites"), metavar="DIR")
    parser.add_argument(
        "--peer",
        type=Path,
        metavar="SCRIPT",
        help="another learner. `python SCRIPT TASK STEPS SEED` must print its return, and then its "
        "seconds a step",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(known):
        parser.error(f"there is no task {min(unknown)}")
    tasks = [known[name] for name in arguments.tasks or known]
    runs = [
        Run(task, seed, arguments.out, peer)
        for seed in arguments.seeds
        for task in tasks
        if task.tuning or not arguments.tuning
        for peer in dict.fromkeys([None, arguments.peer])
    ]
    cores = sorted(os.sched_getaffinity(0))
    with (
        Manager() as manager,
        ProcessPoolExecutor(len(cores), None, pin_to_a_core, (manager.list(cores),)) as pool,
    ):
        futures = {pool.submit(run.finish): run for run in runs if not run.file.exists()}
        for future in as_completed(futures):
            future.result()
            print(futures[future].folder.name, futures[future].file.read_text(), file=sys.stderr)
    print_table(runs)


if __name__ == "__main__":
    main()
