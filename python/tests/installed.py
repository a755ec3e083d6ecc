"""The main job, which `scripts/wheel` runs on the installed wheel."""

import json
import pathlib
import shutil
import subprocess

import gymnasium
import numpy as np

import rung

assert not any(map(shutil.which, ["cargo", "rustc", "cc", "llvm-config-19"]))
assert "site-packages" in rung.__file__

subprocess.run(["rung", "schedules", "--copy"], check=True)
panel = "schedules/examples/panel.rung"
entry = rung.load(panel, n=8192, rows=256, cols=128)
assert entry.score().energy == 118953083721334
printed = subprocess.check_output(["rung", "score", panel, "--json"])
assert int(json.loads(printed)["energy"]) == rung.load(panel).score().energy

a, b = np.random.default_rng(0).integers(-9, 9, (2, 300, 300))
assert (entry.with_parameters(n=300).run(A=a, B=b, backend="cpu")["C"] == a @ b).all()
assert entry.with_parameters(n=64).judge()
assert "libLLVM" not in pathlib.Path("/proc/self/maps").read_text()

with gymnasium.make("rung/Schedule-v0", task="matmul") as env:
    env.reset()
    assert float(env.step(entry.text)[1]) > 0

print(f"rung {rung.__version__} scores, compiles, judges and plays from {pathlib.Path(rung.__file__).parent}")
