"""Data-parallel training: a round of Spark tasks for each step of stepwise EM.

The driver broadcasts the model. Each task has its local server compute the statistics of one
partition, Spark's tree reduction adds them, and the driver applies the sum. Tasks change nothing,
so Spark may repeat them at will, and the server refuses a sum that is stale or applied already.
"""

import collections
import itertools
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.model_calls import Fields
from beliefnet.spark.columns import ROW, collect_batches, select_rows, to_rows
from beliefnet.spark.model_copy import ModelCopy
from beliefnet.training_calls import Statistics

# Without `step_rows`, an epoch has this many steps, if each then has the least number of rows.
_STEPS_PER_EPOCH = 50
_LEAST_STEP_ROWS = 1000
_MOST_STEP_ROWS = 1_000_000


@dataclass(frozen=True)
class Round:
    """The record of one step."""

    version: int
    rows: int
    # The step was not finite, and was discarded.
    discarded: bool
    # The size of the broadcast, and of the sum of the statistics.
    model_bytes: int
    statistics_bytes: int
    # In all, and of that in the Spark job.
    seconds: float
    job_seconds: float


def train(
    client: Client,
    model: str,
    frame: DataFrame,
    column: str,
    *,
    epochs: int = 1,
    step_rows: int | None = None,
    seed: int = 0,
) -> list[Round]:
    """Trains an existing model, whose step size anneals over the epochs.

    A model that is warming up first builds itself from a random sample, sent through the driver.
    The rounds add no tokens to its vocabulary.

    Args:
        step_rows: Roughly the rows of a step, over all partitions. By default an epoch has 50
            steps, of 1,000 to 1,000,000 rows.
        seed: Chooses the rows of each step.
    """
    if epochs < 1 or (step_rows is not None and step_rows < 1):
        raise ValueError("epochs and step_rows must be at least 1")
    rows = select_rows(frame, column)
    total = rows.count()
    if total == 0:
        raise ValueError(f"the column {column!r} has no rows")
    _end_warm_up(client, model, rows, seed)
    default = min(max(total // _STEPS_PER_EPOCH, _LEAST_STEP_ROWS), _MOST_STEP_ROWS)
    steps = math.ceil(total / (step_rows or default))
    # Sorted by step, the cache is in blocks of which a round reads only its own.
    step_of_row = functions.floor(functions.rand(seed + 1) * steps)
    dealt = rows.withColumn("step", step_of_row).sortWithinPartitions("step").persist()
    try:
        sizes: dict[int, dict[int, int]] = collections.defaultdict(dict)
        groups = dealt.groupBy("step", functions.spark_partition_id()).count()
        for step, partition, size in groups.collect():
            sizes[step][partition] = size
        plan = sorted(sizes) * epochs
        rounds = []
        for done, step in enumerate(plan):
            schedule = v1.Schedule(
                progress=done / len(plan), end_progress=(done + 1) / len(plan), dataset_rows=total
            )
            batch = dealt.where(dealt["step"] == step).select(ROW)
            rounds.append(_round(client, model, batch, sizes[step], schedule, full_batch=False))
        return rounds
    finally:
        dealt.unpersist()


def train_step(
    client: Client,
    model: str,
    frame: DataFrame,
    column: str,
    *,
    schedule: v1.Schedule | Fields | None = None,
    full_batch: bool = False,
) -> Round:
    """Takes one step with all of `frame`, as one server would with the same rows in that order.

    The model must have built itself. `frame` is read twice, so it pays to cache it.
    """
    rows = select_rows(frame, column)
    counted = rows.groupBy(functions.spark_partition_id()).count().collect()
    if not counted:
        raise ValueError(f"the column {column!r} has no rows")
    return _round(client, model, rows, {row[0]: row[1] for row in counted}, schedule, full_batch)


def _end_warm_up(client: Client, model: str, rows: DataFrame, seed: int) -> None:
    wanted = client.get_model(model).warm_up_rows_left
    if wanted > 0:
        with client.open_training_stream(model) as stream:
            for batch in collect_batches(rows.orderBy(functions.rand(seed)).limit(wanted)):
                stream.send(batch)
    client.update(model)  # Under manual updates, rows may be waiting.


def _round(
    client: Client,
    model: str,
    rows: DataFrame,
    sizes: Mapping[int, int],
    schedule: v1.Schedule | Fields | None,
    full_batch: bool,
) -> Round:
    """`sizes` has the number of rows in each partition that has any."""
    start = time.monotonic()
    version = client.get_model(model).version
    model_file = client.export_model(model)
    copy = ModelCopy(rows.sparkSession.sparkContext, model_file, slot="training")
    job_start = time.monotonic()
    try:
        parts = _compute(copy, rows, sizes)
    finally:
        copy.destroy()
    job_seconds = time.monotonic() - job_start
    total = parts[0] if len(parts) == 1 else client.compute_statistics(model, version, add=parts)
    if total.rows != sum(sizes.values()):
        raise RuntimeError(
            f"a step of {sum(sizes.values())} rows now has {total.rows}: the DataFrame gives other "
            "rows each time it is computed, so write it out or checkpoint it first"
        )
    applied = client.apply_statistics(model, total, schedule=schedule, full_batch=full_batch)
    return Round(
        version=applied.version,
        rows=applied.rows,
        discarded=applied.discarded,
        model_bytes=len(model_file),
        statistics_bytes=len(total.data),
        seconds=time.monotonic() - start,
        job_seconds=job_seconds,
    )


def _compute(copy: ModelCopy, rows: DataFrame, sizes: Mapping[int, int]) -> list[Statistics]:
    """The sets at the top of the tree, which the model's own server adds."""
    partitions = sorted(sizes)
    starts = itertools.accumulate((sizes[partition] for partition in partitions), initial=0)
    first_rows = dict(zip(partitions, starts, strict=False))

    def compute(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next(batches, None)
        task = TaskContext.get()
        if first is None or task is None:
            return
        local, version = copy.open()
        statistics = local.compute_statistics(
            copy.name,
            version,
            (to_rows(batch[ROW]) for batch in itertools.chain([first], batches)),
            first_row=first_rows.get(task.partitionId(), 0),
        )
        yield pa.record_batch({"rows": [statistics.rows], "data": [statistics.data]})

    def add(left: list[Statistics], right: list[Statistics]) -> list[Statistics]:
        if TaskContext.get() is None:
            return left + right
        local, version = copy.open()
        return [local.compute_statistics(copy.name, version, add=left + right)]

    computed = rows.mapInArrow(compute, "rows long, data binary").rdd
    parts: list[Statistics] = computed.map(lambda r: [Statistics(r[0], bytes(r[1]))]).treeReduce(
        add
    )
    return parts
