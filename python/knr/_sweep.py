"""Many runs: each task, under each method, from each seed."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import _core
from ._convert import Setting
from ._progress import ProgressBar
from ._run import Folder, PreparedRun, Row, to_episodes
from ._stepper import faithful_copy
from ._system import GYM, is_environment
from ._tasks import Task, task_name


@dataclass(frozen=True)
class _Job:
    """One run, in a form that can be sent to another process."""

    task: Any
    name: str
    label: str
    seed: int
    keywords: Mapping[str, Any]
    sources: Mapping[str, Setting]
    folder: Path | None

    def __call__(self, stop: _core.Flag | None = None) -> list[Row]:
        # An environment and a controller have state, so each run gets its own.
        twin = faithful_copy(self.task) if is_environment(self.task) else None
        keywords = {**self.keywords, "controller": copy.deepcopy(self.keywords.get("controller"))}
        run = PreparedRun(
            self.task if twin is None else twin,
            seed=self.seed,
            out=self.folder,
            resume=self.folder is not None,
            sources=self.sources,
            **keywords,
        ).core
        if self.folder and run.is_finished():
            table = _core.read_rows(self.folder)
        else:
            run.execute(None, stop)
            table = run.rows()
        own = {"task": self.name, "label": self.label, "seed": self.seed}
        return [own | row for row in to_episodes(table)]


def _named_apart(tasks: Iterable[Any]) -> list[Any]:
    result: list[Any] = []
    for index, task in enumerate(tasks, 1):
        if isinstance(task, str | os.PathLike) and not os.fspath(task).startswith(GYM):
            task = task_name(task)
        elif isinstance(task, Task) and task.name in (getattr(t, "name", t) for t in result):
            task = replace(task, name=f"{task.name}-{index}")
        result.append(task)
    return result


def _jobs(
    tasks: Sequence[Any],
    methods: Mapping[str, Mapping[str, Any]],
    seeds: Sequence[int],
    shared: Mapping[str, Any],
    out: Path | None,
) -> list[_Job]:
    """Each method is tried on each task, so that a mistake is refused before anything runs."""
    jobs = []
    for task in tasks:
        for label, method in methods.items():
            options = {**(shared.get("options") or {}), **(method.get("options") or {})}
            keywords = {**shared, **method, "options": options, "label": label}
            trial = PreparedRun(task, seed=seeds[0], out=out, **keywords)
            for seed in seeds:
                name = _core.safe_name(f"task={trial.name},label={label},seed={seed}")
                folder = out / name if out else None
                jobs.append(_Job(task, trial.name, label, seed, keywords, trial.sources, folder))
    if len({(job.name, job.label, job.seed) for job in jobs}) < len(jobs):
        raise ValueError("two tasks have the same name, or a seed is given twice")
    return jobs


def sweep(
    tasks: Any,
    methods: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    seeds: Iterable[int] = range(10),
    out: Folder | None = None,
    executor: Executor | None = None,
    quiet: bool = False,
    **shared: Any,
) -> list[Row]:
    """Runs each task under each method from each seed, and returns a row for every episode.

    A row has the columns of episodes.csv, with task, label and seed. If a run fails, the others
    finish, and then its exception is raised.

    Args:
        tasks: one or more of what `run` takes, or functions that make a Gymnasium environment.
        methods: for each label, the keywords of `run`.
        out: gets a folder for each run, report.html and figures/. Calling again does only what is
            unfinished. An executor's workers must be able to write there.
        executor: any concurrent.futures.Executor; by default this machine's threads.
        shared: keywords of `run` for all methods, such as episodes=20.
    """
    tasks = _named_apart(tasks if isinstance(tasks, list | tuple) else [tasks])
    methods = {"default": {}} if methods is None else methods
    numbers, folder = [int(seed) for seed in seeds], None if out is None else Path(out).resolve()
    if not (tasks and methods and numbers):
        raise ValueError("a sweep needs at least one task, one method and one seed")
    cores = shared.pop("threads", None) or _core.thread_count()
    uncopyable = any(is_environment(task) and faithful_copy(task) is None for task in tasks)
    if uncopyable and executor:
        raise ValueError("an environment cannot be copied whole; pass a function that makes it")
    workers = 1 if uncopyable else min(cores, len(tasks) * len(methods) * len(numbers))
    shared["threads"] = 1 if executor else cores // workers
    jobs = _jobs(tasks, methods, numbers, shared, folder)

    with ExitStack() as stack:
        if folder:
            stack.enter_context(closing(_core.SweepFolder(folder)))
        stop = None if executor else _core.Flag()
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers))
        futures = [pool.submit(job, stop) for job in jobs]
        stack.callback(_cancel, futures, stop)
        show = ProgressBar()
        show(0, len(jobs), "")
        for done, _ in enumerate(as_completed(futures), 1):
            if not quiet:
                show(done, len(jobs), "runs")
        rows = [row for future in futures for row in future.result()]
        if folder:
            _core.collect([job.folder for job in jobs if job.folder], folder)
    return rows


def _cancel(futures: list[Future[list[Row]]], stop: _core.Flag | None) -> None:
    """Ends what is still running after Ctrl-C."""
    for future in futures:
        future.cancel()
    if stop:
        stop.set()
