"""A Structured Streaming sink that trains a model."""

import logging
from collections.abc import Callable

from pyspark.sql import DataFrame, functions

from beliefnet.client import Client
from beliefnet.spark.columns import ROW, collect_batches, select_rows

# A row's offset is its micro-batch's id, followed by this many bits of its place there.
_PLACE_BITS = 32


def sink(client: Client, model: str, column: str) -> Callable[[DataFrame, int], None]:
    """A function for `writeStream.foreachBatch`, by which each row counts once.

    Rows pass through the driver to the model's server, so its vocabulary keeps growing. The source
    is "spark/" and the query's id, which lasts as long as the query's checkpoint.
    """

    def write(frame: DataFrame, batch_id: int) -> None:
        query = frame.sparkSession.sparkContext.getLocalProperty("sql.streaming.queryId")
        if query is None:
            raise RuntimeError("a sink must be called by foreachBatch, in the thread that it uses")
        # A micro-batch that is replayed has the same rows, but only a sort gives the same order.
        rows = select_rows(frame, column).orderBy(functions.xxhash64(ROW), ROW)
        with client.open_training_stream(
            model, source=f"spark/{query}", first_offset=batch_id << _PLACE_BITS
        ) as stream:
            for batch in collect_batches(rows):
                stream.send(batch)
            summary = stream.finish(end_warm_up=False)
        if summary.first_rejection is not None:
            logging.getLogger("beliefnet").warning(
                "micro-batch %d: %d bad rows were left out, such as %s",
                batch_id,
                summary.rejected_rows,
                summary.first_rejection.message,
            )

    return write
