"""Client's calls to QueryService."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from beliefnet import v1
from beliefnet.column_matching import match_columns
from beliefnet.connection import Call, Connection, model_name
from beliefnet.errors import renumber
from beliefnet.messages import make_message
from beliefnet.model_calls import Fields, ModelCalls, serving
from beliefnet.posterior_matrix import PackedStreamResponse, dense_matrix, sparse_matrix
from beliefnet.rows import Rows, RowsLike

if TYPE_CHECKING:
    from scipy import sparse

Method = Literal["auto", "exact", "sampling", "variational"]
Estimator = Literal["auto", "exact", "elbo", "ais", "held_out"]

# A reply may list every cause for every row, so it is the reply that limits the rows of a query.
_RANKED_ROWS = 256
_PACKED_ROWS = 4096
_PACKED_ENTRIES = 1 << 22
_TOKENIZED_ROWS = 1024


class QueryCalls(ModelCalls):
    _connection: Connection

    def infer(
        self, model: str, rows: RowsLike, *, method: Method = "auto", **options: float
    ) -> v1.InferResponse:
        """One result for each row, with the causes that explain it; a bad row gets a `status`.

        `options` are `min_version` and the other fields of `v1.InferOptions`, such as `top_causes`
        and `explain`. A large batch may span versions; the reply names the earliest.
        """
        rows = match_columns(self, model, rows)
        requests = _infer_requests(model, [rows], _RANKED_ROWS, method, options)
        if len(rows) <= _RANKED_ROWS:
            replies = [self._connection.call("Infer", wrapper.request) for wrapper in requests]
        else:
            replies = [reply.response for reply in self._infer_stream(requests)]
        joined: v1.InferResponse = replies[0]
        for reply in replies[1:]:
            joined.results.extend(_renumbered(reply.results, len(joined.results)))
        return joined

    def infer_stream(
        self, model: str, batches: Iterable[RowsLike], *, method: Method = "auto", **options: float
    ) -> Iterator[v1.Posterior]:
        """As `infer`, for any number of batches, which another thread reads ahead."""
        matched = (match_columns(self, model, batch) for batch in batches)
        requests = _infer_requests(model, matched, _RANKED_ROWS, method, options)
        answered = 0
        for reply in self._infer_stream(requests):
            yield from _renumbered(reply.response.results, answered)
            answered += len(reply.response.results)

    def posteriors(
        self,
        model: str,
        rows: RowsLike,
        *,
        method: Method = "variational",
        **options: float,
    ) -> NDArray[np.float32]:
        """The probability of each cause (column) in each row. A bad row raises.

        `options` are as for `infer`, and causes that they filter out get 0.
        """
        rows = match_columns(self, model, rows)
        replies, columns = self._packed(model, rows, method, options)
        return dense_matrix(replies, len(rows), columns)

    def sparse_posteriors(
        self,
        model: str,
        rows: RowsLike,
        *,
        method: Method = "variational",
        **options: float,
    ) -> sparse.csr_matrix:
        """As `posteriors`, for models of many causes. Set `top_causes` or `min_probability`."""
        return sparse_matrix(
            *self._packed(model, match_columns(self, model, rows), method, options)
        )

    def evaluate(
        self,
        model: str,
        rows: RowsLike,
        held_out: RowsLike | None = None,
        *,
        estimator: Estimator = "auto",
        effort: int = 0,
        coherence: bool = False,
        min_version: int = 0,
    ) -> v1.EvaluateResponse:
        """The log-likelihood of each row and their total, all from one version."""
        seen = match_columns(self, model, rows)
        hidden = None if held_out is None else match_columns(self, model, held_out)
        if hidden is not None and len(hidden) != len(seen):
            raise ValueError(f"there are {len(hidden)} held-out rows for {len(seen)} rows")
        options = v1.EvaluateOptions(
            estimator=_enum_name(v1.Estimator, estimator), effort=effort, coherence=coherence
        )

        def requests() -> Iterator[v1.EvaluateRequest]:
            for begin, end in seen.cuts():
                request = v1.EvaluateRequest(
                    model=model_name(model), min_version=min_version, options=options
                )
                seen.write(begin, end, request.rows)
                if hidden is not None:
                    hidden.write(begin, end, request.held_out)
                yield request

        joined = v1.EvaluateResponse()
        for reply in self._connection.stream("Evaluate", requests(), deadline=False):
            if reply.total.rows - joined.total.rows < len(reply.results):
                _renumbered(reply.results, len(joined.results))
            joined.ClearField("total")
            joined.MergeFrom(reply)
        return joined

    def sample(
        self,
        model: str,
        rows: int = 1,
        *,
        seed: int = 0,
        tokens_per_row: int = 0,
        min_version: int = 0,
    ) -> Iterator[v1.SampleResponse.Row]:
        """Rows drawn from the model."""
        if rows == 0:
            return  # To the server, 0 means the default.
        request = v1.SampleRequest(
            model=model_name(model),
            min_version=min_version,
            rows=rows,
            seed=seed,
            tokens_per_row=tokens_per_row,
        )
        for reply in self._connection.stream("Sample", [request], deadline=False):
            yield from reply.rows

    def describe_causes(self, model: str, *, top: int = 10, min_version: int = 0) -> list[v1.Cause]:
        """Every cause with its top features, in id order."""
        request = v1.DescribeCausesRequest(
            model=model_name(model), top=top, min_version=min_version
        )
        replies = self._connection.stream("DescribeCauses", [request])
        return [cause for reply in replies for cause in reply.causes]

    def find_neighbours(
        self, model: str, feature: str, *, top: int = 10, min_version: int = 0
    ) -> list[v1.WeightedFeature]:
        """The features that have the most similar causes, nearest first."""
        request = v1.FindNeighboursRequest(
            model=model_name(model), feature=feature, top=top, min_version=min_version
        )
        return list(self._connection.call("FindNeighbours", request).neighbours)

    def tokenize(
        self,
        texts: Iterable[str],
        *,
        model: str | None = None,
        tokenizer: v1.Tokenizer | Fields | None = None,
    ) -> list[list[str]]:
        """How a model's stored tokeniser, or one with the given options, splits each text."""
        if model is not None and tokenizer is not None:
            raise ValueError("give a model or a tokenizer, not both")
        name = None if model is None else model_name(model)
        split: list[list[str]] = []
        # One string for each distinct token takes a third of the memory.
        strings: dict[str, str] = {}
        rows = Rows(texts)
        for begin, end in rows.cuts(_TOKENIZED_ROWS):
            message = v1.Rows()
            rows.write(begin, end, message)
            if message.WhichOneof("form") not in ("text", None):
                raise TypeError("tokenize takes strings")
            fields = {"model": name, "tokenizer": tokenizer, "texts": message.text.rows}
            request = make_message(v1.TokenizeRequest, fields)
            for row in self._connection.call("Tokenize", request).rows:
                tokens = row.tokens[:]
                split.append(list(map(strings.setdefault, tokens, tokens)))
        return split

    def _packed(self, model: str, rows: Rows, method: Method, options: Fields) -> tuple[Call, int]:
        columns = serving(self.get_model(model)).cause_count
        max_rows = min(_PACKED_ROWS, _PACKED_ENTRIES // (columns + 1) + 1)
        options = {**options, "packed": True}
        requests = _infer_requests(model, [rows], max_rows, method, options)
        return self._infer_stream(requests, PackedStreamResponse), columns

    def _infer_stream(
        self, requests: Iterable[v1.InferStreamRequest], reply_type: Any = None
    ) -> Call:
        return self._connection.stream(
            "InferStream", requests, deadline=False, reply_type=reply_type
        )


def _enum_name(enum: Any, choice: str) -> str:
    """Spells "exact" as METHOD_EXACT, and "auto" as the value 0."""
    kind = enum.DESCRIPTOR.name.lower()
    names: list[str] = enum.keys()
    choices = {"auto": names[0], **{name.lower()[len(kind) + 1 :]: name for name in names[1:]}}
    if choice not in choices:
        raise ValueError(f"{kind} is {choice!r} but must be one of {', '.join(choices)}")
    return choices[choice]


def _infer_requests(
    model: str, batches: Iterable[Rows], max_rows: int, method: Method, options: Fields
) -> Iterator[v1.InferStreamRequest]:
    fields = {**options, "method": _enum_name(v1.Method, method)}
    min_version = fields.pop("min_version", 0)
    shared = v1.InferRequest(model=model_name(model), options=fields, min_version=min_version)

    def requests(rows: Rows) -> Iterator[v1.InferStreamRequest]:
        for begin, end in rows.cuts(max_rows):
            wrapper = v1.InferStreamRequest(request=shared)
            rows.write(begin, end, wrapper.request.rows)
            yield wrapper

    return (request for batch in batches for request in requests(batch))


def _renumbered(results: Any, first_row: int) -> Any:
    for index, result in enumerate(results, first_row):
        if result.HasField("status"):
            renumber(result.status, index)
    return results
