"""Posteriors for every row of a DataFrame, computed on the executors."""

import secrets

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from beliefnet.client import Client
from beliefnet.query_calls import Method
from beliefnet.spark.columns import row_column, to_rows
from beliefnet.spark.model_copy import ModelCopy


def transform(
    client: Client,
    model: str,
    frame: DataFrame,
    column: str,
    *,
    output: str = "posteriors",
    method: Method = "variational",
    top_causes: int | None = None,
) -> DataFrame:
    """Adds a column with the probability of each cause, which is null where `column` is.

    Every row is answered by the version that serves now, however late the result is computed.
    `frame` may be a streaming one.

    Args:
        output: The new column: an array<float> in the order of cause ids.
        top_causes: Makes it a map<string, float> of this many of the likeliest causes, by name.
    """
    if top_causes is not None and top_causes < 1:
        raise ValueError(f"top_causes is {top_causes} but must be at least 1")
    source = row_column(frame, column)
    state = client.get_model(model)
    pinned = state.pinned_version if state.HasField("pinned_version") else None
    model_file = client.export_model(model, pinned)
    copy = ModelCopy(frame.sparkSession.sparkContext, model_file, slot=secrets.token_hex(12))

    def dense(array: pa.Array) -> pa.Array:
        local, _ = copy.open()
        matrix = local.posteriors(copy.name, to_rows(array), method=method)
        starts = np.arange(len(matrix) + 1) * matrix.shape[1]
        return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), matrix.ravel())

    def likeliest(array: pa.Array) -> pa.Array:
        local, _ = copy.open()
        names = pa.array([cause.name for cause in local.describe_causes(copy.name, top=1)])
        matrix = local.sparse_posteriors(
            copy.name, to_rows(array), method=method, top_causes=top_causes or 0
        )
        return pa.MapArray.from_arrays(matrix.indptr, names.take(matrix.indices), matrix.data)

    def answer(array: pa.Array) -> pa.Array:
        known = array.is_valid().to_numpy(zero_copy_only=False)
        answers = (dense if top_causes is None else likeliest)(array.drop_null())
        return answers.take(pa.array(np.cumsum(known) - 1, mask=~known))

    result_type = "array<float>" if top_causes is None else "map<string, float>"
    return frame.withColumn(output, functions.arrow_udf(answer, result_type)(source))
