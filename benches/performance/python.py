"""`python.py JOB FILE NUMBER` prints the median seconds that a job of python.rs takes through the Python package."""

import statistics
import sys
import timeit
from collections.abc import Callable

import numpy as np

import rung


def running(file: str, n: int) -> Callable[[], object]:
    entry = rung.load(file, n=n)
    a, b = np.ones((2, n, n), np.int32)
    return lambda: entry.run(A=a, B=b)


def scoring(job: str, file: str, count: int) -> Callable[[], object]:
    entry = rung.load(file, n=8192, cols=128, rows=256)
    entries: dict[str, Callable[[int], rung.Entry]] = {
        "score": lambda _: entry,
        "set": lambda _: entry.with_parameters(rows=256),
        "vary": lambda rows: entry.with_parameters(rows=rows),
        "load": lambda rows: rung.load(file, n=8192, cols=128, rows=rows),
    }
    return lambda: [entries[job](rows).score().energy for rows in range(1, count + 1)]


job, file, number = sys.argv[1:]
work = running(file, int(number)) if job == "run" else scoring(job, file, int(number))
work()
print(statistics.median(timeit.repeat(work, number=1, repeat=5)))
