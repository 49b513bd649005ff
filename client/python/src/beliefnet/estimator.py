"""A scikit-learn estimator whose model lives on a server."""

from __future__ import annotations

import math
import os
import secrets
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.connection import FilePath
from beliefnet.errors import row_error
from beliefnet.messages import make_message
from beliefnet.model_calls import Fields, serving
from beliefnet.model_handle import ModelHandle
from beliefnet.query_calls import Method
from beliefnet.rows import Rows, RowsLike, as_rows
from beliefnet.training_stream import TrainingSummary

Kind = Literal["noisy-or", "sbn"]
Likelihood = Literal["bernoulli", "softmax", "negative-binomial"]

# Without `epochs`, `fit` makes enough passes to show the model about this many rows.
_DEFAULT_ROWS = 300_000
_DEFAULT_EPOCHS = range(3, 51)


class BeliefNetwork(TransformerMixin, BaseEstimator):
    """Learns hidden causes, and transforms a row into the probability of each.

    `X` is a list of texts, a list of token lists, or a sparse or dense matrix of counts.

    Args:
        kind: A noisy-OR network or a sigmoid belief network.
        layers: Causes in each layer, nearest the data first. By default the model chooses.
        likelihood: For an SBN: "bernoulli" (the default) for binary rows, the others for counts.
        epochs: Passes that `fit` makes. By default from 50 for a small `X` down to 3.
        method: How `transform` infers; see `v1.Method`.
        random_state: The same seed and rows give the same model.
        spec: Further fields of `v1.ModelSpec`, such as `seed_topics` or `graph`.
        server: An address or a `Client`. By default a `LocalServer`, which needs the program
            `beliefnet-server` on this machine.
        name: The model's name on `server`, where it stays. The estimator takes up a model of that
            name without `fit`. With no name, the model goes with the estimator, into its pickle.
        overwrite: Lets `fit` and `load` replace a named model that this estimator did not make.
    """

    def __init__(
        self,
        kind: Kind = "noisy-or",
        *,
        layers: Sequence[int] | None = None,
        likelihood: Likelihood | None = None,
        epochs: int | None = None,
        method: Method = "variational",
        random_state: int | None = 0,
        spec: v1.ModelSpec | Fields | None = None,
        server: str | Client | None = None,
        name: str | None = None,
        overwrite: bool = False,
    ) -> None:
        self.kind = kind
        self.layers = layers
        self.likelihood = likelihood
        self.epochs = epochs
        self.method = method
        self.random_state = random_state
        self.spec = spec
        self.server = server
        self.name = name
        self.overwrite = overwrite

    def fit(self, X: RowsLike, y: object = None) -> BeliefNetwork:
        """Trains a new model, which takes the place of the old one once it is complete."""
        rows = _training_rows(X)
        spec, epochs = self._spec(rows), self._epochs(len(rows))
        replace = self._may_replace()
        named = ModelHandle(self.server, self.name) if self.name is not None else None
        if named is not None and not replace and named.exists():
            raise ValueError(
                f"the model {self.name!r} exists, and fit starts afresh: pass overwrite=True to "
                "replace it, or call partial_fit to continue it"
            )
        draft = ModelHandle(self.server)
        draft.client.create_model(draft.name, spec)
        draft.check_fit(rows, ignore_pin=True)
        _warn_of_rejections(draft.train_passes(rows, epochs, spec.seed))
        if named is not None:
            named.restore(draft.export(), replace=replace)
        self._handle = named or draft
        return self

    def partial_fit(self, X: RowsLike, y: object = None) -> BeliefNetwork:
        """Learns from the rows once. Small batches add up until this estimator's first query."""
        rows = _training_rows(X)
        handle = self._held() or ModelHandle(self.server, self.name)
        if handle is not self._held() and not handle.exists():
            handle.client.create_model(handle.name, self._spec(rows))
            handle.made_here = True
        self._handle = handle
        handle.check_fit(rows, ignore_pin=True)
        _warn_of_rejections(handle.train_once(rows))
        return self

    def fit_transform(self, X: RowsLike, y: object = None) -> NDArray[np.float32]:
        rows = as_rows(X)  # X may be an iterator.
        return self.fit(rows).transform(rows)

    def transform(self, X: RowsLike) -> NDArray[np.float32]:
        """The probability of each cause (column) in each row."""
        handle, rows = self._query(X)
        return handle.client.posteriors(
            handle.name, rows, method=self.method, min_version=handle.min_version()
        )

    def score_samples(self, X: RowsLike) -> NDArray[np.float64]:
        """The log-likelihood of each row in nats, by the model's default `v1.Estimator`."""
        results = self._evaluate(X).results
        return np.array([result.log_likelihood for result in results], dtype=np.float64)

    def score(self, X: RowsLike, y: object = None) -> float:
        """The mean of `score_samples`. Higher is better."""
        return self._total(X, "log_likelihood")

    def perplexity(self, X: RowsLike) -> float:
        """Lower is better; `v1.Denominator` says what it is per."""
        return self._total(X, "perplexity")

    def causes(self, top: int = 10) -> list[v1.Cause]:
        """The cause of each column of `transform`, with its top features."""
        handle = self._fitted()
        return handle.client.describe_causes(handle.name, top=top, min_version=handle.min_version())

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([cause.name for cause in self.causes(top=1)], dtype=object)

    @property
    def components_(self) -> sparse.csr_matrix:
        """The value of the edge from each cause (row) to each feature, as in `v1.Edge`."""
        handle = self._fitted()
        graph = handle.client.export_graph(handle.name, min_version=handle.min_version())
        ids = {node.name: index for index, node in enumerate(graph.nodes)}
        features = sum(node.role == v1.ROLE_OBSERVED for node in graph.nodes)
        ends = [ids[e.parent] for e in graph.edges], [ids[e.child] for e in graph.edges]
        edges = sparse.csr_matrix(([e.value for e in graph.edges], ends), (len(ids), len(ids)))
        return edges[features:, :features]

    @property
    def n_components_(self) -> int:
        """The number of causes. Without `layers`, `partial_fit` may add to them."""
        return int(serving(self._fitted().model()).cause_count)

    @property
    def n_features_in_(self) -> int:
        """The number of features, for a model whose features are fixed."""
        model = self._fitted().model()
        if model.open_vocabulary:
            raise AttributeError("a model with an open vocabulary has no n_features_in_")
        return int(serving(model).feature_count)

    def save(self, path: FilePath) -> None:
        """Writes the model file that the command line and the server also read."""
        handle = self._fitted()
        handle.end_warm_up()
        draft = Path(f"{os.fspath(path)}.{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("wb") as file:
                file.write(handle.export())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def load(self, path: FilePath) -> BeliefNetwork:
        """Takes up a model file, as if `fit` had made it. The parameters stay as they are."""
        handle = ModelHandle(self.server, self.name)
        handle.restore(Path(path).read_bytes(), replace=self._may_replace())
        self._handle = handle
        return self

    def __sklearn_is_fitted__(self) -> bool:
        try:
            self._fitted()
        except NotFittedError:
            return False
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _held(self) -> ModelHandle | None:
        """The model in hand, unless `set_params` has since named another."""
        handle: ModelHandle | None = getattr(self, "_handle", None)
        return handle if handle is not None and handle.is_at(self.server, self.name) else None

    def _may_replace(self) -> bool:
        held = self._held()
        return self.overwrite or (held is not None and held.made_here)

    def _fitted(self) -> ModelHandle:
        handle = self._held()
        if handle is None:
            handle = ModelHandle(self.server, self.name) if self.name is not None else None
            if handle is None or not handle.exists():
                raise NotFittedError("there is no model yet: call fit, partial_fit or load first")
            self._handle = handle
        return handle

    def _query(self, X: RowsLike) -> tuple[ModelHandle, Rows]:
        handle, rows = self._fitted(), as_rows(X)
        handle.end_warm_up()
        handle.check_fit(rows, ignore_pin=False)
        return handle, rows

    def _evaluate(self, X: RowsLike) -> v1.EvaluateResponse:
        handle, rows = self._query(X)
        response = handle.client.evaluate(handle.name, rows, min_version=handle.min_version())
        if response.total.rows < len(rows):
            for index, result in enumerate(response.results):
                if result.HasField("status"):
                    raise row_error(result.status, index)
        return response

    def _total(self, X: RowsLike, field: str) -> float:
        total = self._evaluate(X).total
        if not total.HasField(field):
            raise ValueError(f"there is no {field}: X has no rows or no known features")
        return float(getattr(total, field))

    def _epochs(self, rows: int) -> int:
        if self.epochs is None:
            wanted = math.ceil(_DEFAULT_ROWS / rows)
            return min(max(wanted, _DEFAULT_EPOCHS[0]), _DEFAULT_EPOCHS[-1])
        if self.epochs < 1:
            raise ValueError(f"epochs is {self.epochs} but must be at least 1")
        return self.epochs

    def _spec(self, rows: Rows) -> v1.ModelSpec:
        seed = secrets.randbits(63) if self.random_state is None else self.random_state
        spec = v1.ModelSpec(layers=self.layers, seed=seed)
        if self.kind not in ("noisy-or", "sbn"):
            raise ValueError(f'kind is {self.kind!r} but must be "noisy-or" or "sbn"')
        family = self.kind.replace("-", "_")
        getattr(spec, family).SetInParent()
        if self.likelihood is not None:
            if self.kind != "sbn":
                raise ValueError('likelihood needs kind="sbn": noisy-OR rows are binary')
            name = f"LIKELIHOOD_{self.likelihood.upper().replace('-', '_')}"
            spec.sbn.MergeFrom(v1.SbnOptions(likelihood=name))
        spec.MergeFrom(make_message(v1.CreateModelRequest, {"spec": self.spec}).spec)
        if spec.WhichOneof("family") != family:
            raise ValueError(f"kind is {self.kind!r} but spec has options of the other kind")
        if rows.column_names is not None and not spec.features.names:
            spec.features.names.extend(rows.column_names)
        elif rows.matrix is not None and not spec.HasField("graph"):
            spec.features.count = rows.matrix.shape[1]
        return spec


def _training_rows(X: RowsLike) -> Rows:
    """Refuses at once what the server would refuse row by row, having learned the other rows."""
    rows = as_rows(X)
    if len(rows) == 0 or (rows.matrix is not None and rows.matrix.shape[1] == 0):
        raise ValueError("X is empty")
    if rows.matrix is not None:
        bad = np.flatnonzero(~((rows.matrix.data >= 0) & (rows.matrix.data <= 1e9)))
        if bad.size:
            row = np.searchsorted(rows.matrix.indptr, bad[0], side="right") - 1
            value = rows.matrix.data[bad[0]]
            raise ValueError(f"row {row} of X has the value {value}, but counts are from 0 to 1e9")
    return rows


def _warn_of_rejections(summary: TrainingSummary) -> None:
    if summary.first_rejection is not None:
        warnings.warn(
            f"{summary.rejected_rows} bad rows were left out, such as "
            f"{summary.first_rejection.message}",
            stacklevel=3,
        )
