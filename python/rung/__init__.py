"""Prices schedules exactly, runs them, and judges whether they solve their task.

>>> entry = rung.parse("word i32; param n = 4; mem x[n]; input x; x += x; output x", n=3)
>>> entry.score().energy
15
>>> entry.run(x=[1, 2, 3])["x"]
array([2, 4, 6], dtype=int32)

`print(rung.guide())` gives the language and the costs on one page.
"""

import gymnasium

from _rung import native

from .commands import board, copy_schedules, draw, guide, sweep
from .entry import Entry, load, parse
from .errors import Error, Note
from .results import (
    Arrays,
    Board,
    Check,
    Dmd,
    Export,
    Formula,
    Optimised,
    Picture,
    Result,
    Run,
    Score,
    Sweep,
    Tuned,
    Verdict,
)

__all__ = [
    "Arrays",
    "Board",
    "Check",
    "Dmd",
    "Entry",
    "Error",
    "Export",
    "Formula",
    "Note",
    "Optimised",
    "Picture",
    "Result",
    "Run",
    "Score",
    "Sweep",
    "Tuned",
    "Verdict",
    "board",
    "copy_schedules",
    "draw",
    "guide",
    "load",
    "parse",
    "sweep",
]

__version__ = native.VERSION

gymnasium.register("rung/Schedule-v0", entry_point="rung.environment:ScheduleEnv")
