"""The Gymnasium environment and its baselines."""

import math
import pathlib
from typing import Any

import gymnasium
import pytest
from conftest import NAIVE, PANEL, SCHEDULES
from gymnasium.utils.env_checker import check_env

import rung
from rung import baselines
from rung.environment import gain

GOOD = PANEL.read_text()
POOR = NAIVE.read_text()


def started(**options: Any) -> gymnasium.Env[Any, str]:
    env = gymnasium.make("rung/Schedule-v0", **options)
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it() -> None:
    with started(task="matmul") as env:
        check_env(env.unwrapped)


def test_only_the_first_pass_and_improvements_earn_a_reward(tmp_path: pathlib.Path) -> None:
    log = tmp_path / "results.jsonl"
    actions = ["mem x[", POOR, POOR, GOOD.replace("+=", "-="), GOOD, POOR]
    with started(task="matmul", budget=len(actions), log=log) as env:
        observations, rewards, _, truncated, infos = zip(*map(env.step, actions), strict=True)
        assert all(observation in env.observation_space for observation in observations)
    poor, good = (rung.parse(text).score().energy for text in (POOR, GOOD))
    assert [info["cost"] for info in infos] == [None, poor, poor, None, good, poor]
    assert rewards == pytest.approx([0, 64 - math.log2(poor + 1), 0, 0, math.log2((poor + 1) / (good + 1)), 0])
    assert truncated == (False,) * 5 + (True,)
    assert "mem x[" in observations[0]["text"]
    assert "failed" in observations[3]["text"]
    assert "c[r, 0..w] += a * b[0..w]" in observations[4]["text"]

    board = rung.board(log, verify=True)
    assert board.failed == 1
    assert [(row["cost"], row["verified"]) for row in board.contests[0]["entries"]] == [(good, True), (poor, True)]


def test_the_least_improvement_earns_something() -> None:
    assert gain(10**30, 10**30 - 1) > 0
    assert gain(None, 10**30) > 0
    assert gain(1, 0) == pytest.approx(1)


def test_dmd_may_be_the_metric() -> None:
    with started(metric="dmd") as env:
        assert env.step(POOR)[4]["cost"] == rung.parse(POOR).dmd().dmd


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (POOR.replace("n = 16", "n = 1"), "its sizes are n = 1"),
        (POOR.replace("input", "recv"), "uses the tape"),
        ("task sort\nword i32\nmem x; input x; output x", "failed"),
    ],
)
def test_an_easier_contest_earns_nothing(action: str, reason: str) -> None:
    with started(task="matmul") as env:
        observation, reward, *_ = env.step(action)
    assert (observation["passed"], reward) == (0, 0)
    assert reason in observation["text"]


@pytest.mark.parametrize(
    ("action", "limits", "reason"),
    [
        (POOR + "mem x = A[0, 0]\nfor i in 0..2**40 { x += x }\nC[0, 0] += x", {"seconds": 1}, "more than 1 s"),
        ("mem x = 0\nunroll i in 0..2_000_000 { x += x }", {"memory": 400 << 20}, "more memory"),
        ("(" * 100_000, {}, "error"),
        ("mem é\0\ud800", {}, "error"),
    ],
    ids=["time", "memory", "depth", "characters"],
)
def test_a_hostile_schedule_costs_only_its_step(action: str, limits: dict[str, int], reason: str) -> None:
    with started(**limits) as env:
        observation, reward, *_ = env.step(action)
        assert observation in env.observation_space
        assert (observation["passed"], reward) == (0, 0)
        assert reason in observation["text"]
        assert env.step("mem x[")[0]["steps_left"] == 18


def test_a_band_must_be_met(parity: pathlib.Path) -> None:
    schedule = rung.load(parity).standalone()
    for band, passed in [("20%", 1), ("40%", 0)]:
        with started(task="sparse_parity", band=band) as env:
            assert env.step(schedule)[0]["passed"] == passed


def test_a_task_may_be_a_file() -> None:
    with started(task=SCHEDULES / "symmetry/six.task.yaml", budget=1) as env:
        assert baselines.greedy_search(env).cost == rung.load(SCHEDULES / "symmetry/pairs-6.yaml").score().energy


@pytest.mark.parametrize("options", [{"task": "matmull"}, {"band": "5%"}, {"metric": "time"}, {"budget": 0}])
def test_wrong_terms_are_refused_at_the_start(options: dict[str, Any]) -> None:
    with pytest.raises((rung.Error, ValueError)):
        started(**options)


@pytest.mark.parametrize("search", [baselines.random_search, baselines.greedy_search])
def test_a_baseline_beats_the_plain_loops(search: Any) -> None:
    with started(task="matmul", budget=8) as env:
        episode = search(env, seed=1)
    assert episode.cost == rung.parse(episode.schedule).score().energy < rung.parse(POOR).score().energy
    assert episode.reward == pytest.approx(gain(None, episode.cost))
