"""The examples of the guide and of docs/python.md, and the notebook."""

import doctest
import os
import pathlib
import re
import shlex

import nbclient
import nbformat
import pytest
from conftest import REPOSITORY, command

import rung


@pytest.mark.usefixtures("mnist")
@pytest.mark.parametrize("name", ["guide.md", "python.md"])
def test_the_examples_of_a_page_run(name: str, tmp_path: pathlib.Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """A schedule is saved under the name last mentioned before it."""
    monkeypatch.chdir(tmp_path)
    page = (REPOSITORY / "docs" / name).read_text()
    blocks = list(re.finditer(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    assert blocks
    variables: dict[str, object] = {}
    for block in blocks:
        language, text = block.groups()
        if language == "rung":
            pathlib.Path(re.findall(r"`(\w+\.rung)`", page[: block.start()])[-1]).write_text(text)
        elif language == "python":
            exec(text, variables)  # noqa: S102
        elif language != "toml":
            for line in re.findall(r"^rung (.*)", text, re.MULTILINE):
                done = command(*shlex.split(line, comments=True))
                assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


def test_the_command_prints_the_guide() -> None:
    assert command("guide").stdout == rung.guide() == (REPOSITORY / "docs/guide.md").read_text()


def test_the_example_of_the_package_prints_what_it_shows() -> None:
    assert doctest.testmod(rung, extraglobs={"rung": rung}) == (0, 3)


@pytest.mark.usefixtures("mnist")
def test_the_notebook_runs(tmp_path: pathlib.Path) -> None:
    """Its own cells assert what its prose says."""
    notebook = nbformat.read(REPOSITORY / "python/examples/learner.ipynb", as_version=4)
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute(env={**os.environ, "IPYTHONDIR": str(tmp_path)})
    shown = {form for cell in notebook.cells for output in cell.get("outputs", []) for form in output.get("data", [])}
    assert {"text/html", "text/latex", "image/svg+xml"} <= shown
    assert (tmp_path / "submission/export.json").is_file()
