"""Feeding a network from many images, with only a few of them in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")


def prefetch(load: Callable[[Item], Loaded], items: Iterable[Item], device: str = "cpu") -> Iterator[Loaded]:
    """`map`, run ahead in threads. Decoding and resizing release the interpreter's lock.

    On a CPU the network needs the cores, so one thread is enough to hide the waits for files.
    """
    threads = 1 if device == "cpu" else min(8, os.cpu_count() or 1)
    waiting: deque[Future[Loaded]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(load, item))
            if len(waiting) > 2 * threads + 2:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def in_batches(
    run: Callable[[NDArray[Any]], NDArray[Any]], stacks: Iterable[tuple[Item, NDArray[Any]]], size: int
) -> Iterator[tuple[Item, NDArray[Any]]]:
    """Apply `run` to the rows of each stack, `size` rows at a time, however long the stacks are."""
    owners: deque[tuple[Item, int]] = deque()
    rows: list[NDArray[Any]] = []
    done: list[NDArray[Any]] = []

    def advance(least: int) -> Iterator[tuple[Item, NDArray[Any]]]:
        while len(rows) >= least:
            done.extend(run(np.stack(rows[:size])))
            del rows[:size]
        while owners and owners[0][1] <= len(done):
            item, count = owners.popleft()
            yield item, np.stack(done[:count])
            del done[:count]

    for item, stack in stacks:
        owners.append((item, len(stack)))
        rows.extend(stack)
        yield from advance(size)
    yield from advance(1)
