"""The Gymnasium environment `rung/Schedule-v0`, in which an agent looks for the cheapest schedule for a task."""

import math
import re
import string
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from .options import Path
from .referee import Contest, Referee

ACTION_CHARACTERS = 2**18
OBSERVED_CHARACTERS = 2**13
LARGEST_OBSERVED_COST = 1e300

# Far above the cost of any program that can be run in time.
CEILING = 2**64

Observation = dict[str, Any]


class ScheduleEnv(gymnasium.Env[Observation, str]):
    """An action is a schedule's text. The reward is the rise in log2(1 + 2^64 / (1 + the least cost so far)).

    Each schedule is judged in a process of its own. One that exceeds a limit, or ends that process in any way, has
    only failed its step.

    Args:
        task: A task's name, or a task file.
        sizes: The sizes that a schedule must have by its own defaults. If left out, n is 16 for `matmul`, `sort` and
            `fft`; and n, k, m are 32, 5, 18 for `sparse_parity`, 20, 3, 30 for `sparse_sum` and 20, 3, 140 for
            `sparse_and`.
        band: The band to meet. If left out, any will do.
        free_tape: Whether a schedule may use the tape on a machine that does not charge for it.
        metric: `energy` is the cost that a board ranks by, and `dmd` the data movement distance.
        budget: The steps in an episode, after which it is truncated.
        log: A results log, which gets every verdict. The schedules are kept in a folder beside it, so that the board
            can verify them. If left out, `close` removes both.
        seconds: The time limit of one step.
        memory: The bytes of address space that one step may use.
        data: The folder of MNIST. If left out, `RUNG_DATA` or the cache.

    An observation has:
        passed: 1 if a board would rank the schedule in this contest. Other sizes, another machine or a failed control
            give 0.
        cost, best: The schedule's metric and the least of the episode, or 0 if there is none. `info` has both
            exactly, or None.
        steps_left: What remains of the budget.
        text: The verdict and the five most expensive lines, or the error. At the start, it describes the contest.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012, as Gymnasium declares it

    def __init__(
        self,
        task: Path = "matmul",
        *,
        sizes: Mapping[str, int] | None = None,
        band: str | None = None,
        free_tape: bool = False,
        metric: Literal["energy", "dmd"] = "energy",
        budget: int = 20,
        log: Path | None = None,
        seconds: float = 60,
        memory: int = 4 << 30,
        data: Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        if budget < 1:
            raise ValueError(f"the budget must be at least 1 step, and not {budget}")
        self.contest = Contest.of(task, sizes, band, free_tape)
        self.referee = Referee(self.contest, metric=metric, log=log, seconds=seconds, memory=memory, data=data)
        self.budget = budget
        self.render_mode = render_mode
        self.best_cost: int | float | None = None
        self.best_schedule: str | None = None
        self._steps_left = 0
        self._text = ""

        self.action_space = spaces.Text(ACTION_CHARACTERS, min_length=0, charset=string.printable)
        self.observation_space = spaces.Dict(
            passed=spaces.Discrete(2),
            cost=spaces.Box(0, LARGEST_OBSERVED_COST, (1,), np.float64),
            best=spaces.Box(0, LARGEST_OBSERVED_COST, (1,), np.float64),
            steps_left=spaces.Discrete(budget + 1),
            text=spaces.Text(OBSERVED_CHARACTERS, min_length=0, charset=string.printable),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.best_cost = None
        self.best_schedule = None
        self._steps_left = self.budget
        return self._observe(None, f"Write a schedule for {self.contest}, with the least {self.referee.metric}.\n")

    def step(self, action: str) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._steps_left == 0:
            raise gymnasium.error.ResetNeeded("no steps are left, so call `reset`")
        cost, text = self.referee.try_out(action)
        self._steps_left -= 1
        reward = 0.0
        if cost is not None and (self.best_cost is None or cost < self.best_cost):
            reward = gain(self.best_cost, cost)
            self.best_cost = cost
            self.best_schedule = action
        observation, info = self._observe(cost, text)
        return observation, reward, False, self._steps_left == 0, info

    def render(self) -> Any:
        return self._text if self.render_mode == "ansi" else None

    def close(self) -> None:
        self.referee.close()

    def _observe(self, cost: float | None, text: str) -> tuple[Observation, dict[str, Any]]:
        self._text = re.sub(f"[^{re.escape(string.printable)}]", "?", text[:OBSERVED_CHARACTERS])
        observation = {
            "passed": np.int64(cost is not None),
            "cost": np.array([min(cost or 0, LARGEST_OBSERVED_COST)], np.float64),
            "best": np.array([min(self.best_cost or 0, LARGEST_OBSERVED_COST)], np.float64),
            "steps_left": np.int64(self._steps_left),
            "text": self._text,
        }
        return observation, {"cost": cost, "best": self.best_cost}


def gain(best: float | None, cost: float) -> float:
    """The rise in log2 of the worth. So an episode's return follows from its best cost alone, and a poor start earns
    nothing. Fractions keep the least improvement of a large cost from rounding to 0."""
    before = 1 if best is None else worth(best)
    return math.log1p(worth(cost) / before - 1) / math.log(2)


def worth(cost: float) -> Fraction:
    return 1 + CEILING / (1 + Fraction(cost))
