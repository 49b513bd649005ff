"""BeliefNetwork behaves as scikit-learn's own transformers do."""

import gc
import json
import pickle
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from table import Table

import planted
from beliefnet import BeliefnetError, BeliefNetwork, Client
from server_process import ServerProcess

X, _ = planted.tickets(1000)
TEXTS = planted.texts(1000)


def small(**parameters: Any) -> BeliefNetwork:
    return BeliefNetwork(**{"layers": [5], "epochs": 5, **parameters})


@pytest.mark.parametrize(
    "steps",
    [
        [BeliefNetwork()],
        [CountVectorizer(), BeliefNetwork("sbn", layers=[10])],
        [BeliefNetwork("sbn", layers=[10], likelihood="softmax")],
    ],
    ids=["noisy-or", "sbn", "softmax"],
)
def test_a_pipeline_recovers_the_planted_topics(steps: list[Any]) -> None:
    pipeline = make_pipeline(*steps, LogisticRegression()).fit(TEXTS, planted.tickets(1000)[1])
    assert pipeline.score(planted.texts(500, seed=1), planted.tickets(500, seed=1)[1]) > 0.85


def test_a_grid_search_prefers_enough_causes() -> None:
    search = GridSearchCV(small(), {"layers": [[1], [5]]}, cv=2, error_score="raise").fit(X)
    assert search.best_params_ == {"layers": [5]}


def test_outputs_have_the_usual_shapes() -> None:
    model = small()
    causes = model.fit_transform(iter(planted.token_lists(X)))
    assert (causes.shape, causes.dtype) == ((1000, 5), np.float32)
    assert list(model.get_feature_names_out()) == [f"cause_{i}" for i in range(5)]
    assert model.n_components_ == len(model.causes()) == 5
    assert not hasattr(model, "n_features_in_")
    assert model.score(TEXTS) == pytest.approx(model.score_samples(TEXTS).mean())
    assert model.perplexity(TEXTS) == pytest.approx(np.exp(-model.score(TEXTS) * 1000 / X.nnz))


def test_fit_starts_afresh_and_is_repeatable() -> None:
    model = small().fit(X)
    first = model.transform(X)
    model.partial_fit(X[:100])
    assert not np.array_equal(model.transform(X), first)
    np.testing.assert_array_equal(model.fit(X.toarray()).transform(X), first)
    assert model.n_features_in_ == X.shape[1]
    with pytest.raises(NotFittedError):
        clone(model).transform(X)


def test_small_batches_add_up_before_the_first_query() -> None:
    at_once, piecemeal = small().partial_fit(X), small()
    for begin in range(0, 1000, 50):
        piecemeal.partial_fit(X[begin : begin + 50])
    np.testing.assert_array_equal(piecemeal.transform(X), at_once.transform(X))


def test_a_pickle_is_independent_and_a_saved_file_suits_the_command_line(tmp_path: Path) -> None:
    model = small().fit(TEXTS)
    before = model.transform(TEXTS)
    pickled = pickle.dumps(model)
    model.save(tmp_path / "model")
    model.partial_fit(TEXTS)
    del model
    np.testing.assert_array_equal(pickle.loads(pickled).transform(TEXTS), before)
    loaded = BeliefNetwork().load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(TEXTS), before)
    (tmp_path / "rows.txt").write_text("\n".join(TEXTS[:3]))
    command = ["beliefnet", "evaluate", "model", "rows.txt", "--json"]
    printed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert printed["log_likelihood"] == pytest.approx(loaded.score(TEXTS[:3]))


def test_fit_never_replaces_another_model_unasked(server: ServerProcess, client: Client) -> None:
    owner = small(server=server.address, name="tickets").fit(X).fit(X)
    other = clone(owner)
    with pytest.raises(ValueError, match="overwrite=True"):
        other.fit(X)
    np.testing.assert_array_equal(other.transform(X), owner.transform(X))
    other.partial_fit(X[:10]).partial_fit(X[:10])
    assert client.get_model("tickets").rows_seen == 5020
    with pytest.raises(ValueError, match="overwrite=True"):
        other.fit(X)
    other.set_params(overwrite=True, layers=[2]).fit(X)
    del owner, other
    gc.collect()
    assert [(m.name, m.cause_count) for m in client.list_models()] == [("models/tickets", 2)]


