"""Trains and scores through the beliefnet command line, and lays out the results."""

import contextlib
import json
import time
from dataclasses import dataclass

from process import run
from server import Server


@dataclass
class Trained:
    model: str
    seconds: float
    rows_per_second: float
    peak_mib: float


class Product:
    """The programs of a build, on the data sets of a folder."""

    def __init__(self, programs, data, scratch):
        self.programs, self.data, self.scratch = programs, data, scratch
        self.server_options = []
        self.speeds = []

    def run(self, program, *arguments):
        return run(self.programs / program, *self.expand(arguments))

    def expand(self, arguments):
        """Splits strings into words, in which DATA/ stands for the data folder."""
        words = (a.split() if isinstance(a, str) else [str(a)] for a in arguments)
        return [word.replace("DATA/", f"{self.data}/") for group in words for word in group]

    def command(self, *arguments):
        return self.run("beliefnet", *arguments, *self.server_options)

    def train(self, *arguments, threads=1):
        """Trains a new model, in place of the last one."""
        if self.server_options:
            model = f"model-{time.monotonic_ns()}"
            result = self.command("train", model, *arguments, "--json")
        else:
            model = self.scratch / "model.bnet"
            model.unlink(missing_ok=True)
            result = self.command("train", model, *arguments, "--json --threads", threads)
        report = json.loads(result.output)
        return Trained(model, report["train_seconds"], report["rows_per_second"], result.peak_mib)

    def evaluate(self, model, *arguments):
        return json.loads(self.command("evaluate", model, *arguments, "--json").output)

    @contextlib.contextmanager
    def served(self):
        """Sends commands to a durable server with one thread, instead of using model files."""
        with Server(self.programs, self.scratch / f"server-{time.monotonic_ns()}") as server:
            self.server_options = ["--server", server.address]
            try:
                yield
            finally:
                self.server_options = []

    def note_speed(self, measure, result, peak_mib):
        """Keeps a line for the table of speeds that ends the run."""
        self.speeds.append((measure, result, f"{peak_mib:.0f}"))


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(str(cell) for cell in cells)} |", flush=True)
