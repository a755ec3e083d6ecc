"""The one exception, and the one warning."""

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
