"""What the calls give. A result has the keys of its command's JSON, and prints as the command does."""

import html
import os
import pathlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from _rung import native

from .errors import warn

if TYPE_CHECKING:
    from .entry import Entry


@dataclass(frozen=True)
class Picture:
    """A self-contained SVG, which a notebook shows."""

    svg: str

    def save(self, path: str | os.PathLike[str]) -> None:
        pathlib.Path(path).write_text(self.svg, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<rung.Picture, {len(self.svg):,} characters of SVG>"

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class Stored:
    """A native outcome once it has been pickled."""

    all_keys: dict[str, Any]
    whole_text: str

    def keys(self) -> dict[str, Any]:
        return self.all_keys

    def text(self) -> str:
        return self.whole_text


class Result(Mapping[str, Any]):
    """Each key is also an attribute. Counts are ints, and what lies under a key is plain dicts and lists."""

    def __init__(self, outcome: native.Outcome | native.Priced, **extras: object) -> None:
        self._outcome: native.Outcome | native.Priced | Stored = outcome
        self._known_keys: dict[str, Any] | None = None
        vars(self).update(extras)
        for note in outcome.warnings().splitlines():
            warn(note.removeprefix("warning: "))

    def _keys(self) -> dict[str, Any]:
        if self._known_keys is None:
            self._known_keys = self._outcome.keys()
        return self._known_keys

    def __getitem__(self, key: str) -> Any:
        return self._keys()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        keys = self._keys()
        if name not in keys:
            raise AttributeError(f"this result has no `{name}`; its keys are {', '.join(keys)}")
        return keys[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_outcome": Stored(self._keys(), self._outcome.text())}

    def __repr__(self) -> str:
        return self._outcome.text().rstrip()

    def _repr_html_(self) -> str | None:
        plot = vars(self).get("plot")
        return f"<pre>{html.escape(repr(self))}</pre>{plot.svg if plot else ''}"


class Score(Result):
    """The exact cost."""

    model: str
    energy: int
    fetch: int
    instructions: int
    floor: int | None
    ratio: float | None
    parameters: dict[str, Any]
    parts: list[dict[str, Any]]


class Verdict(Result):
    """Whether a program solves its task, and at what cost. It is true if the program has passed."""

    passed: bool
    failure: dict[str, Any] | None
    task: str
    band: str | None
    correct: int | None
    total: int | None
    energy: int
    cost: int

    def __bool__(self) -> bool:
        return self.passed


class Check(Result):
    """What was compared, all of which agreed."""

    passed: bool
    energy: int
    compared: list[dict[str, Any]]


class Formula(Result):
    """The energy as a function of one parameter. `python` is source code, which defines `energy`."""

    formulas: dict[str, str]
    leading_term: str | None
    valid: dict[str, Any]
    latex: str
    python: str

    def _repr_html_(self) -> None:
        """A notebook would prefer HTML to the LaTeX."""

    def _repr_latex_(self) -> str:
        return self.latex


class Dmd(Result):
    """The data movement distance."""

    dmd: float
    reads: int
    cells: int


class Tuned(Result):
    """A search's account of itself. `entry` is the best program that it found."""

    entry: "Entry"
    energy: int
    energy_at_start: int
    parameters: dict[str, Any]


class Optimised(Result):
    """A cheaper trace with the same outputs, which is `entry`."""

    entry: "Entry"
    energy: int
    energy_at_start: int


class Export(Result):
    """A program in another form, which is `text`."""

    text: str


class Sweep(Result):
    """The energy of each schedule at each value."""

    rows: list[dict[str, Any]]
    crossovers: list[dict[str, Any]]
    plot: Picture


class Board(Result):
    """Judged entries, ranked in each contest."""

    contests: list[dict[str, Any]]


class Arrays(dict[str, NDArray[Any]]):
    """NumPy's arrays by name. `report` has the other keys of the command's JSON."""

    def __init__(self, outcome: native.Outcome, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(arrays)
        self.report = Result(outcome)

    def __repr__(self) -> str:
        return repr(self.report) or super().__repr__()


class Run(Arrays):
    """Each output, under its name and in its shape, as `int8`, `int32` or `float32`.

    What is sent is one flat array, `tape`, unless statements at the top level send all of it. Views of one buffer are
    joined into one flat array. Under `raw=True`, and for a learner's labels, the type is `uint32`.
    """

    def __init__(
        self, outcome: native.Outcome, outputs: Mapping[str, NDArray[Any]], watched: dict[str, NDArray[Any]]
    ) -> None:
        super().__init__(outcome, outputs)
        keys = self.report
        self.backend: str = keys["backend"]
        self.watched = watched
        """The last contents of each watched buffer, by name."""
        self.first_nan: dict[str, Any] | None = keys.get("first_nan")
        """Where the run stopped, in the form of an error. It then has no outputs."""

        # Only a run on a seed has the rest.
        self.correct: int | None = keys.get("correct")
        self.total: int | None = keys.get("total")
        self.predictions: NDArray[Any] | None = None
        self.test_labels: NDArray[Any] | None = None
        self.confusion: NDArray[Any] | None = None
        if "confusion" in keys:
            self.predictions = np.concatenate([array.ravel() for array in outputs.values()])
            self.test_labels = np.array(keys["test_labels"])
            self.confusion = np.array(keys["confusion"])
