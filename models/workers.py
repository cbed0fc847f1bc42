"""Running independent pieces of work on one core each.

Torch splits every operation over all cores and waits for the slowest. Giving each core a whole
batch avoids those waits.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8


@cache
def _pool() -> tuple[ThreadPoolExecutor, int]:
    cores = torch.get_num_threads()
    size = min(cores, _MOST_WORKERS)
    all_started = threading.Barrier(size)

    def take_own_cores(_: int) -> None:
        torch.get_num_threads()  # a thread's first call would otherwise undo the next line
        torch.set_num_threads(cores // size)
        all_started.wait()

    pool = ThreadPoolExecutor(size, thread_name_prefix="speechlens")
    list(pool.map(take_own_cores, range(size)))
    # The setting is each thread's own, but the latest is also the default for new threads.
    torch.set_num_threads(cores)
    return pool, size


def map_on_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, holding only a few items at a time."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    pool, size = _pool()
    running: deque[Future[Result]] = deque()
    for item in chain(first, items):
        running.append(pool.submit(function, item))
        if len(running) > 2 * size:
            yield running.popleft().result()
    yield from (future.result() for future in running)
