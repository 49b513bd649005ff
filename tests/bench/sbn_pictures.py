"""Draws the pictures of docs/sbn.md. Needs Matplotlib.

sbn_bench m-steps mnist/train.svm.gz > steps.csv
beliefnet export mnist.bnet --to graph
beliefnet sample mnist-deep.bnet --rows 100 --json > samples.jsonl
python3 sbn_pictures.py steps.csv graph/edges.csv samples.jsonl docs/images
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

SIDE = 28
ROWS, COLUMNS = 5, 20


def plot_steps(steps: Path, picture: Path) -> None:
    curves: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with steps.open() as lines:
        for row in csv.DictReader(lines):
            curves[row["method"]].append((float(row["seconds"]), float(row["objective"])))
    figure, axes = plt.subplots(figsize=(6, 3.4), layout="constrained")
    for method, points in curves.items():
        axes.plot(*np.array(points).T, label=method)
    axes.set(xlabel="seconds", ylabel="sampled objective, nats a row")
    axes.legend()
    figure.savefig(picture, dpi=100)


def save_tiles(tiles: list[dict[str, float]], colours: str, limit: float, picture: Path) -> None:
    """Each tile maps a pixel's name, counted from 1, to its value."""
    pixels = np.zeros((ROWS * COLUMNS, SIDE * SIDE))
    for image, tile in zip(pixels, tiles, strict=False):
        image[[int(name) - 1 for name in tile]] = list(tile.values())
    sheet = pixels.reshape(ROWS, COLUMNS, SIDE, SIDE).swapaxes(1, 2).reshape(ROWS * SIDE, -1)
    plt.imsave(picture, sheet, cmap=plt.get_cmap(colours, 15), vmin=-limit, vmax=limit)


def read_weights(edges: Path) -> list[dict[str, float]]:
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    with edges.open() as lines:
        for row in csv.DictReader(lines):
            weights[row["parent"]][row["child"]] = float(row["weight"])
    return list(weights.values())[::2]


def main() -> None:
    steps, edges, samples, folder = map(Path, sys.argv[1:])
    plot_steps(steps, folder / "sbn-m-steps.png")
    save_tiles(read_weights(edges), "RdBu_r", 4, folder / "sbn-mnist-features.png")
    rows = [json.loads(line)["features"] for line in samples.read_text().splitlines()]
    save_tiles(rows, "RdGy", 1, folder / "sbn-mnist-samples.png")


if __name__ == "__main__":
    main()
