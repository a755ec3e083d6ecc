"""Threads, signals, pickles and clusters."""

import multiprocessing
import pathlib
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

import pytest
from conftest import NAIVE, PANEL, SCHEDULES
from distributed import Client, LocalCluster

import rung

ENDLESS = "word i32; param n = 2 ** 36; mem x = 1; for i in 0..n { x += x * x }; output x"


@pytest.mark.parametrize(
    "call",
    [
        lambda: rung.parse(ENDLESS).run(backend="interp"),
        lambda: rung.parse(ENDLESS).run(backend="cpu"),
        lambda: rung.parse(ENDLESS, n=2**34).dmd(),
        lambda: rung.load(NAIVE, n=4).optimise(seconds=3600),
        lambda: rung.load(NAIVE, n=2048).judge(backend="interp"),
        lambda: rung.load(PANEL, n=8192).tune(budget=10**7, seconds=3600),
    ],
)
def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c(call: Callable[[], object]) -> None:
    # The timer's thread cannot send the signal while the call holds the GIL.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert rung.load(NAIVE, n=2).judge()


def test_ctrl_c_ends_the_command(tmp_path: pathlib.Path) -> None:
    (tmp_path / "long.rung").write_text(ENDLESS)
    with subprocess.Popen(
        [sys.executable, "-m", "_rung", "expand", tmp_path / "long.rung", "-p", "n=2**30"], stdout=subprocess.PIPE
    ) as run:
        assert run.stdout is not None and run.stdout.read(1)
        run.send_signal(signal.SIGINT)
        assert run.wait() == -signal.SIGINT


def test_an_entry_pickles_with_its_imports_and_its_terms(parity: pathlib.Path) -> None:
    entry = rung.load(parity, exchanges=50)
    pickled = pickle.dumps(entry)
    verdict = entry.judge(seeds=range(16))
    shutil.rmtree(parity.parent)
    assert pickle.loads(pickled).judge(seeds=range(16)) == verdict


def test_an_entry_refuses_a_task_file_that_has_changed_since_it_was_pickled(tmp_path: pathlib.Path) -> None:
    folder = shutil.copytree(SCHEDULES / "symmetry", tmp_path / "symmetry")
    pickled = pickle.dumps(rung.load(folder / "pairs-6.yaml"))
    assert pickle.loads(pickled).judge()
    shutil.copy(folder / "eight.task.yaml", folder / "six.task.yaml")
    with pytest.raises(rung.Error, match="has changed"):
        pickle.loads(pickled)


def test_results_and_errors_pickle() -> None:
    entry = rung.load(PANEL, n=4)
    for result in (entry.score(by="line"), entry.formula(), entry.judge(), entry.trace(), entry.tune(budget=5)):
        copy = pickle.loads(pickle.dumps(result))
        assert (type(copy), dict(copy), str(copy)) == (type(result), dict(result), str(result))
    assert copy.entry.score().energy == copy.energy
    with pytest.raises(rung.Error) as raised:
        entry.with_parameters(rows=0)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (str(error), error.line) == (str(raised.value), raised.value.line)


def test_a_search_spreads_over_a_dask_cluster() -> None:
    def score_at(rows: int, entry: rung.Entry) -> rung.Score:
        return entry.with_parameters(rows=rows).score()

    entry = rung.load(PANEL, n=64)
    candidates = range(1, 33)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        scores = client.gather(client.map(score_at, candidates, entry=entry))
        best = entry.with_parameters(**min(scores, key=lambda score: score.energy).parameters)
        assert client.submit(rung.Entry.judge, best).result().passed
        with pytest.raises(rung.Error, match="step"):
            client.submit(score_at, 0, entry).result()
    assert scores == [score_at(rows, entry) for rows in candidates]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_scores_and_is_refused_the_threads_that_it_lacks() -> None:
    entry = rung.load(NAIVE, n=2)
    assert entry.judge()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(rung.Entry.score, [entry]).energy == 84
        with pytest.raises(rung.Error, match="spawn"):
            pool.apply(rung.Entry.judge, [entry])
