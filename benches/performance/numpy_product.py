"""`draw N FILE` saves two matrices, `multiply FILE OUT` their product, and `compare OUT OUT` checks two products."""

import sys

import numpy as np

job, first, second = sys.argv[1:]
if job == "draw":
    side = int(first)
    np.save(second, np.random.default_rng(0).standard_normal((2, side, side), dtype=np.float32))
elif job == "multiply":
    a, b = np.load(first)
    np.save(second, a @ b)
else:
    np.testing.assert_allclose(np.load(first).ravel(), np.load(second).ravel(), atol=0.01)
