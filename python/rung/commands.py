"""The commands that take files and no entry."""

import pathlib
import tempfile
from collections.abc import Iterable

from _rung import native

from .entry import Backend, Model
from .options import Path, Seeds, Value, assignments, data_options, paths, seeds_text, task_text
from .results import Board, Picture, Result, Sweep


def sweep(files: Path | Iterable[Path], /, over: str, *, model: Model | None = None, **parameters: Value) -> Sweep:
    """The energy, floor and ratio of schedules over a range, such as `"n=16..8192*2"`, with their picture."""
    with tempfile.TemporaryDirectory() as folder:
        plot = pathlib.Path(folder, "sweep.svg")
        options = {
            "files": paths(files),
            "over": over,
            "parameters": assignments(parameters),
            "model": model,
            "plot": plot,
        }
        return Sweep(native.sweep(options), plot=Picture(plot.read_text(encoding="utf-8")))


def board(
    logs: Path | Iterable[Path],
    /,
    *,
    task: Path | None = None,
    top: int | None = None,
    all: bool = False,
    verify: bool = False,
    seeds: Seeds | None = None,
    backend: Backend | None = None,
    data: Path | None = None,
    download: bool = False,
) -> Board:
    """Merges results logs, and ranks their entries. `verify` judges them again."""
    options = {
        "logs": paths(logs),
        "task": task_text(task),
        "top": top,
        "all": all,
        "verify": verify,
        "seeds": seeds_text(seeds),
        "backend": backend,
        "data": data_options(data, download),
    }
    return Board(native.board(options))


def copy_schedules(folder: Path = "schedules") -> Result:
    """Writes out the schedules and manifests that come with rung. It replaces no file."""
    return Result(native.copy_schedules(folder))


def guide() -> str:
    """One page on the language, the costs and the research loop, to give to an agent."""
    return native.GUIDE
