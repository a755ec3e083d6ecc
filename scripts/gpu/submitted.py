#!/usr/bin/env python3
"""Runs a file that `rung lower --emit submission` has written, and compares it with the interpreter.

An entry is called as the competition calls it: once on other data, and then, timed, on new tensors after the card's
cache has been flushed. The selections are also compared on the `cuda` back end, since that compiles them another way.
"""

from __future__ import annotations

import argparse
import json
import runpy
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy
import torch
from baselines import release
from check import rung
from torch import Tensor

TIMED_CALLS = 11
FLUSHED_WORDS = 64 << 20
# Zeros, a subnormal, ordinary numbers, infinities and NaNs, with either sign.
POSITIVE = [0, 1, 0x3F80_0000, 0x4000_0000, 0x7F80_0000, 0x7F80_0001, 0x7FC0_0000, 0x7FC1_2345]
AWKWARD = POSITIVE + [bits - (1 << 31) for bits in POSITIVE]


def load(folder: Path, function: str, *program: str) -> Callable[..., Tensor]:
    file = f"{folder}/submission.py"
    rung("lower", *program, "--emit", "submission", "-o", file)
    found: Callable[..., Tensor] = runpy.run_path(file)[function]
    return found


def as_words(x: Tensor) -> Tensor:
    return (x.view(torch.int32) if x.is_floating_point() else x.int()).flatten().cpu()


def run_on(backend: str, folder: Path, inputs: list[Tensor], *program: str) -> Tensor:
    numpy.save(folder / "in.npy", torch.cat([as_words(x) for x in inputs]).view(torch.float32).numpy())
    rung("run", *program, "--backend", backend, "--input", f"{folder}/in.npy", "-o", f"{folder}/out.npy")
    return as_words(torch.from_numpy(numpy.load(folder / "out.npy")))


def require_equal(found: Tensor, expected: Tensor, what: str) -> None:
    if not torch.equal(as_words(found), expected):
        raise SystemExit(f"error: {what} differs from the interpreter in {(as_words(found) != expected).sum()} words")


def check_selections(folder: Path) -> dict[str, object]:
    cells = torch.tensor(AWKWARD, dtype=torch.int32)
    for keeps_nans in (0, 1):
        for multiplies in (0, 1):
            program = ["selections.rung", "-p", f"keeps_nans={keeps_nans}", "-p", f"multiplies={multiplies}"]
            expected = run_on("interp", folder, [cells], *program)
            require_equal(run_on("cuda", folder, [cells], *program), expected, f"the PTX of {program}")
            require_equal(load(folder, "run", *program)(cells.cuda()), expected, f"the CUDA C of {program}")
    return {"note": "the PTX and the CUDA C equal the interpreter"}


def timed_call(learn: Callable[..., Tensor], inputs: list[Tensor]) -> tuple[float, Tensor]:
    copies = [x.clone() for x in inputs]
    torch.zeros(FLUSHED_WORDS, dtype=torch.int32, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    start.record()
    labels = learn(*copies)
    end.record()
    torch.cuda.synchronize()
    return start.elapsed_time(end), labels


def check_entry(folder: Path, manifest: str) -> dict[str, object]:
    learn = load(folder, "learn", manifest)
    learn(*release(1, "cuda")[:3])
    *inputs, truth = release(0, "cuda")
    calls = [timed_call(learn, inputs) for _ in range(TIMED_CALLS)]
    expected = run_on("interp", folder, inputs, manifest)
    for _, labels in calls:
        require_equal(labels, expected, manifest)
    note = f"equals the interpreter: {int((expected == truth.cpu()).sum())} of {len(truth)} correct"
    return {"time_ms": statistics.mean(milliseconds for milliseconds, _ in calls), "note": note}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="`selections`, or the manifest of an entry of mnist_a100")
    name = parser.parse_args().name
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(check_selections(Path(folder)) if name == "selections" else check_entry(Path(folder), name)))


if __name__ == "__main__":
    main()
