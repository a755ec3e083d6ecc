"""`python.py JOB FILE NUMBER` prints the median seconds that a job of python.rs takes through the Python package."""

import statistics
import sys
import timeit

import numpy as np

import rung

job, file, number = sys.argv[1], sys.argv[2], int(sys.argv[3])
if job == "run":
    entry = rung.load(file, n=number)
    a, b = np.ones((2, number, number), np.int32)
else:
    entry = rung.load(file, n=8192, cols=128)


def run() -> object:
    return entry.run(A=a, B=b)


def score() -> object:
    return [entry.with_parameters(rows=rows).score().energy for rows in range(1, number + 1)]


def load() -> object:
    return [rung.load(file, n=8192, cols=128, rows=rows).score().energy for rows in range(1, number + 1)]


work = {"run": run, "score": score, "load": load}[job]
work()
print(statistics.median(timeit.repeat(work, number=1, repeat=5)))
