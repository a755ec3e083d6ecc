"""Two simple players of `rung/Schedule-v0`, which only vary the parameters of the schedules that come with rung."""

import itertools
import pathlib
import random
import re
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium

from .commands import copy_schedules
from .entry import Entry, load
from .environment import ScheduleEnv
from .errors import Error
from .referee import Contest

# These say how long a learner's tape is, which its task fixes.
TAPE_PARAMETERS = ("images", "test", "side")

# The random search gives up after so many settings in a row that are invalid or have been tried.
PATIENCE = 200


class Episode(NamedTuple):
    """The sum of the rewards, and the best schedule with its cost, unless none has passed."""

    reward: float
    cost: int | float | None
    schedule: str | None


class Player:
    """Plays one episode, and spends no step on a schedule that is invalid or that it has tried."""

    def __init__(self, env: gymnasium.Env[Any, str], seed: int) -> None:
        assert isinstance(env.unwrapped, ScheduleEnv)
        self.env = env
        self.game = env.unwrapped
        self.random = random.Random(seed)
        self.starts = shipped_entries(self.game.contest)
        self.best: Entry | None = None
        self.reward = 0.0
        self.is_over = False
        self.tried: set[str] = set()
        env.reset(seed=seed)

    def play(self, start: Entry, changes: dict[str, float]) -> bool:
        """Whether it has taken a step."""
        if self.is_over:
            return False
        try:
            entry = start.with_parameters(**{**self.settings(start), **changes})
            text = entry.standalone()
        except Error:
            return False
        if text in self.tried:
            return False
        self.tried.add(text)
        _, reward, terminated, truncated, _ = self.env.step(text)
        self.reward += float(reward)
        self.is_over = terminated or truncated
        if float(reward) > 0:
            self.best = entry
        return True

    def settings(self, entry: Entry) -> dict[str, Any]:
        """The parameters to vary: those with a range, or if there are none, every number but the task's sizes."""
        fixed = {*TAPE_PARAMETERS, *(self.game.contest.sizes or ())}
        names = entry.ranges or entry.parameters
        numbers = {name: value for name, value in entry.parameters.items() if isinstance(value, int | float)}
        return {name: value for name, value in numbers.items() if name in names and name not in fixed}

    def episode(self) -> Episode:
        return Episode(self.reward, self.game.best_cost, self.game.best_schedule)


def random_search(env: gymnasium.Env[Any, str], *, seed: int = 0) -> Episode:
    """At each step it takes any shipped schedule, and sets each parameter to any value near its own."""
    player = Player(env, seed)
    misses = 0
    while player.starts and not player.is_over and misses < PATIENCE:
        start = player.random.choice(player.starts)
        settings = player.settings(start).items()
        changes = {name: player.random.choice([value, *neighbours(value)]) for name, value in settings}
        misses = 0 if player.play(start, changes) else misses + 1
    return player.episode()


def greedy_search(env: gymnasium.Env[Any, str], *, seed: int = 0) -> Episode:
    """It tries each shipped schedule. Then it changes one parameter of the best, for as long as that helps."""
    player = Player(env, seed)
    for start in player.starts:
        player.play(start, {})
    for start in player.starts:
        if player.best is None:
            improve(player, start)
    while player.best is not None and improve(player, player.best):
        pass
    return player.episode()


def improve(player: Player, centre: Entry) -> bool:
    """Changes one parameter at a time, until a step earns a reward. Gives whether one has."""
    before = player.best
    moves = [{name: near} for name, value in player.settings(centre).items() for near in neighbours(value)]
    player.random.shuffle(moves)
    for move in moves:
        if player.is_over or player.best is not before:
            break
        player.play(centre, move)
    return player.best is not before


def neighbours(value: float) -> list[float]:
    if isinstance(value, int) and value == 0:
        return [1, 8, 64, 512]
    if isinstance(value, int):
        return sorted({value // 2, value * 3 // 4, value - 1, value + 1, value * 2} - {value})
    return [value * factor for factor in (0.5, 0.8, 1.25, 2)]


def shipped_entries(contest: Contest) -> list[Entry]:
    """The schedules for the contest's task that are valid at its sizes."""
    entries = []
    with tempfile.TemporaryDirectory() as folder:
        copy_schedules(folder)
        for file in files_for(contest.name, pathlib.Path(folder)):
            try:
                entry = load(file)
                sizes = {name: size for name, size in (contest.sizes or {}).items() if name in entry.parameters}
                # A trace has no parameters.
                if entry.task == contest.name and entry.parameters:
                    entries.append(entry.with_parameters(**sizes))
            except Error:
                continue
    return entries


def files_for(task: str, folder: pathlib.Path) -> Iterator[pathlib.Path]:
    """Manifests, and then schedules, that name the task or a task file. Loading every file would take long."""
    for file in itertools.chain(sorted(folder.rglob("*.yaml")), sorted(folder.rglob("*.rung"))):
        if re.search(rf"^task:? ({re.escape(task)}|.*\.yaml)$", file.read_text(encoding="utf-8"), re.MULTILINE):
            yield file
