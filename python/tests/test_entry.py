"""An entry's methods give what the commands of the same names do."""

import pathlib
import re
import shutil
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from conftest import NAIVE, PANEL, SCHEDULES, command, command_json

import rung

# Under these keys, digits are text and not a count.
TEXT_KEYS = ("parameters", "seeds", "formulas")


def with_counts_as_ints(value: Any, key: str = "") -> Any:
    if key in TEXT_KEYS:
        return value
    if isinstance(value, dict):
        return {key: with_counts_as_ints(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [with_counts_as_ints(item) for item in value]
    return int(value) if isinstance(value, str) and value.isdigit() else value


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (lambda entry: entry.score(), "score"),
        (lambda entry: entry.score(model="GRID", by="line", top=2), "score --model grid --by line --top 2"),
        (lambda entry: entry.score(gap=True), "score --gap"),
        (lambda entry: entry.judge(), "judge"),
        (lambda entry: entry.judge(seeds=range(3, 4), backend="cpu"), "judge --seeds 3..4 --backend cpu"),
        (lambda entry: entry.check(backend="interp"), "check --backend interp"),
        (lambda entry: entry.formula("n"), "formula --in n"),
        (lambda entry: entry.dmd(), "dmd"),
        (lambda entry: entry.trace(), "expand"),
        (lambda entry: entry.lower("ptx"), "lower --emit ptx"),
        (lambda entry: entry.lower("cuda"), "lower --emit cuda"),
        (lambda entry: entry.lower("submission"), "lower --emit submission"),
    ],
)
def test_a_result_has_the_keys_and_the_text_of_its_command(
    call: Callable[[rung.Entry], rung.Result], arguments: str
) -> None:
    result = call(rung.load(PANEL, n="2 ** 3", rows=2))
    line = [*arguments.split(), PANEL, "-p", "n=2 ** 3", "-p", "rows=2"]
    assert dict(result) == with_counts_as_ints(command_json(*line))
    assert str(result) == command(*line).stdout.rstrip()


def test_counts_are_exact_past_64_bits() -> None:
    assert rung.load(PANEL, n=8192, rows=256, cols=128).score().energy == 118953083721334
    entry = rung.parse("mem x = 0\nfor i in 0..2**40 { for j in 0..2**40 { x += x } }")
    assert entry.score().instructions == 2**80 + 1


def test_parameters_may_be_numbers_lists_arrays_or_expressions() -> None:
    text = "param a = 1; param b = 0.5; param c = [1]; param d = 1; param task = 1; mem x = 0"
    entry = rung.parse(text, a=np.int8(3), b=1e-7, c=np.array([[1, 2], [3, 4]]), d=True)
    assert entry.parameters == {"a": 3, "b": 1e-7, "c": [[1, 2], [3, 4]], "d": 1, "task": 1}
    changed = entry.with_parameters(d="a + 1", task=5)
    assert changed.parameters == {**entry.parameters, "d": 4, "task": 5}


def test_a_manifest_keeps_its_terms_under_new_parameters(parity: pathlib.Path) -> None:
    entry = rung.load(parity).with_parameters(exchanges=0)
    verdict = entry.judge(seeds=range(20))
    assert verdict.parameters == {"n": "32", "k": "5", "m": "18", "exchanges": "0"}
    assert verdict.band == "20%"
    assert not verdict


def test_an_error_has_its_cause_its_place_and_its_line_of_source() -> None:
    with pytest.raises(rung.Error) as raised:
        rung.parse("mem x[4]\nfor i in 0..4 { x[i + 1] = 0 }")
    error = raised.value
    assert (error.cause, error.line, error.values) == ("bounds", 2, {"i": "3"})
    assert "for i in 0..4 { x[i + 1] = 0 }" in str(error)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rung.load("missing.rung"), "missing.rung"),
        (lambda: rung.load(NAIVE, m=3), "no parameter `m`"),
        (lambda: rung.load(NAIVE, task="matmull"), "no task `matmull`"),
        (lambda: rung.load(NAIVE).score(model="mesh"), "one of dally, tape, grid"),  # type: ignore[arg-type]
        (lambda: rung.load(NAIVE).score(by="file"), "one of line, buffer, proc"),  # type: ignore[arg-type]
        (lambda: rung.load(NAIVE).judge(seeds=[1, 1]), "twice"),
        (lambda: rung.load(NAIVE).tune(budget=0), "budget"),
    ],
)
def test_a_wrong_call_is_an_error_of_usage(call: Callable[[], object], message: str) -> None:
    with pytest.raises(rung.Error, match=message) as raised:
        call()
    assert raised.value.cause == "usage"


