"""beliefnet.spark on a standalone cluster, against one server doing the same work."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from pyspark import TaskContext
from pyspark.errors import StreamingQueryException
from pyspark.ml.linalg import Vectors
from pyspark.sql import DataFrame, SparkSession, functions

import planted
from beliefnet import Client, spark
from server_process import eventually
from spark_cluster import SparkCluster

NOISY_OR = {"layers": [5], "features": {"names": planted.WORDS}}
SBN = {**NOISY_OR, "layers": [8, 4], "sbn": {}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkCluster]:
    with SparkCluster(tmp_path_factory.mktemp("spark")) as started:
        yield started


@pytest.fixture
def session(cluster: SparkCluster) -> SparkSession:
    return cluster.session


def frame_of(session: SparkSession, rows: list[Any], partitions: int = 2) -> DataFrame:
    return session.sparkContext.parallelize([(row,) for row in rows], partitions).toDF(["x"])


def make_twins(client: Client, spec: dict[str, Any], *names: str) -> None:
    client.create_model(names[0], spec)
    client.train(names[0], planted.texts(300))
    for name in names[1:]:
        client.import_model(name, client.export_model(names[0]))


def parameters(client: Client, model: str) -> dict[object, float]:
    graph = client.export_graph(model)
    leaks = {node.name: node.value for node in graph.nodes}
    return {**leaks, **{(edge.parent, edge.child): edge.value for edge in graph.edges}}


@pytest.mark.parametrize("spec", [NOISY_OR, SBN], ids=["noisy-or", "sbn"])
def test_rounds_match_one_server(session: SparkSession, client: Client, spec: Any) -> None:
    make_twins(client, spec, "spark", "alone")
    client.update_model("alone", {"step_rows": 600})
    start = parameters(client, "alone")
    matrix, _ = planted.tickets(600, seed=3)
    vectors = [Vectors.sparse(30, row.indices, row.data) for row in matrix]
    vectors[::3] = [Vectors.dense(vector.toArray()) for vector in vectors[::3]]
    tokens = planted.token_lists(planted.tickets(600, seed=2)[0])
    texts = planted.texts(600, seed=1)
    # Nine partitions give the tree a level on the executors.
    for rows, column, partitions in ((texts, texts, 9), (tokens, tokens, 2), (matrix, vectors, 3)):
        step = spark.train_step(client, "spark", frame_of(session, column, partitions), "x")
        assert step.rows == 600
        client.train("alone", rows)
    alone = parameters(client, "alone")
    assert alone != pytest.approx(start, abs=1e-3)
    assert parameters(client, "spark") == pytest.approx(alone, abs=1e-5)


def test_training_from_parquet_finds_the_topics(
    session: SparkSession, client: Client, tmp_path: Path
) -> None:
    frame_of(session, [*planted.texts(3000), None]).write.parquet(str(tmp_path / "rows"))
    client.create_model("tickets", {"layers": [5], "warm_up_rows": 300})
    frame = session.read.parquet(str(tmp_path / "rows"))
    rounds = spark.train(client, "tickets", frame, "x", epochs=2)
    assert (len(rounds), sum(step.rows for step in rounds)) == (6, 6000)
    assert client.get_model("tickets").rows_seen == 300 + 6000
    found = [
        sorted(f.name for f in c.top_features) for c in client.describe_causes("tickets", top=6)
    ]
    assert sorted(found) == sorted(map(sorted, planted.TOPICS.values()))


def test_transform_answers_from_one_version(session: SparkSession, client: Client) -> None:
    make_twins(client, NOISY_OR, "tickets")
    texts = planted.texts(50, seed=1)
    expected = client.posteriors("tickets", texts)
    frame = frame_of(session, [None, *texts])
    frame = spark.transform(client, "tickets", frame, "x")
    frame = spark.transform(client, "tickets", frame, "x", output="top", top_causes=1)
    client.train("tickets", planted.texts(500, seed=2))
    null, *rows = frame.collect()
    assert (null.posteriors, null.top) == (None, None)
    np.testing.assert_array_equal([row.posteriors for row in rows], expected)
    assert [row.top for row in rows] == [{f"cause_{p.argmax()}": p.max()} for p in expected]
    with pytest.raises(TypeError, match="'id' is bigint"):
        spark.transform(client, "tickets", session.range(1), "id")


def test_a_line_that_is_not_utf8_fails_no_job(
    session: SparkSession, client: Client, tmp_path: Path
) -> None:
    make_twins(client, NOISY_OR, "tickets")
    word = planted.WORDS[0]
    (tmp_path / "latin-1.txt").write_bytes(f"{word} caf\xe9\n".encode("latin-1"))
    frame = session.read.text(str(tmp_path / "latin-1.txt"))
    frame = frame.withColumn("tokens", functions.split("value", " "))
    for column in ("value", "tokens"):
        (row,) = spark.transform(client, "tickets", frame, column).select("posteriors").collect()
        np.testing.assert_array_equal([row.posteriors], client.posteriors("tickets", [word]))


def test_the_sink_counts_a_replayed_micro_batch_once(
    session: SparkSession, client: Client, tmp_path: Path
) -> None:
    client.create_model("tickets", {"layers": [5]})
    (tmp_path / "in").mkdir()
    write = spark.sink(client, "tickets", "value")

    def write_then_crash(frame: DataFrame, batch_id: int) -> None:
        write(frame, batch_id)
        raise RuntimeError("before Spark commits the batch")

    def run(sink: Any, checkpoint: str) -> int:
        rows = session.readStream.text(str(tmp_path / "in")).writeStream.foreachBatch(sink)
        rows = rows.option("checkpointLocation", str(tmp_path / checkpoint))
        rows.trigger(availableNow=True).start().awaitTermination()
        return client.get_model("tickets").rows_seen

    (tmp_path / "in/first").write_text("\n".join(planted.texts(300)) + "\n")
    with pytest.raises(StreamingQueryException, match="before Spark commits"):
        run(write_then_crash, "checkpoint")
    (tmp_path / "in/second").write_text("\n".join(planted.texts(200, seed=1)) + "\n")
    assert run(write, "checkpoint") == 500
    # A new query counts its batches from 0 again, and they are not taken for a replay.
    assert run(write, "another checkpoint") == 1000


def test_a_worker_killed_in_mid_task_changes_nothing(
    cluster: SparkCluster, client: Client, tmp_path: Path
) -> None:
    make_twins(client, SBN, "calm", "killed")
    frame = frame_of(cluster.session, planted.texts(600, seed=1))
    spark.train_step(client, "calm", frame, "x")
    attempts, go = tmp_path / "attempts", tmp_path / "go"
    attempts.mkdir()

    # A partition is read once to be counted, and stalls when it is read for its statistics.
    def stall(partition: int, texts: Iterator[str]) -> Iterator[tuple[str]]:
        (attempts / f"{partition}-{TaskContext.get().taskAttemptId()}").touch()
        while len(list(attempts.glob(f"{partition}-*"))) > 1 and not go.exists():
            time.sleep(0.05)
        return ((text,) for text in texts)

    texts = cluster.session.sparkContext.parallelize(planted.texts(600, seed=1), 2)
    stalling = texts.mapPartitionsWithIndex(stall).toDF("x string")
    with ThreadPoolExecutor() as pool:
        step = pool.submit(spark.train_step, client, "killed", stalling, "x")
        try:
            eventually(lambda: len(list(attempts.iterdir())) == 4, "a task on each worker")
            cluster.kill_newest_worker()
        finally:
            go.touch()
    assert step.result().rows == 600
    assert len(list(attempts.iterdir())) > 4, "a task ran again"
    assert parameters(client, "killed") == parameters(client, "calm")
