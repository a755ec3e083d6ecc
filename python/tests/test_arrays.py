"""A run takes and gives NumPy's arrays, by name and in shape."""

import pickle
from typing import Any

import numpy as np
import pytest
from conftest import NAIVE
from numpy.typing import NDArray

import rung

A = np.arange(9).reshape(3, 3)
B = np.array([[2, 0, 1], [1, 3, 0], [0, 1, 4]])


@pytest.mark.parametrize(
    "a", [A, A.tolist(), np.asfortranarray(A), A.astype(">u2"), A.astype(np.float16), np.repeat(A, 2, axis=1)[:, ::2]]
)
def test_an_input_may_have_any_type_and_layout(a: NDArray[Any]) -> None:
    product = rung.load(NAIVE, n=3).run(B=B, A=a)["C"]
    np.testing.assert_array_equal(product, (A @ B).astype(np.int32), strict=True)


def test_arrays_without_names_fill_what_is_left() -> None:
    entry = rung.load(NAIVE, n=3)
    for run in (entry.run(A, B), entry.run(B, A=A), entry.run(np.stack([A, B]), backend="cpu")):
        np.testing.assert_array_equal(run["C"], A @ B)


def test_instances_lie_on_the_first_axis_of_every_input_and_output() -> None:
    entry = rung.parse("word i8; mem x[2, 3]; mem s; input x, s; x *= s; send s; output x[1], x[0]")
    x = np.arange(12).reshape(2, 2, 3)
    run = entry.run(x=x, s=[100, -1], instances=2)
    assert list(run) == ["s", "x"]
    np.testing.assert_array_equal(run["s"], np.array([100, -1], np.int8), strict=True)
    scaled = (x * np.array([100, -1])[:, None, None]).astype(np.int8)
    np.testing.assert_array_equal(run["x"], scaled[:, ::-1].reshape(2, 6), strict=True)


def test_what_is_sent_in_a_loop_is_the_tape() -> None:
    entry = rung.parse("mem total = 0; for i in 0..3 { mem x; recv x; total += x; send total }; output total")
    run = entry.run([0.5, 1, 2])
    np.testing.assert_array_equal(run["tape"], np.array([0.5, 1.5, 3.5], np.float32), strict=True)
    assert run["total"].shape == ()
    assert rung.parse("1,2; mul 3,1,2; 3", word="i32").run([6, 7])["tape"].tolist() == [42]


def test_a_run_keeps_watched_buffers_and_stops_at_the_first_nan() -> None:
    entry = rung.parse("mem data[2]\ninput data\nmem half[2] = data / 2\ndata /= half\noutput data")
    run = pickle.loads(pickle.dumps(entry.run({"data": [1, 4]}, watch="half", first_nan=True)))
    assert (run["data"].tolist(), run.watched["half"].tolist(), run.first_nan) == ([2, 2], [0.5, 2], None)
    stopped = entry.run([1, 0], first_nan=True)
    assert stopped.first_nan is not None and stopped.first_nan["at"]["line"] == 4
    assert not stopped


def test_raw_integers_are_bit_patterns() -> None:
    entry = rung.parse("mem label; input label; mem is_three = label == bits(3); output is_three")
    assert entry.run(label=3, raw=True)["is_three"] == 1
    assert entry.run(label=3)["is_three"] == 0


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"A": A, "X": B}, "no input `X`"),
        ({"A": A}, "has 9 words, but the program takes 18"),
        ({"A": A, "B": B[:2]}, "does not fit the input `B`"),
        ({"A": A, "B": B / 2}, "cannot read `B`: the word i32 cannot hold 0.5 at item 2"),
    ],
)
def test_an_input_that_does_not_fit_is_named(inputs: dict[str, Any], message: str) -> None:
    with pytest.raises(rung.Error, match=message):
        rung.load(NAIVE, n=3).run(**inputs)