def test_a_failed_verdict_is_false_and_says_why() -> None:
    verdict = rung.parse(NAIVE.read_text().replace("+=", "-="), n=2).judge()
    assert not verdict
    assert verdict.failure is not None and verdict.failure["cause"] == "task"


def test_tuning_keeps_the_parameters_that_were_set_and_gives_the_best_entry() -> None:
    tuned = rung.load(PANEL, n=32).with_parameters(cols=2).tune(budget=40)
    assert tuned.energy < tuned.energy_at_start
    assert tuned.entry.score().energy == tuned.energy
    assert tuned.entry.parameters["cols"] == 2
    assert tuned.entry.judge()


def test_an_optimised_trace_is_that_of_the_command(tmp_path: pathlib.Path) -> None:
    optimised = rung.load(NAIVE, n=3).optimise(steps=500, seed=1)
    command("optimise", NAIVE, "-p", "n=3", "--steps", 500, "--seed", 1, "-o", tmp_path / "product.ir")
    assert optimised.entry.text == (tmp_path / "product.ir").read_text()
    verdict = optimised.entry.judge()
    assert verdict and verdict.energy == optimised.energy < optimised.energy_at_start


def test_a_tuned_entry_needs_no_file(tmp_path: pathlib.Path) -> None:
    (tmp_path / "doubling.rung").write_text("proc double(x[n]) { x += x }")
    (tmp_path / "main.rung").write_text(
        "use doubling\nparam n = 2\nmem pad[n] = 0\nmem x[4]\ninput x\ndouble(x)\noutput x"
    )
    entry = rung.load(tmp_path / "main.rung", n=9)
    shutil.rmtree(tmp_path)
    assert rung.parse(entry.standalone()).score().energy == entry.score().energy
    tuned = entry.tune(over={"n": [3, 20]}, budget=50)
    assert rung.parse(tuned.entry.text).score().energy == tuned.energy < entry.score().energy


def test_what_the_command_says_beside_its_result_is_a_warning() -> None:
    entry = rung.parse("task mnist_small\nmem label; recv label\nmem is_three = label == 3")
    with pytest.warns(rung.Note, match=r"^<text>:3: .*bits\(3\)") as notes:
        entry.score()
    assert notes[0].filename == __file__


def test_the_exports_load_again_at_the_energy_that_they_state(tmp_path: pathlib.Path) -> None:
    entry = rung.load(NAIVE, n=3)
    assert rung.parse(entry.trace().text).score().energy == entry.score().energy
    loops = rung.load(SCHEDULES / "examples/blur.rung").loops(tmp_path / "blur.json")
    assert rung.load(tmp_path / "blur.json").score().energy == rung.parse(loops.text).score().energy == loops.energy


def test_a_log_makes_a_board(tmp_path: pathlib.Path) -> None:
    log = tmp_path / "results.jsonl"
    costs = [rung.load(PANEL, n=8, rows=rows).judge(log=log).cost for rows in (1, 4)]
    [contest] = rung.board(log, verify=True).contests
    assert [(row["cost"], row["verified"]) for row in contest["entries"]] == [(cost, True) for cost in sorted(costs)]


def test_results_pictures_and_formulas_have_a_form_for_notebooks() -> None:
    entry = rung.load(NAIVE, n=2)
    assert re.fullmatch(r"<pre>.*energy +84\n.*</pre>", entry.score()._repr_html_() or "", re.DOTALL)
    assert "<svg" in entry.plot()._repr_svg_()
    assert entry.formula()._repr_latex_().startswith(r"\begin{align*}")
    swept = rung.sweep([NAIVE, PANEL], over="n=2..8*2")
    assert swept.rows[0]["energy"] == 84
    assert "<svg" in (swept._repr_html_() or "")
