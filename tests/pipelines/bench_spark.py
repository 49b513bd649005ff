"""Measures rounds of Spark training on two local workers: bench_spark.py TRAIN.svm.

A round takes the whole file, or to show its fixed cost 200 rows. Each part of a round is also
timed alone.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pyspark.ml.linalg import Vectors
from pyspark.sql import DataFrame
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from beliefnet import Client, LocalServer, spark
from server_process import ServerProcess
from spark_cluster import SparkCluster

SPECS = {
    "noisy-or": {"layers": [128]},
    "sbn": {"layers": [128], "sbn": {"likelihood": "LIKELIHOOD_SOFTMAX"}},
}
ROUNDS = 7


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_parts(client: Client, model: str, rows: sparse.csr_matrix) -> dict[str, float]:
    model_file = client.export_model(model)
    with LocalServer(threads=1) as server:
        local = server.client
        parts = {
            "export": seconds(lambda: client.export_model(model)),
            "import": seconds(lambda: local.import_model(model, model_file, replace=True)),
        }
        version = local.get_model(model).version
        parts["e_step"] = seconds(lambda: local.compute_statistics(model, version, [rows]), 3)
        one = local.compute_statistics(model, version, [rows])
        parts["add_two"] = seconds(lambda: local.compute_statistics(model, version, add=[one, one]))
    parts["apply"] = seconds(lambda: client.apply_statistics(model, one), 1)
    return parts


def time_rounds(client: Client, model: str, frame: DataFrame) -> None:
    # The first rounds start Python workers and local servers, and warm the JVMs.
    rounds = spark.train(client, model, frame, "x", epochs=ROUNDS, step_rows=frame.count())[2:]
    medians = {
        field: round(statistics.median(getattr(one, field) for one in rounds), 3)
        for field in ("rows", "model_bytes", "statistics_bytes", "seconds", "job_seconds")
    }
    print(model, medians, flush=True)


def main(path: str, folder: Path) -> None:
    matrix = load_svmlight_file(path, zero_based=False)[0]
    matrix = matrix[np.random.default_rng(0).permutation(matrix.shape[0])]
    width = matrix.shape[1]
    vectors = [(Vectors.sparse(width, row.indices, row.data),) for row in matrix]
    with SparkCluster(folder) as cluster, ServerProcess(folder) as server:
        client = Client(server.address)
        frame = cluster.session.sparkContext.parallelize(vectors, 2).toDF(["x"]).cache()
        tiny = frame.sample(200 / len(vectors), seed=0).cache()
        for model, spec in SPECS.items():
            client.create_model(model, {**spec, "features": {"count": width}})
            client.train(model, matrix)
            time_rounds(client, model, frame)
            time_rounds(client, model, tiny)
            parts = time_parts(client, model, matrix)
            print(model, {part: round(time, 4) for part, time in parts.items()}, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
