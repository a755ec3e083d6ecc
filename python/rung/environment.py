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
    """An action is a schedule's text. docs/python.md describes the arguments, the observation and the reward."""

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
