"""Reads `packed` answers into arrays.

An array has at least `columns` columns, and more if the model has grown since they were counted.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from beliefnet.descriptors import define_messages
from beliefnet.errors import row_error

if TYPE_CHECKING:
    from scipy import sparse

PackedStreamResponse: Any
define_messages("beliefnet.python", globals())


def dense_matrix(replies: Iterable[Any], rows: int, columns: int) -> NDArray[np.float32]:
    matrix = np.zeros((rows, columns), dtype=np.float32)
    begin = 0
    for block in _blocks(replies, columns):
        if block.shape[1] > matrix.shape[1]:
            matrix = np.pad(matrix, ((0, 0), (0, block.shape[1] - matrix.shape[1])))
        block.toarray(out=matrix[begin : begin + block.shape[0]])
        begin += block.shape[0]
    return matrix


def sparse_matrix(replies: Iterable[Any], columns: int) -> sparse.csr_matrix:
    from scipy import sparse

    blocks = list(_blocks(replies, columns))
    for block in blocks:
        block.resize(block.shape[0], blocks[-1].shape[1])
    return sparse.vstack(blocks, format="csr")


def _blocks(replies: Iterable[Any], columns: int) -> Iterator[sparse.csr_matrix]:
    """Yields a matrix for each reply, at least as wide as the one before."""
    from scipy import sparse  # It doubles the time of `import beliefnet`.

    first_row = 0
    for reply in replies:
        results = list(reply.response.results)
        values = [result.probabilities for result in results]
        lengths = np.fromiter(map(len, values), np.int64, len(values)) // 4
        for index in np.flatnonzero(lengths == 0).tolist():
            if results[index].HasField("status"):
                raise row_error(results[index].status, first_row + index)
        ids = decode_varints(b"".join([result.cause_ids for result in results]))
        columns = max(columns, int(ids.max(initial=-1)) + 1)
        starts = np.concatenate(([0], np.cumsum(lengths)))
        data = np.frombuffer(b"".join(values), "<f4")
        yield sparse.csr_matrix((data, ids, starts), shape=(len(results), columns))
        first_row += len(results)


def decode_varints(encoded: bytes) -> NDArray[np.int32]:
    """Each number is groups of seven bits, lowest first; only its last byte is below 128."""
    groups = np.frombuffer(encoded, np.uint8)
    is_last = groups < 128
    numbers = groups.astype(np.int32)
    if is_last.all():
        return numbers
    # A sweep folds each byte into the one before it, and a number ends up in its first byte.
    low_bits = numbers[:-1] & 127
    continues = (~is_last[:-1]).astype(np.int32)
    unfinished = ~is_last
    while unfinished.any():
        numbers[:-1] = low_bits | (numbers[1:] * continues) << 7
        unfinished = unfinished[:-1] & unfinished[1:]
    is_first = np.concatenate(([True], is_last[:-1]))
    firsts: NDArray[np.int32] = numbers[is_first]
    return firsts
