"""An entry: a checked program with its parameters. Each method is the command of the same name."""

import os
import pathlib
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from _rung import native

from .options import (
    Path,
    Ranges,
    Seeds,
    Value,
    assignments,
    data_options,
    input_arrays,
    needs,
    ranges_text,
    seeds_text,
    task_text,
)
from .results import Check, Dmd, Export, Formula, Optimised, Picture, Run, Score, Tuned, Verdict

Model = Literal["dally", "tape", "grid"]
Word = Literal["i8", "i32", "f32"]
Backend = Literal["interp", "cpu", "cuda", "cuda-sim"]
Emit = Literal["llvm", "ptx", "cuda", "submission", "host-nests", "explanation"]
Draws = Literal["direct", "official"]
TapeOrder = Literal["labels_second", "labels_last"]


def load(path: Path, /, *, task: Path | None = None, word: Word | None = None, **parameters: Value) -> "Entry":
    """Reads a schedule, a trace, a loop file or a manifest, and checks it at these parameters.

    A parameter's value is a number, a list, an array, or an expression such as `"2 ** 13"`.
    """
    options = {"parameters": assignments(parameters), "task": task_text(task), "word": word}
    return Entry(native.Entry.open(path, options), parameters)


def parse(
    text: str, /, *, name: str = "<text>", task: Path | None = None, word: Word | None = None, **parameters: Value
) -> "Entry":
    """The same for the text of a schedule, a trace or a loop file. It may import from the standard library alone."""
    options = {"parameters": assignments(parameters), "task": task_text(task), "word": word}
    return Entry(native.Entry.parse(name, text, options), parameters)


def restore(snapshot: str, fixed: Iterable[str]) -> "Entry":
    return Entry(native.Entry.restore(snapshot), fixed)


