"""A matrix's columns reach the features that the caller means, in every call."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from scipy import sparse
from table import Table

import planted
from beliefnet import Client, Rows


def learned(client: Client, rows: Any) -> Any:
    client.import_model("copy", client.export_model("clinic"), replace=True)
    version = client.train("copy", rows).version
    return client.export_graph("copy", min_version=version)


CALLS: dict[str, Callable[[Client, Any], Any]] = {
    "train": learned,
    "infer": lambda c, rows: c.infer("clinic", rows),
    "infer_stream": lambda c, rows: list(c.infer_stream("clinic", [rows])),
    "posteriors": lambda c, rows: c.posteriors("clinic", rows).tolist(),
    "sparse_posteriors": lambda c, rows: c.sparse_posteriors("clinic", rows).toarray().tolist(),
    "evaluate": lambda c, rows: c.evaluate("clinic", rows),
    "statistics": lambda c, rows: c.compute_statistics("clinic", 1, [rows]),
}


@pytest.fixture
def clinic(client: Client) -> Client:
    client.create_model("clinic", {"graph": planted.CLINIC})
    return client


def test_every_call_matches_names_and_checks_widths(clinic: Client) -> None:
    for name, call in CALLS.items():
        named = call(clinic, Table([[1, 0]], ["cough", "fever"]))
        assert named == call(clinic, [[0, 1]]) != call(clinic, [[1, 0]]), name
        for ids in ([[1]], np.array([[0, 1, 0]])):
            with pytest.raises(ValueError, match="has 2 features; send lists of feature ids as"):
                call(clinic, ids)


def test_held_out_columns_go_by_name(client: Client) -> None:
    table = Table(planted.tickets(200)[0].toarray(), planted.WORDS)
    client.create_model("tickets", {"layers": [5], "features": {"names": planted.WORDS}})
    client.train("tickets", table.backwards())
    seen, held_out = (Table(np.eye(30)[[word]], planted.WORDS) for word in (0, 1))
    by_name = client.evaluate("tickets", seen, held_out.backwards())
    assert by_name == client.evaluate("tickets", [["disk"]], [["storage"]])


def test_columns_that_do_not_fit_are_named(clinic: Client) -> None:
    for columns, message in [
        (["fever", "couhg"], "no feature for the column 'couhg'"),
        (["cough"], "no column for the model's feature 'fever'"),
        (["cough", "cough"], "2 columns are named 'cough'"),
    ]:
        with pytest.raises(ValueError, match=message):
            clinic.infer("clinic", Table([[1] * len(columns)], columns))


def test_a_missing_column_may_be_unobserved(clinic: Client) -> None:
    table = Rows(Table([[0]], ["cough"]), ids=["ann"], unlisted="unobserved")
    evidence = Rows(evidence=[{"absent": "cough"}], ids=["ann"], unlisted="unobserved")
    assert clinic.infer("clinic", table) == clinic.infer("clinic", evidence)


def test_a_sparse_matrix_may_be_narrower_than_the_model(clinic: Client) -> None:
    assert clinic.infer("clinic", sparse.csr_matrix([[1]])) == clinic.infer("clinic", [["fever"]])


def test_an_open_vocabulary_takes_column_names_as_tokens(client: Client) -> None:
    matrix, _ = planted.tickets(200)
    for model, rows in [
        ("table", Table(matrix.toarray() > 0, planted.WORDS)),
        ("tokens", planted.token_lists(matrix)),
    ]:
        client.create_model(model, {"layers": [5]})
        client.train(model, rows)
    assert client.export_graph("table") == client.export_graph("tokens")
