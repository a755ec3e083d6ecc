#!/usr/bin/env python3
"""Checks and times rung on this machine's GPU, beside cuBLAS and PyTorch, and prints one table.

Run it from the folder that scripts/gpu/bundle packs. It ends within ten minutes, and fails if any row does.
With --a100 it checks the entries of that competition in place of all else, and holds the times to their targets.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DEADLINE = time.monotonic() + 570
PRODUCT = ["-p", "n=4096", "product.rung"]
ORIGINAL = "schedules/mnist/original.yaml"


class Failure(Exception):
    """Why a row has no result."""


def run(*command: str) -> Any:
    """The JSON that a command prints."""
    environment = {**os.environ, "RUNG_DATA": str(HERE / "mnist")}
    if command[0] == "./rung":
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), "lib"]))
    try:
        seconds = max(0.01, DEADLINE - time.monotonic())
        done = subprocess.run(
            command, cwd=HERE, env=environment, capture_output=True, text=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise Failure("out of time") from error
    if done.returncode != 0:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        raise Failure(next((line for line in lines if line.startswith("error")), lines[-1]))
    return json.loads(done.stdout)


def rung(*arguments: str) -> Any:
    return run("./rung", *arguments, "--json")


def check_example(path: str, backend: str) -> str:
    result = rung("check", path, "--backend", backend)
    if not all(backend in instance["backends"] for instance in result["compared"]):
        raise Failure("it was not run")
    return "equals the reference" + ("" if result["full_size"] else ", at smaller sizes")


def check_entry(path: str, backend: str) -> str:
    """An MNIST entry is compared at full size on its real draws, and any other by `rung check`."""
    if "mnist" not in path:
        return check_example(path, backend)
    # The interpreter would take minutes over all the draws of these.
    seeds = ["--seeds", "0"] if "a100" in path else []
    found, expected = (rung("judge", path, "--backend", name, *seeds) for name in (backend, "interp"))
    if [draw["labels_sha256"] for draw in found["draws"]] != [draw["labels_sha256"] for draw in expected["draws"]]:
        raise Failure("the labels differ from the interpreter's")
    return f"equals the interpreter: {found['correct']} of {found['total']}"


def estimate(path: str) -> str:
    return f"{rung('lower', path, '--explain')['estimated_microseconds'] / 1e3:,.2f} ms"


class Timings:
    """Each method gives one row, and keeps its milliseconds for the ratios."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.milliseconds: dict[str, float] = {}

    def measure(self, name: str, *arguments: str) -> str:
        result = rung("measure", *arguments)
        self.milliseconds[name] = result["time_ms"]
        return f"{result['time_ms']:,.2f} ms, {result['energy_mj']:,.1f} mJ above idle, on the {result['card']}"

    def script(self, name: str, *arguments: str) -> str:
        result = run(sys.executable, *arguments)
        self.milliseconds[name] = result["time_ms"]
        return f"{result['time_ms']:,.2f} ms, {result['note']}"

    def baseline(self, name: str) -> str:
        return self.script(name, "baselines.py", name, "--device", self.device)

    def of(self, name: str) -> float:
        if name not in self.milliseconds:
            raise Failure("a time is missing")
        return self.milliseconds[name]

    def speed(self, ours: str, theirs: str, least: float = 0) -> str:
        ratio = self.of(theirs) / self.of(ours)
        if ratio < least:
            raise Failure(f"{ratio:.2f} times its speed, and the target is {least:g}")
        return f"{ratio:.2f} times its speed"

    def within(self, name: str, most: float) -> str:
        if self.of(name) > most:
            raise Failure(f"{self.of(name):,.2f} ms, and the target is {most:g}")
        return f"within {most:g} ms"


def row(name: str, result: Callable[[], str]) -> tuple[str, str]:
    try:
        return name, result()
    except Failure as why:
        return name, f"FAILED: {why}"


def check_all(backend: str, timings: Timings) -> list[tuple[str, str]]:
    def named(pattern: str) -> list[str]:
        return sorted(str(path.relative_to(HERE)) for path in HERE.glob(pattern))

    checks = [(path, partial(check_example, path, backend)) for path in named("schedules/examples/*.rung")]
    checks += [(path, partial(check_entry, path, backend)) for path in named("schedules/*/*.yaml")]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        rows = list(pool.map(lambda check: row(*check), checks))

    # One at a time from here, since a measurement needs the card to itself.
    rows.append(row("4096 product, cuBLAS FP32", partial(timings.baseline, "product")))
    rows.append(row("original, PyTorch", partial(timings.baseline, "original")))
    if backend == "cuda":
        rows.append(row("original, rung", partial(timings.measure, "our original", ORIGINAL)))
        rows.append(row("original, against PyTorch", partial(timings.speed, "our original", "original")))
        rows.append(row("4096 product, rung", partial(timings.measure, "our product", "--window", "8", *PRODUCT)))
        rows.append(row("4096 product, against cuBLAS", partial(timings.speed, "our product", "product")))
    return rows


def check_a100(backend: str, timings: Timings) -> list[tuple[str, str]]:
    baseline = partial(row, "a100-1, PyTorch", partial(timings.baseline, "a100-1"))
    if backend != "cuda":
        return [baseline()]
    rows = [row("selections", lambda: str(run(sys.executable, "submitted.py", "selections")["note"]))]
    for name in ("a100-1", "a100-2"):
        manifest = f"schedules/mnist/{name}.yaml"
        rows.append(row(f"{name}, its submission", partial(timings.script, f"our {name}", "submitted.py", manifest)))
        rows.append(row(f"{name}, as estimated for an H100", partial(estimate, manifest)))
    rows.append(baseline())
    rows.append(row("a100-1, against its target", partial(timings.within, "our a100-1", 2)))
    rows.append(row("a100-1, against PyTorch", partial(timings.speed, "our a100-1", "a100-1", least=2)))
    rows.append(row("original, rung", partial(timings.measure, "our original", ORIGINAL)))
    rows.append(row("original, against its target", partial(timings.within, "our original", 7)))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--simulate", action="store_true", help="rehearse without a GPU: cuda-sim, and PyTorch on the CPU"
    )
    parser.add_argument("--a100", action="store_true", help="check the submissions for the A100 competition")
    arguments = parser.parse_args()
    backend, timings = ("cuda-sim", Timings("cpu")) if arguments.simulate else ("cuda", Timings("cuda"))
    rows = (check_a100 if arguments.a100 else check_all)(backend, timings)
    width = max(len(name) for name, _ in rows)
    print("\n".join(f"{name:{width}}  {result}" for name, result in rows))
    return int(any(result.startswith("FAILED") for _, result in rows))


if __name__ == "__main__":
    sys.exit(main())
