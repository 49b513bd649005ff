"""Encoding and decoding, against protobuf's own."""

from collections import Counter
from typing import Any

import numpy as np
import pytest
from scipy import sparse

from beliefnet import Rows, v1
from beliefnet.connection import PART_BYTES
from beliefnet.posterior_matrix import PackedStreamResponse, dense_matrix, sparse_matrix


def messages_of(rows: Rows) -> list[v1.Rows]:
    messages = []
    for begin, end in rows.cuts():
        messages.append(v1.Rows())
        rows.write(begin, end, messages[-1])
    return messages


@pytest.mark.parametrize(
    "convert",
    [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, np.asarray, np.ndarray.tolist],
)
def test_every_kind_of_matrix_gives_the_same_message(convert: Any) -> None:
    dense = np.array([[0, 2.5, 0], [0, 0, 0], [1, 0, 3]])
    (message,) = messages_of(Rows(convert(dense)))
    expected = v1.SparseRows(row_starts=[0, 1, 1, 3], feature_ids=[1, 0, 2], counts=[2.5, 1, 3])
    assert message.sparse == expected


def test_token_collections_keep_counts_and_sets_get_a_fixed_order() -> None:
    rows = [["b", "a"], ("c",), {"z", "y", "x"}, Counter("aab"), [], np.array(["d"])]
    (message,) = messages_of(Rows(iter(rows)))
    assert [(list(row.tokens), list(row.counts)) for row in message.tokens.rows] == [
        (["b", "a"], []),
        (["c"], []),
        (["x", "y", "z"], []),
        (["a", "b"], [2, 1]),
        ([], []),
        (["d"], []),
    ]


def test_messages_are_bounded_and_keep_every_row_with_its_id() -> None:
    texts = ["x" * size for size in np.random.default_rng(1).integers(200_000, size=60)]
    texts[7] = "y" * (2 * PART_BYTES)
    order = np.random.default_rng(2).permutation(60)
    messages = messages_of(Rows(texts, ids=map(str, range(60))).take(order))
    assert all(m.ByteSize() <= PART_BYTES or len(m.ids) == 1 for m in messages)
    sent = [pair for m in messages for pair in zip(m.ids, m.text.rows, strict=True)]
    assert sent == [(str(index), texts[index]) for index in order]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("one text", "list of rows but got one str"),
        (["text", None], "row 1 is of type NoneType"),
        ([float("nan"), "text"], "row 0 is of type float"),
        ([b"bytes"], "row 0 is of type bytes"),
        ([["token"], "text"], "row 1 is of type str"),
        ([["a"], ["b", 3]], "row 1 has a token that is not a string"),
        ([[1, 2], [3]], "must be those of a matrix"),
        (np.array([["a column"], ["of text"]], dtype=object), "pass one column"),
        (np.zeros((2, 2, 2)), "not 3 of float64"),
        (np.zeros(3), "row 0 is of type float"),
    ],
)
def test_ambiguous_input_is_refused_by_name(data: Any, message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        Rows(data)


def test_lists_that_do_not_fit_together_are_refused() -> None:
    with pytest.raises(ValueError, match="2 rows but 1 ids"):
        Rows(["a", "b"], ids=["a"])


@pytest.mark.parametrize("columns", [100, 300, 20_000, 3_000_000])
def test_packed_answers_decode_as_protobuf_encodes_them(columns: int) -> None:
    random = np.random.default_rng(columns)
    expected = sparse.lil_matrix((40, columns), dtype=np.float32)
    replies = []
    for first in (0, 20):
        reply = v1.InferStreamResponse()
        for row in range(first, first + 20):
            ids = (columns ** random.random(random.integers(12)) - 1).astype(int)
            ids = np.unique(ids).tolist()
            values = random.random(len(ids), dtype=np.float32).tolist()
            expected[row, ids] = values
            reply.response.results.add(id="x", converged=True, cause_ids=ids, probabilities=values)
        replies.append(PackedStreamResponse.FromString(reply.SerializeToString()))
    assert (sparse_matrix(replies, columns) != expected).nnz == 0


def test_no_cause_is_cut_off_when_the_model_grows_during_a_query() -> None:
    replies = []
    for cause in (0, 2, 1):
        reply = v1.InferStreamResponse()
        reply.response.results.add(cause_ids=[cause], probabilities=[1])
        replies.append(PackedStreamResponse.FromString(reply.SerializeToString()))
    expected = np.eye(3)[[0, 2, 1]]
    np.testing.assert_array_equal(dense_matrix(replies, 3, 1), expected)
    np.testing.assert_array_equal(sparse_matrix(replies, 1).toarray(), expected)


def test_among_unobserved_features_a_dense_zero_is_absent_and_nan_is_unobserved() -> None:
    (message,) = messages_of(Rows([[0, 1, np.nan], [np.nan] * 3], unlisted="unobserved"))
    assert message.sparse == v1.SparseRows(row_starts=[0, 2, 2], feature_ids=[0, 1], counts=[0, 1])
