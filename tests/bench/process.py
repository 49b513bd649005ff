"""Runs a program and measures it."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass
class Run:
    output: str
    messages: str
    seconds: float
    peak_mib: float


@dataclass
class Point:
    """What a trainer reached in a given time, loading aside."""

    seconds: float
    score: float
    peak_mib: float | None = None


def run(*command):
    """Runs a command to its end, with numerical libraries held to one thread."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        with tempfile.NamedTemporaryFile("r") as peak:
            # A child of this process would report at least this process's own memory.
            measured = ["time", "--format=%M", f"--output={peak.name}", *words]
            start = time.perf_counter()
            status = subprocess.call(
                measured, stdout=output, stderr=messages, env=os.environ | ONE_THREAD
            )
            seconds = time.perf_counter() - start
            peak_kib = float(peak.read().split()[-1])
        output.seek(0)
        messages.seek(0)
        result = Run(output.read(), messages.read(), seconds, peak_kib / 1024)
    if status != 0:
        raise RuntimeError(f"{' '.join(words)} exited with {status}:\n{result.messages[-2000:]}")
    return result
