"""docs/output.schema.json describes every key that a command prints, and every line of a log."""

import json
import pathlib
from typing import Any

import jsonschema  # type: ignore[import-untyped]
import pytest
from conftest import REPOSITORY, command

import rung

SCHEMA = json.loads((REPOSITORY / "docs/output.schema.json").read_text())

# Each command line, after the definition that its output must match.
COMMANDS = [
    ("score", "score examples/naive.rung --by line --gap"),
    ("score", "score examples/blur.rung --model grid --by buffer"),
    ("score", "score examples/strassen.rung --by proc --top 2 --model tape"),
    ("score", "score matmul/mesh.rung -p n=2 --by line"),
    ("failure", "score examples/naive.rung -p n=-1"),
    ("check", "check examples/naive.rung"),
    ("expand", "expand examples/naive.rung -p n=2"),
    ("expand_loops", "expand examples/blur.rung --emit loops -o out"),
    ("formula", "formula examples/naive.rung"),
    ("run", "run examples/blur.rung -p images=0 --input in"),
    ("run", "run examples/blur.rung -p images=0 --input in -o out"),
    ("run", "run examples/blur.rung -p images=0 --input in --first-nan --watch taps"),
    ("judge", "judge symmetry/pairs-6.yaml"),
    ("sweep", "sweep examples/naive.rung examples/strassen.rung examples/panel.rung --over n=1,2,3,64"),
    ("sweep", "sweep examples/panel.rung --over rows=2,4 --over cols=2,4"),
    ("tune", "tune examples/naive.rung --budget 20"),
    ("tune", "tune sort_tuned.rung -p n=16 --no-placement"),
    ("optimise", "optimise examples/naive.rung -p n=2 --steps 1000 -o out"),
    ("dmd", "dmd examples/naive.rung"),
    ("lower", "lower examples/naive.rung --emit ptx"),
    ("lower", "lower examples/naive.rung --emit cuda -o out"),
    ("schedules", "schedules"),
    ("file", "schedules naive"),
    ("copy", "schedules --copy again"),
    ("completions", "completions bash"),
]
MNIST_COMMANDS = [
    ("run", "run mnist/small.yaml --seed 1"),
    ("draw", "draw mnist_small"),
    ("judge", "judge mnist/small.yaml --seeds 0..2"),
    ("sweep", "sweep mnist/small.yaml --over train=560 --accuracy"),
    ("tune", "tune mnist/small.yaml --over train=560,1000 --margin 0 --no-placement"),
]


@pytest.fixture(autouse=True)
def among_the_schedules(tmp_path: pathlib.Path, monkeypatch: pytest.MonkeyPatch) -> None:
    rung.copy_schedules(tmp_path)
    (tmp_path / "in").write_text("1 " * 9)
    (tmp_path / "sort_tuned.rung").write_text((REPOSITORY / "tests/cases/sort_tuned.rung").read_text())
    monkeypatch.chdir(tmp_path)


def validate(definition: str, value: object) -> None:
    jsonschema.Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{definition}"}).validate(value)


def validated_output(definition: str, line: str) -> Any:
    done = command(*line.split(), "--json")
    assert done.returncode == (1 if definition == "failure" else 0), done.stdout
    output = json.loads(done.stdout)
    validate(definition, output)
    return output


@pytest.mark.parametrize(("definition", "line"), COMMANDS)
def test_a_command_matches_its_definition(definition: str, line: str) -> None:
    validated_output(definition, line)


@pytest.mark.usefixtures("mnist")
@pytest.mark.parametrize(("definition", "line"), MNIST_COMMANDS)
def test_a_command_on_mnist_matches_its_definition(definition: str, line: str) -> None:
    validated_output(definition, line)


def test_logs_and_the_board_match_their_definitions() -> None:
    for entry in ["examples/naive.rung", "sparse/live-20.yaml --suite mask-dev", "sparse/live-20.yaml"]:
        validated_output("judge", f"judge {entry} --log log")
    validated_output("board", "board log --verify")
    for log in [pathlib.Path("log"), REPOSITORY / "tests/stored/results.jsonl"]:
        for line in log.read_text().splitlines():
            validate("log_line", json.loads(line))


def test_the_schema_is_valid_and_refuses_a_key_that_it_does_not_describe() -> None:
    output = validated_output("score", "score examples/naive.rung")
    jsonschema.validate(output, SCHEMA)
    output["components"]["reads"]["undescribed"] = 1
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(output, SCHEMA)