def test_a_named_model_loads_its_own_file(server: ServerProcess, tmp_path: Path) -> None:
    owner = small(server=server.address, name="reloaded").fit(X)
    before = owner.transform(X)
    owner.save(tmp_path / "model")
    np.testing.assert_array_equal(
        owner.partial_fit(X).load(tmp_path / "model").transform(X), before
    )


def test_bad_input_is_named_and_changes_nothing() -> None:
    model = small().fit(X)
    before = model.transform(X)
    bad = X[:5].toarray().astype(float)
    bad[3, 2] = np.nan
    for method in (model.fit, model.partial_fit, model.transform, model.score):
        with pytest.raises(ValueError, match=r"row 3\b.*nan"):
            method(bad)
    for method in (model.partial_fit, model.transform):
        with pytest.raises(ValueError, match="X has 4 features, but the model has 30"):
            method(X[:, :4])
        with pytest.raises(ValueError, match="X must be a matrix"):
            method(TEXTS)
    with pytest.raises(ValueError, match="X is empty"):
        model.fit([])
    np.testing.assert_array_equal(model.transform(X), before)


def test_columns_keep_their_meaning() -> None:
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(X.toarray() > 0, columns=planted.WORDS).astype({"disk": int})
    for model in (small().fit(table), small().partial_fit(table).partial_fit(table)):
        np.testing.assert_array_equal(model.transform(table), model.transform(TEXTS))
        backwards = table[planted.WORDS[::-1]]
        np.testing.assert_array_equal(model.transform(backwards), model.transform(TEXTS))


def test_columns_named_like_numbers_go_by_name() -> None:
    table = Table(X.toarray(), map(str, range(30)))
    for model in (small().fit(table), small().fit(X)):
        np.testing.assert_array_equal(model.transform(table.backwards()), model.transform(X))


def test_a_named_estimator_follows_a_model_that_is_replaced(client: Client) -> None:
    table = Table(X.toarray(), planted.WORDS)
    first = small(server=client, name="tickets", layers=[2]).fit(table).partial_fit(table)
    first.transform(table)
    second = small(server=client, name="tickets", overwrite=True).fit(table.backwards())
    np.testing.assert_array_equal(first.transform(table), second.transform(TEXTS))
    client.delete_model("tickets")
    client.create_model("tickets", {"graph": planted.CLINIC})
    assert first.transform(["fever"]).shape == (1, first.n_components_) == (1, 2)
    assert first.n_features_in_ == 2


def test_outputs_are_those_of_the_pinned_version(client: Client) -> None:
    model = small(server=client, name="tickets").fit(X)
    before = model.transform(X)
    client.pin_model("tickets", client.create_checkpoint("tickets").version)
    model.set_params(layers=[2]).fit(X[:, :12]).partial_fit(X[:, :12].toarray())
    np.testing.assert_array_equal(model.transform(X), before)
    assert model.n_components_ == len(model.get_feature_names_out()) == 5
    assert model.n_features_in_ == 30


def test_only_an_estimator_that_gave_rows_ends_warm_up(client: Client) -> None:
    writer = small(server=client, name="tickets").partial_fit(TEXTS[:100])
    reader = clone(writer)
    with pytest.raises(BeliefnetError, match="FAILED_PRECONDITION"):
        reader.transform(TEXTS)
    np.testing.assert_array_equal(writer.transform(TEXTS), reader.transform(TEXTS))


def test_one_string_in_the_spec_is_a_list_of_one(client: Client) -> None:
    small(server=client, name="tickets", spec={"tokenizer": {"stop_words": "toner"}}).fit(TEXTS)
    assert client.get_model("tickets").spec.tokenizer.stop_words == ["toner"]


def test_components_hold_the_edges_to_features() -> None:
    model = small().fit(X)
    strongest = [{int(f.name) for f in cause.top_features} for cause in model.causes(top=6)]
    assert model.components_.shape == (5, 30)
    assert [set(row.argsort()[-6:]) for row in model.components_.toarray()] == strongest


def test_rows_that_the_server_leaves_out_are_reported() -> None:
    rows = planted.token_lists(X)
    rows[17] = [""]
    with pytest.warns(UserWarning, match="1 bad rows were left out, such as row 17: "):
        small().fit(rows)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kind": "lda"}, "kind is 'lda'"),
        ({"likelihood": "softmax"}, "needs kind"),
        ({"spec": {"sbn": {"samples": 2}}}, "other kind"),
        ({"epochs": 0}, "epochs is 0"),
        ({"name": "tickets"}, "needs a server"),
    ],
)
def test_bad_parameters_are_named(parameters: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        small(**parameters).fit(X)
