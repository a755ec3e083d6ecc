"""Judges untrusted schedules for one contest, each in a process of its own with limits on time and memory."""

import hashlib
import json
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import _rung

from .commands import board
from .entry import parse
from .options import Path

# The rules fix the sizes of the other tasks.
DEFAULT_SIZES = {
    "matmul": {"n": 16},
    "sort": {"n": 16},
    "fft": {"n": 16},
    "sparse_parity": {"n": 32, "k": 5, "m": 18},
    "sparse_sum": {"n": 20, "k": 3, "m": 30},
    "sparse_and": {"n": 20, "k": 3, "m": 140},
}

DEAREST_LINES = 5

# A confined process ends itself. It is killed this much later if it has not.
GRACE_SECONDS = 5


@dataclass(frozen=True)
class Contest:
    """The terms under which a board would compare entries."""

    task: str
    """As `--task` takes it."""
    name: str
    sizes: dict[str, int] | None
    band: str | None
    model: str
    free_tape: bool

    @classmethod
    def of(cls, task: Path, sizes: Mapping[str, int] | None, band: str | None, free_tape: bool) -> Self:
        # Judging an empty program refuses an unknown task or band, and gives their usual spellings.
        verdict = parse("mem x = 0", task=task).judge(band=band)
        given = os.path.abspath(verdict.task_file) if "task_file" in verdict else verdict.task
        sizes = {**DEFAULT_SIZES.get(verdict.task, {}), **(sizes or {})}
        return cls(given, verdict.task, sizes or None, band and verdict.band, verdict.model, free_tape)

    def objection(self, contests: list[dict[str, Any]]) -> str | None:
        """Why an entry has no rank here, given the contests of a board on which it stands alone."""
        listed = contests[0]
        if self.sizes is not None and listed["sizes"] != self.sizes:
            return f"its sizes are {sizes_text(listed['sizes'])}"
        if listed["model"] != self.model:
            return f"its machine is {listed['model']}"
        if listed["free_tape"] and not self.free_tape:
            return "it uses the tape, which this machine gives for free; use `input` and `output`"
        rows = [contest["entries"][0] for contest in contests if self.band in (None, contest["band"])]
        if any(row["rank"] is not None for row in rows):
            return None
        return f"a board would not rank it: {rows[0]['unranked']}"

    def __str__(self) -> str:
        sizes = f" at {sizes_text(self.sizes)}" if self.sizes else ""
        band = f" in the band {self.band}" if self.band else ""
        return f"the task {self.name}{sizes}{band}, on the machine {self.model}"


class Ruling(NamedTuple):
    cost: int | float | None
    """None unless the schedule has passed."""
    text: str


class Failed(Exception):
    """A command has failed, or has been stopped. The message is for the schedule's author."""


class Referee:
    """Keeps each schedule in a folder beside the log, so that `rung board --verify` can judge it again."""

    def __init__(
        self, contest: Contest, *, metric: str, log: Path | None, seconds: float, memory: int, data: Path | None
    ) -> None:
        if metric not in ("energy", "dmd"):
            raise ValueError(f"the metric is `energy` or `dmd`, and not {metric!r}")
        if seconds <= 0 or memory <= 0:
            raise ValueError("`seconds` and `memory` must be positive")
        self.contest = contest
        self.metric = metric
        self.seconds = seconds
        self.memory = memory
        self._scratch = tempfile.TemporaryDirectory(prefix="rung-")
        self.log = pathlib.Path(log or pathlib.Path(self._scratch.name, "results.jsonl")).absolute()
        self.log.touch()
        self.folder = self.log.with_name(f"{self.log.stem}-schedules")
        self.folder.mkdir(exist_ok=True)

        # The commands run in that folder, where a relative path would lead elsewhere.
        self._environment = {**os.environ, "PYTHONPATH": str(pathlib.Path(_rung.__file__).parents[1]), "NO_COLOR": "1"}
        if data := data or os.environ.get("RUNG_DATA"):
            self._environment["RUNG_DATA"] = os.path.abspath(data)

    def close(self) -> None:
        self._scratch.cleanup()

    def try_out(self, schedule: str) -> Ruling:
        deadline = time.monotonic() + self.seconds
        program = [self._keep(schedule), "--task", self.contest.task]
        try:
            cost, text = self._judge(program, deadline)
            if self.metric == "dmd":
                cost = json.loads(self._command(["dmd", *program, "--json"], deadline))["dmd"]
                text += f"dmd           {cost:.3f}\n"
        except Failed as failure:
            return Ruling(None, str(failure))
        try:
            lines = self._command(["score", *program, "--by", "line", "--top", str(DEAREST_LINES)], deadline)
        except Failed:
            return Ruling(cost, text)
        _totals, _, dearest = lines.partition("\n\n")
        return Ruling(cost, f"{text}\n{dearest}")

    def _keep(self, schedule: str) -> str:
        """Gives a file name that no `use` can spell."""
        content = schedule.encode(errors="replace")
        name = f"schedule-{hashlib.sha256(content).hexdigest()[:16]}.rung"
        draft = self.folder / f".{name}.{os.getpid()}.{id(self)}"
        draft.write_bytes(content)
        draft.replace(self.folder / name)
        return name

    def _judge(self, program: list[str], deadline: float) -> Ruling:
        band = ["--band", self.contest.band] if self.contest.band else []
        # The verdict goes to a log of its own first, so that a process that is stopped cannot damage the shared one.
        with tempfile.NamedTemporaryFile(dir=self.log.parent, prefix=".rung-", suffix=".jsonl") as own_log:
            try:
                text = self._command(["judge", *program, *band, "--log", own_log.name], deadline)
            finally:
                self._append(own_log.read())
            contests = board(own_log.name).contests
        if not contests:
            raise Failed(f"{text}\nIt does not count, since a board would not list it.\n")
        if objection := self.contest.objection(contests):
            raise Failed(f"{text}\nIt does not count for {self.contest}: {objection}.\n")
        return Ruling(contests[0]["entries"][0]["cost"], text)

    def _append(self, line: bytes) -> None:
        if line.endswith(b"\n"):
            with self.log.open("ab", buffering=0) as log:
                log.write(line)

    def _command(self, arguments: list[str], deadline: float) -> str:
        too_slow = Failed(f"error: judging this takes more than {self.seconds:g} s\n")
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            raise too_slow
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-S", "-m", "_rung.confined", str(seconds), str(self.memory), *arguments],
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=seconds + GRACE_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise too_slow from None
        if done.returncode == 0:
            return done.stdout
        if done.returncode == -signal.SIGALRM:
            raise too_slow
        # Lines of progress would make the same action give another observation.
        remarks = [line for line in done.stderr.splitlines(keepends=True) if not line.startswith("running for ")]
        raise Failed(done.stdout + "".join(remarks) or f"error: the judge was ended by signal {-done.returncode}\n")


def sizes_text(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in sizes.items())
