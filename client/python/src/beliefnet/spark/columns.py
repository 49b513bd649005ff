"""Reads rows from a DataFrame's column, through Arrow."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import ArrayType, StringType
from scipy import sparse

from beliefnet.rows import Rows

# The name of the column that `select_rows` leaves.
ROW = "row"


def row_column(frame: DataFrame, column: str) -> Column:
    """The column in a type that `to_rows` reads."""
    kind = frame.select(column).schema[0].dataType
    if isinstance(kind, VectorUDT):
        return functions.unwrap_udt(frame[column])
    # Spark reads a file's bytes into strings unchecked, and Arrow refuses those that are not UTF-8.
    if isinstance(kind, StringType):
        return functions.make_valid_utf8(frame[column])
    if isinstance(kind, ArrayType) and isinstance(kind.elementType, StringType):
        # `split` leaves empty strings, which are not tokens.
        tokens = functions.array_remove(functions.array_compact(frame[column]), "")
        return functions.transform(tokens, functions.make_valid_utf8)
    raise TypeError(
        f"the column {column!r} is {kind.simpleString()} but must be string, array<string> or a "
        "pyspark.ml vector"
    )


def select_rows(frame: DataFrame, column: str) -> DataFrame:
    """The one column, less its nulls."""
    return frame.select(row_column(frame, column).alias(ROW)).where(functions.col(ROW).isNotNull())


def to_rows(array: pa.Array) -> Rows:
    """`array` has no nulls."""
    return Rows(_matrix(array) if pa.types.is_struct(array.type) else array.to_pylist())


def collect_batches(frame: DataFrame) -> Iterator[Rows]:
    """Brings the result of `select_rows` to the driver in order, a partition at a time."""

    def encode(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            out = pa.BufferOutputStream()
            with pa.ipc.new_stream(out, batch.schema) as writer:
                writer.write_batch(batch)
            yield pa.record_batch({"batch": [out.getvalue().to_pybytes()]})

    for (encoded,) in frame.mapInArrow(encode, "batch binary").toLocalIterator():
        yield to_rows(pa.ipc.open_stream(encoded).read_next_batch()[ROW])


def _matrix(vectors: pa.StructArray) -> sparse.csr_matrix:
    """A vector has `values` and, unless it is dense, their `indices` and its `size`."""
    values, indices = vectors.field("values"), vectors.field("indices")
    lengths = values.value_lengths().to_numpy()
    starts = np.concatenate(([0], np.cumsum(lengths)))
    is_sparse = indices.is_valid().to_numpy(zero_copy_only=False)
    columns = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    columns[np.repeat(is_sparse, lengths)] = indices.flatten().to_numpy()
    shape = (len(vectors), int(columns.max(initial=0)) + 1)
    matrix = sparse.csr_matrix((values.flatten().to_numpy(), columns, starts), shape, copy=True)
    matrix.eliminate_zeros()
    return matrix
