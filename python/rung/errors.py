"""The one exception, and the one warning."""

import inspect
import warnings
from typing import Any


class Error(Exception):
    """A program is invalid, a limit is passed, or a call is wrong. It prints with the line of source at fault.

    A program that merely fails its task raises nothing: its verdict has `passed` false.
    """

    def __init__(self, text: str, keys: dict[str, Any]) -> None:
        super().__init__(text, keys)
        place = keys["at"] or {}
        self.cause: str = keys["cause"]
        self.message: str = keys["message"]
        self.hint: str | None = keys["hint"]
        self.file: str | None = place.get("file")
        self.line: int | None = place.get("line")
        self.column: int | None = place.get("column")
        self.calls: list[dict[str, Any]] = keys["calls"]
        self.values: dict[str, str] = keys["values"]
        self.others: list[dict[str, Any]] = keys.get("others", [])

    def __str__(self) -> str:
        return str(self.args[0]).removeprefix("error: ")


class Note(UserWarning):
    """What the command would print on standard error beside its result."""


def warn(note: str) -> None:
    """Points at the user's call, however deep in the package the note has come up."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(note, Note, stacklevel=level)