class Entry:
    """A program that has passed the static checks. It never changes, and threads may share it.

    `load` and `parse` make one. It pickles with its text and its imports, so the receiver needs no file.
    """

    def __init__(self, loaded: native.Entry, fixed: Iterable[str]) -> None:
        self._native = loaded
        self._fixed = tuple(fixed)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._native.snapshot(), self._fixed)

    def __repr__(self) -> str:
        return f"<rung.Entry {' '.join([self.name, *(f'{name}={value}' for name, value in self.parameters.items())])}>"

    @property
    def name(self) -> str:
        """The manifest's, or else the file's without its ending."""
        return self._native.name()

    @property
    def task(self) -> str | None:
        """What it must compute, if that is known."""
        return self._native.task()

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each, however it was set."""
        return self._native.parameters()

    @property
    def ranges(self) -> dict[str, range]:
        """The values that a search may try, for each integer parameter that declares them."""
        return {name: range(*bounds) for name, bounds in self._native.ranges()}

    @property
    def text(self) -> str:
        """The source as it was read."""
        return self._native.text()

    def standalone(self) -> str:
        """The source as one file, with the present parameters as its defaults and with its own imports copied in."""
        return self._native.standalone()

    def with_parameters(self, /, **parameters: Value) -> "Entry":
        """The same program with some parameters changed. The text is not read or parsed again."""
        return Entry(self._native.with_parameters(assignments(parameters)), {*self._fixed, *parameters})

    def score(
        self,
        *,
        model: Model | None = None,
        by: Literal["line", "buffer", "proc"] | None = None,
        top: int | None = None,
        gap: bool = False,
    ) -> Score:
        """The exact energy, in closed form. `by` splits it into `parts`, of which `top` keeps the dearest."""
        needs("top", top, "by", by)
        if by is None and not gap:
            priced = self._native.price(model)
            return Score(priced, energy=priced.energy())
        return Score(self._native.score({"model": model, "by": by, "top": top, "gap": gap}))

    def plot(self, *, model: Model | None = None) -> Picture:
        """Where in memory, or on the mesh, the energy goes."""
        return Picture(self._native.plot(model))

    def run(
        self,
        /,
        *inputs: ArrayLike | Mapping[str, ArrayLike],
        seed: int | None = None,
        watch: str | Iterable[str] = (),
        first_nan: bool = False,
        raw: bool = False,
        instances: int | None = None,
        backend: Backend | None = None,
        data: Path | None = None,
        download: bool = False,
        **named: ArrayLike,
    ) -> Run:
        """Executes it on arrays, or a learner on the draw of a `seed`.

        A named array fills the input of that name, and the others fill what is left, in order. A dict names arrays
        too, as an input called `seed` or `data` needs. `watch` names buffers whose last contents are kept, and
        `first_nan` stops where arithmetic first gives a NaN. With `instances`, the first axis of every input and
        output has that length.
        """
        options = {
            "seed": seed,
            "watch": [watch] if isinstance(watch, str) else list(watch),
            "first_nan": first_nan,
            "raw": raw,
            "instances": instances,
            "backend": backend,
            "data": data_options(data, download),
        }
        return Run(*self._native.run(input_arrays([*inputs, named]), options))

    def judge(
        self,
        *,
        band: str | None = None,
        seeds: Seeds | None = None,
        draws: Draws | None = None,
        tape_order: TapeOrder | None = None,
        suite: str | None = None,
        secrets: int | None = None,
        report: Path | None = None,
        log: Path | None = None,
        model: Model | None = None,
        backend: Backend | None = None,
        data: Path | None = None,
        download: bool = False,
    ) -> Verdict:
        """Whether it solves its task, and at what cost. `report` names a folder for the submission.

        `seeds` is text as for `--seeds`, a range or a list.
        """
        needs("secrets", secrets, "suite", suite)
        options = {
            "band": band,
            "seeds": seeds_text(seeds),
            "draws": {"draws": draws, "tape_order": tape_order},
            "suite": suite,
            "secrets": secrets,
            "report": report,
            "log": log,
            "model": model,
            "backend": backend,
            "data": data_options(data, download),
        }
        return Verdict(self._native.judge(options))

    def check(self, *, model: Model | None = None, full: bool = False, backend: Backend | None = None) -> Check:
        """Compares the closed form with the expander, and the back ends with the reference interpreter."""
        return Check(self._native.check(model, full, backend))

    def formula(self, variable: str = "n", *, model: Model | None = None) -> Formula:
        """The exact energy as a function of one parameter."""
        return Formula(self._native.formula(variable, model))

    def dmd(self) -> Dmd:
        """The data movement distance, a cost that needs no placement."""
        return Dmd(self._native.dmd())

    def tune(
        self,
        *,
        over: Ranges = (),
        start: Mapping[str, Value] | None = None,
        band: str | None = None,
        margin: float | None = None,
        budget: int | None = None,
        seconds: float | None = None,
        seed: int = 0,
        placement: bool = True,
        model: Model | None = None,
        output: Path | None = None,
        data: Path | None = None,
        download: bool = False,
    ) -> Tuned:
        """Finds the least energy that still solves the task, over parameters' ranges and the placement of buffers.

        A parameter that you have set stays fixed, unless `over` or `start` names it. A learner must clear its `band`
        by `margin` standard errors on pilot draws. What is left out is as for `rung tune`. `over` also takes a dict
        of values.
        """
        ranges = ranges_text(over)
        searched = {*(start or ()), *(text.partition("=")[0].strip() for text in ranges)}
        fixed = [name for name in self._fixed if name not in searched]
        options = {
            "over": ranges,
            "start": assignments(start or {}),
            "fixed": fixed,
            "band": band,
            "margin": margin,
            "budget": budget,
            "seconds": seconds,
            "seed": seed,
            "placement": placement,
            "model": model,
            "output": output,
            "data": data_options(data, download),
        }
        outcome, best = self._native.tune(options)
        return Tuned(outcome, entry=Entry(best, fixed))

    def optimise(
        self,
        *,
        seconds: float | None = None,
        steps: int | None = None,
        chains: int | None = None,
        seed: int = 0,
        model: Model | None = None,
        output: Path | None = None,
    ) -> Optimised:
        """Searches for a cheaper trace with the same outputs. With `steps` in place of `seconds`, it repeats exactly.

        On Ctrl-C, `output` still gets the best trace so far.
        """
        with tempfile.TemporaryDirectory() as folder:
            options = {
                "seconds": seconds,
                "steps": steps,
                "chains": chains,
                "seed": seed,
                "model": model,
                "output": output or os.path.join(folder, "optimised.ir"),
                "is_scratch": output is None,
            }
            outcome, trace = self._native.optimise(options)
        return Optimised(outcome, entry=Entry(trace, ()))

    def trace(self, output: Path | None = None, *, verbatim: bool = False) -> Export:
        """The program as a trace. With a file to write, the result's `text` is empty, and the trace may be long."""
        outcome = self._native.trace(verbatim, output)
        return Export(outcome, text=outcome.text())

    def loops(self, output: Path | None = None) -> Export:
        """The program as loop JSON for the published grid scorer, with that file's own score."""
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(output or os.path.join(folder, "loops.json"))
            return Export(self._native.loops(file), text=file.read_text(encoding="utf-8"))

    def lower(self, emit: Emit = "llvm", output: Path | None = None) -> Export:
        """The code that it compiles to, as the result's `text` or in a file. `explanation` is `--explain`."""
        outcome = self._native.lower(emit, output)
        return Export(outcome, text=outcome.text() if output is None else "")
