#!/usr/bin/env python3
"""What rung's kernels are timed against: a cuBLAS product, and the learners of original.rung and a100-1.rung in PyTorch.

A learner has its schedule's method and settings, but sums in PyTorch's order, so a few labels may differ.
On a GPU each baseline is replayed as a CUDA graph, with its data already on the card, as rung's kernels are.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import re
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

HERE = Path(__file__).resolve().parent
CLASSES = 10
FEATURES = 60


def parameters(schedule: str) -> dict[str, int]:
    text = (HERE / f"schedules/mnist/{schedule}.rung").read_text()
    return {name: int(value) for name, value in re.findall(r"^param (\w+) = (\d+)", text, re.MULTILINE)}


def centred(length: int, like: Tensor) -> Tensor:
    return torch.arange(length, device=like.device) - (length - 1) / 2


def sample(rows: Tensor, positions: Tensor) -> Tensor:
    """Interpolates each row at its own positions."""
    left = positions.floor().clamp(0, rows.shape[-1] - 2)
    low, high = rows.gather(-1, left.long()), rows.gather(-1, left.long() + 1)
    return low + (positions - left) * (high - low)


def read_images(images: Tensor) -> Tensor:
    """The dark squares of a chessboard over the crop, with each three rows made two."""
    crop = images[:, 3:27, 4:24]
    squares = (torch.arange(24, device=crop.device)[:, None] + torch.arange(20, device=crop.device)) % 2
    triples = (crop * squares).view(-1, 8, 3, 20)
    return (triples[:, :, ::2] + triples[:, :, 1:2] / 2).reshape(-1, 16, 20)


def straighten(images: Tensor) -> Tensor:
    coarse, y, x = images[..., ::2] + images[..., 1::2], centred(16, images), centred(10, images)
    ink = coarse / (coarse.sum((1, 2), keepdim=True) + 1e-6)
    row_mass, row_x = ink.sum(2), ink @ x
    mean_x, mean_y = row_x.sum(1), row_mass @ y
    xy = row_x @ y - mean_x * mean_y
    slant = xy / (row_mass @ (y * y) - mean_y * mean_y + 1e-3)
    spread = ink.sum(1) @ (x * x) - mean_x * mean_x - slant * xy
    amount = ((mean_x[:, None] + slant[:, None] * (y - mean_y[:, None])) * 2 + 8).clamp(0, 16)
    lines = pad(images, (7, 8)) + pad(images, (8, 7))
    upright = sample(lines, amount[..., None] + centred(19, images) + 9)
    scale = (0.2 + 1.3 * spread / (spread + 3.75)).clamp(0.65, 1)
    return sample(upright, (9 + 1.95 * scale[:, None, None] * x).expand(-1, 16, -1))


def windows(length: int, starts: list[int], weights: list[float], device: str) -> Tensor:
    rows = [([0.0] * start + weights + [0.0] * length)[:length] for start in starts]
    return torch.tensor(rows, device=device)


def updated(weights: Tensor, v: Tensor, scores: Tensor, target: Tensor, rate: float) -> None:
    error = target - scores
    weights.addr_(error * (error * target >= 0) / v.dot(v), v, alpha=rate)


class Learner:
    def __init__(self, device: str) -> None:
        self.size = parameters("original")
        self.down = windows(15, [0, 3, 5, 8, 10], [1, 2, 2, 2, 1], device)
        self.across = windows(9, [0, 2, 4, 6], [1, 2, 1], device)
        self.pairs = torch.tril_indices(self.size["directions"], self.size["directions"], device=device)
        self.classes = torch.arange(CLASSES, device=device)

    def describe(self, pixels: Tensor) -> Tensor:
        image = straighten(read_images(pixels))
        a, b = image[:, 1:, 1:] - image[:, :-1, :-1], image[:, 1:, :-1] - image[:, :-1, 1:]
        least = torch.minimum(a.abs(), b.abs())
        upright = [4 * least * (a * i > 0) * (b * j > 0) for j in (1, -1) for i in (1, -1)]
        diagonal = [2 * (part.abs() - least) * (part * sign > 0) for sign in (1, -1) for part in (a, b)]
        planes = torch.stack([*upright, *diagonal, a.abs() + b.abs()], 1)
        pooled = (self.down @ planes @ self.across.T).permute(0, 3, 2, 1).flatten(1, 2)
        knee = (pooled[..., 8:].sum(1, keepdim=True) + 1e-6) / 40
        parts = [(pooled[..., :4], knee * math.sqrt(2)), (pooled[..., 4:8], knee)]
        return torch.cat([h / (h + k) for h, k in parts], 2).flatten(1)

    def linear_pass(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The weights, and the number of each group's hardest example."""
        weights, group = inputs.new_zeros(CLASSES, inputs.shape[1]), self.size["group"]
        hardest = []
        for first in range(0, len(inputs), group):
            batch, target = inputs[first : first + group], targets[first : first + group]
            scores = batch @ weights.T
            margins = (scores * (target > 0)).sum(1) - scores.masked_fill(target > 0, -1e30).amax(1)
            at = margins.argmin(0, keepdim=True)
            updated(weights, batch[at][0], scores[at][0], target[at][0], 1 - first / len(inputs))
            hardest.append(at + first)
        return weights, torch.cat(hardest)

    def principal_basis(self, examples: Tensor, mean_square: Tensor) -> Tensor:
        moments, count = examples.T @ examples, self.size["directions"]
        following = torch.stack([moments[j * len(moments) // count] for j in range(count)])
        for _ in range(4):
            basis = following
            for j in range(count):
                basis[j] /= basis[j].norm()
                basis[j + 1 :] -= torch.outer(basis[j + 1 :] @ basis[j], basis[j])
            following = basis @ moments
        spreads = ((basis * following).sum(1) / len(examples)).sqrt()
        return basis / (spreads * spreads.sum() / mean_square).sqrt()[:, None]

    def expand(self, inputs: Tensor, basis: Tensor) -> Tensor:
        z = inputs[..., :-1] @ basis.T
        return torch.cat([inputs, z[..., self.pairs[0]] * z[..., self.pairs[1]]], -1)

    def predict(self, train: Tensor, labels: Tensor, test: Tensor) -> Tensor:
        size = self.size
        features = self.describe(torch.cat([train[: size["train"]], test]))
        features = features - features[: size["sample"]].mean(0)
        constant = 0.3 * features[: size["sample"]].square().sum(1).mean().sqrt()
        inputs, asked = torch.cat([features, constant.expand(len(features), 1)], 1).tensor_split([size["train"]])
        targets = (labels[: size["train"], None] == self.classes) * 2.0 - 1
        linear, hardest = self.linear_pass(inputs, targets)
        basis = self.principal_basis(inputs[hardest[-size["sample"] :], :-1], constant * 5.6)
        hard, targets = self.expand(inputs[hardest], basis), targets[hardest]
        quadratic = pad(linear / 2, (0, self.pairs.shape[1]))
        for step in range(2 * len(hard)):
            v = hard[step % len(hard)]
            updated(quadratic, v, quadratic @ v, targets[step % len(hard)], 0.75 * (1 - step / (2 * len(hard))))
        blocks = asked.view(-1, size["block"], asked.shape[1])
        best, answers = (blocks @ linear.T).topk(2)
        doubtful = (best[..., 0] - best[..., 1]).topk(size["slots"], largest=False).indices
        again = self.expand(blocks.take_along_dim(doubtful[..., None], 1), basis) @ quadratic.T
        return answers[..., 0].scatter(1, doubtful, again.argmax(2)).flatten()


class CentresLearner:
    """That of a100-1.rung, with PyTorch's own factorisations in place of the schedule's eliminations."""

    def __init__(self, device: str) -> None:
        self.size = parameters("a100-1")
        self.classes = torch.arange(CLASSES, device=device)
        self.identity = torch.eye(max(FEATURES + 1, self.size["centres"]), device=device)

    def inverse(self, matrices: Tensor, ridge: float) -> Tensor:
        identity = self.identity[: matrices.shape[-1], : matrices.shape[-1]]
        factor = torch.linalg.cholesky_ex(matrices + ridge * identity).L
        inverse_factor = torch.linalg.solve_triangular(factor, identity.expand_as(factor), upper=False)
        return inverse_factor.mT @ inverse_factor

    def metric(self, x: Tensor, member: Tensor) -> Tensor:
        u = pad(normalize(x), (0, 1), value=1.0)
        moments = (member.T[:, :, None] * u).mT @ u / member.sum(0)[:, None, None]
        probes = u[: self.size["probed"]]
        slopes = probes @ self.inverse(moments, 0.25 / FEATURES)
        weights = normalize((60 / ((slopes * probes).sum(2, keepdim=True) - 0.99)) ** 4, p=1, dim=0)
        weighed = (slopes - (weights * slopes).sum(0)) * weights
        information = (weighed.flatten(0, 1).T @ slopes.flatten(0, 1))[:FEATURES, :FEATURES]
        return information * (FEATURES / information.trace()) + self.identity[:FEATURES, :FEATURES]

    def centres(self, u: Tensor, labels: Tensor) -> Tensor:
        count = self.size["centres"]
        owner = (u @ u[:count].T).masked_fill(labels[:, None] != labels[:count], -2).argmax(1)
        return normalize(u.new_zeros(count, FEATURES).index_add_(0, owner, u))

    def predict(self, train: Tensor, labels: Tensor, test: Tensor) -> Tensor:
        size = self.size
        member = (labels[:, None] == self.classes).float()
        u = normalize(torch.cat([train, test]) @ self.metric(train[: size["counted"]], member[: size["counted"]]))
        centres = self.centres(u[: size["grouped"]], labels[: size["grouped"]])
        learned, asked = (((u @ centres.T + 0.5) / 1.5).square() - 0.1).tensor_split([len(train)])
        sample = learned[: size["sampled"]]
        inverse = self.inverse(sample.T @ sample / len(sample), 1e-6)
        targets = member * 2 - 1
        weights = inverse @ (learned.T @ targets) / len(train)
        for _ in range(size["rounds"] - 1):
            scores = learned @ weights
            errors = (targets - scores) * (scores * targets <= 1)
            weights = weights + inverse @ (learned.T @ errors) * (2.2 / len(train))
        return (asked @ weights).argmax(1)


def release(seed: int, device: str) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A draw like those of mnist_a100: training features and labels, and test features and labels."""
    random = torch.Generator().manual_seed(seed)
    chosen = torch.randperm(60_000, generator=random)[:20_000]
    images = idx("train-images", 16, "cpu").view(-1, 28, 28)[chosen].double() / 255
    by_area = torch.eye(28).repeat_interleave(9, 0).view(9, 28, 28).mean(1).double()
    pixels = (by_area @ images @ by_area.T).flatten(1)
    variances, directions = torch.linalg.eigh(pixels[:10_000].T.cov())
    rotation = torch.linalg.qr(torch.randn(FEATURES, FEATURES, generator=random, dtype=torch.float64)).Q
    whitener = directions[:, -FEATURES:] / variances[-FEATURES:].sqrt()
    x = ((pixels - pixels[:10_000].mean(0)) @ whitener @ rotation).float().to(device)
    y = idx("train-labels", 8, "cpu")[chosen].long().to(device)
    return x[:10_000], y[:10_000], x[10_000:], y[10_000:]


def idx(stem: str, header: int, device: str) -> Tensor:
    path = next((HERE / "mnist").glob(f"{stem}*"))
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return torch.frombuffer(bytearray(content[header:]), dtype=torch.uint8).to(device)


def timed(job: Callable[[], Tensor], device: str) -> tuple[float, Tensor]:
    """Milliseconds for one warm run, and its result."""
    start, result = time.perf_counter(), job()
    if device == "cpu":
        return 1e3 * (time.perf_counter() - start), result
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = job()
    graph.replay()
    torch.cuda.synchronize()
    start, runs = time.perf_counter(), 0
    while time.perf_counter() < start + 2:
        for _ in range(5):
            graph.replay()
        torch.cuda.synchronize()
        runs += 5
    return 1e3 * (time.perf_counter() - start) / runs, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["product", "original", "a100-1"])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    arguments = parser.parse_args()
    device: str = arguments.device
    torch.backends.cuda.matmul.allow_tf32 = False
    if arguments.name == "product":
        a, b = torch.rand(2, 4096, 4096, device=device) * 2 - 1
        milliseconds, note = timed(lambda: a @ b, device)[0], "TF32 off"
    elif arguments.name == "a100-1":
        train, labels, test, truth = release(0, device)
        centres = CentresLearner(device)
        milliseconds, answers = timed(lambda: centres.predict(train, labels, test), device)
        note = f"{int((answers == truth).sum())} of {len(answers)} correct"
    else:
        train, test = (idx(f"{split}-images", 16, device).view(-1, 28, 28) / 255 for split in ("train", "t10k"))
        labels, learner = idx("train-labels", 8, device), Learner(device)
        milliseconds, answers = timed(lambda: learner.predict(train, labels, test), device)
        note = f"{int((answers == idx('t10k-labels', 8, device)).sum())} of {len(answers)} correct"
    print(json.dumps({"time_ms": milliseconds, "note": f"{note}, on {device}"}))


if __name__ == "__main__":
    main()
