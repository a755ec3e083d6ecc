import json
import os
import pathlib
import shutil
import subprocess
import sys
from typing import Any

import pytest

REPOSITORY = pathlib.Path(__file__).parents[2]
SCHEDULES = REPOSITORY / "schedules"
PANEL = SCHEDULES / "examples/panel.rung"
NAIVE = SCHEDULES / "examples/naive.rung"


def command(*arguments: object) -> subprocess.CompletedProcess[str]:
    line = [sys.executable, "-m", "_rung", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def command_json(*arguments: object) -> Any:
    keys = json.loads(command(*arguments, "--json").stdout)
    del keys["schema"]
    return keys


@pytest.fixture
def mnist(monkeypatch: pytest.MonkeyPatch) -> None:
    """Names the MNIST files for this process and its children. Without them a test skips, or in CI fails."""
    folder = pathlib.Path(os.environ.get("RUNG_DATA") or REPOSITORY.parent / "shared/mnist")
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no folder {folder}")
    monkeypatch.setenv("RUNG_DATA", str(folder))


@pytest.fixture
def parity(tmp_path: pathlib.Path) -> pathlib.Path:
    """A manifest that meets its band, in a folder of its own, for a schedule that has an import."""
    for name in ("parity.rung", "gf2.rung"):
        shutil.copy(SCHEDULES / "sparse" / name, tmp_path)
    manifest = tmp_path / "entry.yaml"
    manifest.write_text("schedule: parity.rung\nparameters: {n: 32, k: 5, m: 18, exchanges: 45}\nband: 20%")
    return manifest
