"""Progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import sys
import time


class ProgressBar:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._first: int | None = None  # what was done before this call began

    def __call__(self, done: int, total: int, note: str) -> None:
        if self._first is None:
            self._first = done
        if done == self._first:
            return
        left = round((time.perf_counter() - self._start) * (total - done) / (done - self._first))
        line = f"{done}/{total}  {left // 60}:{left % 60:02} left  {note}"
        if sys.stderr.isatty():
            line = f"\r\033[K[{'#' * (24 * done // total):-<24}] {line}"
        print(
            line,
            end="" if sys.stderr.isatty() and done < total else "\n",
            file=sys.stderr,
            flush=True,
        )
