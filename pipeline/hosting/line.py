"""A bounded queue in front of the models, which every visitor shares."""

import os
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from speechlens.errors import UserError

Result = TypeVar("Result")

# Enough to compare two visits.
_EACH_AT_ONCE = 2
_BUSY = "The server is busy. Try again in a minute."


def _give_way() -> None:
    """Drawing pages comes first. Only Linux sets this by thread, and new threads inherit it."""
    if sys.platform == "linux":
        os.nice(10)


class Line:
    """One job at a time, first come first served."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "speechlens-line", _give_way)
        self._lock = threading.Lock()
        self._jobs: dict[Future[Any], str] = {}

    def join(
        self,
        user: str,
        job: Callable[[], Result],
        *,
        most: int,
        before: Callable[[], None] = lambda: None,
    ) -> Future[Result]:
        """`before` is called once there is room, and may still refuse."""
        with self._lock:
            if len(self._jobs) >= most:
                raise UserError(_BUSY)
            if (
                sum(own == user and not f.running() for f, own in self._jobs.items())
                >= _EACH_AT_ONCE
            ):
                raise UserError("You have other samples waiting. Let them finish first.")
            before()
            future = self._worker.submit(job)
            self._jobs[future] = user
        future.add_done_callback(self._leave)
        return future

    def _leave(self, future: Future[Any]) -> None:
        with self._lock:
            del self._jobs[future]

    def ahead_of(self, future: Future[Any]) -> int:
        with self._lock:
            return list(self._jobs).index(future) if future in self._jobs else 0


class Allowance:
    """How many predictions each user has had in the last hour."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._times: defaultdict[str, deque[float]] = defaultdict(deque)

    def spend(self, user: str, most: int) -> None:
        with self._lock:
            times, now = self._times[user], time.monotonic()
            while times and now - times[0] > 3600:
                times.popleft()
            if len(times) >= most:
                raise UserError(f"You have had the {most} predictions allowed in an hour.")
            times.append(now)
