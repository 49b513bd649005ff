"""Measures beliefnet and its peers, and prints Markdown tables. See docs/benchmarks.md."""

import argparse
import tempfile
from pathlib import Path

import calls
import coherence
import quality
import races
import rates
from product import Product, row, table

GROUPS = {
    "server": quality.through_a_server,
    "noisy-or": quality.noisy_or,
    "classifier": quality.classifier,
    "coherence": coherence.beside_mallet,
    "sbn": quality.sbn,
    "deep": quality.ten_minutes,
    "paper": quality.paper_methods,
    "mnist": races.mnist,
    "news20": races.news20,
    "threads": rates.threads,
    "kernels": rates.kernels,
    "scale": rates.paper_size,
    "reader": rates.reader,
    "service": rates.service,
    "calls-rows": calls.by_rows,
    "calls-features": calls.by_features,
    "calls-sbn": calls.of_an_sbn,
}
SPEED_GROUPS = ["mnist", "news20", "threads", "kernels", "scale", "reader", "service"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument(
        "groups", nargs="*", help=f"speed, or any of {', '.join(GROUPS)}; all by default"
    )
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--torch", type=Path, help="the PyTorch trainer that the mnist group races")
    parser.add_argument(
        "--jax-rate", type=float, help="the JAX peer's rows/s on tiny20, run by hand"
    )
    parser.add_argument("--plots", type=Path, help="a folder for the time-to-quality plots")
    options = parser.parse_args()
    groups = SPEED_GROUPS if options.groups == ["speed"] else options.groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(options.programs, options.data, Path(scratch))
        for name in groups:
            print(f"\n## {name}", flush=True)
            GROUPS[name](product, options)
    if product.speeds:
        print("\n## speed")
        table("Measure", "Result", "Peak MiB")
        for line in product.speeds:
            row(*line)


if __name__ == "__main__":
    main()
