"""Python's values as the text that the command line takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = "int | float | str | np.generic | NDArray[Any] | Sequence[Value]"
"""A parameter's value. A string is an expression, such as `"2 ** 13"`."""
Seeds: TypeAlias = int | str | Iterable[int]
Ranges: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[float]]
"""As `--over` takes them, such as `"n=16..8192*2"`, or the values of each parameter."""
Input: TypeAlias = tuple[str | None, tuple[int, ...], NDArray[Any]]


def assignments(parameters: Mapping[str, Value]) -> list[tuple[str, str]]:
    return [(name, expression(value)) for name, value in parameters.items()]


def expression(value: Value) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, np.generic | np.ndarray):
        return expression(value.tolist())
    if isinstance(value, int | float | str):
        return str(value)
    if isinstance(value, Sequence):
        return f"[{', '.join(map(expression, value))}]"
    raise TypeError(f"a parameter is a number, a list or an expression in a string, and not {value!r}")


def seeds_text(seeds: Seeds | None) -> str | None:
    if seeds is None:
        return None
    if isinstance(seeds, range) and seeds.step == 1:
        return f"{seeds.start}..{seeds.stop}"
    if isinstance(seeds, Iterable) and not isinstance(seeds, str):
        return ",".join(map(str, seeds))
    return str(seeds)


def ranges_text(ranges: Ranges) -> list[str]:
    def listed(values: str | Iterable[float]) -> str:
        return values if isinstance(values, str) else ",".join(map(expression, values))

    if isinstance(ranges, Mapping):
        return [f"{name}={listed(values)}" for name, values in ranges.items()]
    return [ranges] if isinstance(ranges, str) else list(ranges)


def needs(option: str, value: object, other: str, other_value: object) -> None:
    """Refuses an option that would do nothing."""
    if value is not None and not other_value:
        raise ValueError(f"`{option}` needs `{other}`")


def task_text(task: Path | None) -> str | None:
    return None if task is None else os.fspath(task)


def paths(given: Path | Iterable[Path]) -> list[Path]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def data_options(folder: Path | None, download: bool) -> dict[str, object]:
    return {
        "folder": folder or os.environ.get("RUNG_DATA") or None,
        "download": download,
        "mirror": os.environ.get("RUNG_MIRROR") or None,
    }


def input_arrays(inputs: Iterable[object]) -> list[Input]:
    arrays = []
    for given in inputs:
        if isinstance(given, Mapping):
            arrays += [input_array(name, array) for name, array in given.items()]
        else:
            arrays.append(input_array(None, given))
    return arrays


def input_array(name: str | None, given: object) -> Input:
    """In row-major order and one of the four types that the native module reads. No value changes."""
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"an input holds integers or floats, and not {array.dtype}")
    wide: type[np.generic]
    if array.dtype.kind == "f":
        wide = np.float32 if array.itemsize <= 4 else np.float64
    elif np.can_cast(array.dtype, np.int32):
        wide = np.int32
    elif array.dtype.kind == "u" and array.max(initial=0) > np.iinfo(np.int64).max:
        raise OverflowError("an input's integers must be below 2**63")
    else:
        wide = np.int64
    return name, array.shape, np.require(array, wide, ["C_CONTIGUOUS", "ALIGNED"]).reshape(-1)
