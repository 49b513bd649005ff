"""Measures beliefnet and its peers, and prints Markdown tables. See docs/benchmarks.md."""

import argparse
import tempfile
from pathlib import Path

import calls
import quality
import races
import rates
from product import Product

GROUPS = {
    "server": quality.through_a_server,
    "noisy-or": quality.noisy_or,
    "classifier": quality.classifier,
    "sbn": quality.sbn,
    "paper": quality.paper_methods,
    "mnist": races.mnist,
    "news20": races.news20,
    "rates": rates.training,
    "scale": rates.paper_size,
    "reader": rates.reader,
    "service": rates.service,
    "calls-rows": calls.by_rows,
    "calls-features": calls.by_features,
    "calls-sbn": calls.of_an_sbn,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--torch", type=Path, help="the PyTorch trainer that the mnist group races")
    parser.add_argument("--plots", type=Path, help="a folder for the time-to-quality plots")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(options.programs, options.data, Path(scratch))
        for name in options.groups or GROUPS:
            print(f"\n## {name}", flush=True)
            GROUPS[name](product, options)


if __name__ == "__main__":
    main()
