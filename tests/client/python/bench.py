"""Times the Python client on many rows, beside its own share of the CPU: bench.py [ROWS]."""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from beliefnet import LocalServer

FEATURES, TOPICS, TOKENS_PER_ROW = 2000, 200, 10


def report(what: str, rows: int, call: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{what:28} {wall:6.2f} s {rows / wall:10,.0f} rows/s   client CPU {cpu:5.2f} s")


def main(rows: int) -> None:
    random = np.random.default_rng(0)
    width = FEATURES // TOPICS
    ids = random.integers(TOPICS, size=(rows, 1)) * width
    ids = ids + random.integers(width, size=(rows, TOKENS_PER_ROW))
    starts = np.arange(rows + 1) * TOKENS_PER_ROW
    matrix = sparse.csr_matrix((np.ones(ids.size), ids.ravel(), starts), (rows, FEATURES))
    names = [f"word{number}" for number in range(FEATURES)]
    tokens = np.array(names, dtype=object)[ids].tolist()
    inputs = {"matrix": matrix, "tokens": tokens, "text": [" ".join(row) for row in tokens]}
    edges = [{"parent": f"topic{i // width}", "child": name} for i, name in enumerate(names)]
    with LocalServer(threads=1) as server:
        client = server.client
        client.create_model("bench", {"features": {"names": names}, "graph": {"edges": edges}})
        for form, data in inputs.items():
            report(f"train, {form}", rows, partial(client.train, "bench", data))
            report(f"posteriors, {form}", rows, partial(client.posteriors, "bench", data))
        report("sparse_posteriors, matrix", rows, lambda: client.sparse_posteriors("bench", matrix))
        report("evaluate, matrix", rows, lambda: client.evaluate("bench", matrix))
        report(
            "infer, one row", 2000, lambda: [client.infer("bench", tokens[:1]) for _ in range(2000)]
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
