"""Working ahead of a consumer, on threads or in processes."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

CORES = os.process_cpu_count() or 1
"""How many this process may use."""

_THREADS = min(CORES, 4)


def map_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = _THREADS
) -> Iterator[Result]:
    """`map`, for work that releases the GIL. It holds only a few items at a time."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=threads)


def map_in_processes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """As `map_ahead`, for work that holds the GIL. Each process runs OpenCV on one thread."""
    import cv2

    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, cv2.setNumThreads, (0,)) as pool:
        yield from pool.map(work, items, buffersize=2 * workers)
