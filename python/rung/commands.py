"""The commands that take files and no entry."""

import pathlib
import tempfile
from collections.abc import Iterable

from _rung import native

from .entry import Backend, Draws, Model, TapeOrder
from .options import (
    Path,
    Ranges,
    Seeds,
    Value,
    assignments,
    data_options,
    needs,
    paths,
    ranges_text,
    seeds_text,
    task_text,
)
from .results import Arrays, Board, Picture, Result, Sweep


def draw(
    task: str,
    seed: int | None = None,
    *,
    draws: Draws | None = None,
    tape_order: TapeOrder | None = None,
    data: Path | None = None,
    download: bool = False,
) -> Arrays:
    """The images and labels that a learning task gives for one seed: those of its tape, and then `test_labels`."""
    return Arrays(*native.draw(task, seed, {"draws": draws, "tape_order": tape_order}, data_options(data, download)))


def sweep(
    files: Path | Iterable[Path],
    /,
    over: Ranges,
    *,
    accuracy: bool = False,
    model: Model | None = None,
    data: Path | None = None,
    download: bool = False,
    **parameters: Value,
) -> Sweep:
    """The energy, floor and ratio of schedules over one or two ranges, such as `"n=16..8192*2"`, with their picture."""
    ranges = ranges_text(over)
    if len(ranges) not in (1, 2):
        raise ValueError("a sweep takes one or two parameters")
    with tempfile.TemporaryDirectory() as folder:
        plot = pathlib.Path(folder, "sweep.svg")
        options = {
            "files": paths(files),
            "over": ranges[0],
            "second": ranges[1] if len(ranges) == 2 else None,
            "accuracy": accuracy,
            "data": data_options(data, download),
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
    needs("seeds", seeds, "verify", verify)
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
