"""Where an estimator's model lives, and for how long."""

import contextlib
import os
import secrets
import weakref
from typing import Any

import numpy as np

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.errors import BeliefnetError
from beliefnet.local_server import shared_client
from beliefnet.rows import Rows
from beliefnet.training_stream import TrainingStream, TrainingSummary, automatic_source


class ModelHandle:
    """A named model, which stays on its server, or a temporary one, which goes with the handle.

    A pickle or a deep copy refers to a named model, and holds the whole of a temporary one.
    """

    def __init__(self, server: str | Client | None, name: str | None = None) -> None:
        if server is None and name is not None:
            raise ValueError("a named model needs a server")
        self._server = server
        self._given_name = name
        self.client = Client(server) if isinstance(server, str) else server or shared_client()
        self.name = f"temporary-{secrets.token_hex(12)}" if name is None else name
        self.made_here = False
        self._model: v1.Model | None = None
        self._feature_names: list[str] | None = None
        self._last_training = TrainingSummary()
        # One source serves every call, so that the model does not collect one for each.
        self._source = automatic_source()
        self._next_offset = 0
        if name is None:
            weakref.finalize(self, _delete, self.client, self.name, os.getpid())

    def __getstate__(self) -> tuple[Any, ...]:
        model_file = self.export() if self._given_name is None else None
        return self._server, self._given_name, model_file, self._model, self._last_training

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        server, name, model_file, model, last_training = state
        ModelHandle.__init__(self, server, name)
        if model_file is None:
            self._model = model
            self._last_training = last_training
        else:
            self.restore(model_file, replace=False)

    def is_at(self, server: str | Client | None, name: str | None) -> bool:
        return name == self._given_name and (name is None or server == self._server)

    def exists(self) -> bool:
        try:
            self.client.get_model(self.name)
        except BeliefnetError as error:
            if error.code != "NOT_FOUND":
                raise
            return False
        return True

    def end_warm_up(self) -> None:
        """Has the model build itself, if this handle has left it collecting rows."""
        if self._last_training.warming_up:
            self._last_training = TrainingSummary(version=self.client.update(self.name).version)
            self._model = None

    def model(self) -> v1.Model:
        """The model as it was after this handle last changed it, ready for queries."""
        self.end_warm_up()
        if self._model is None or self._model.state != v1.Model.STATE_READY:
            self._model = self.client.get_model(self.name)
        return self._model

    def check_fit(self, rows: Rows) -> None:
        """Refuses rows that the server would take, but not as the caller means them."""
        model = self._model or self.client.get_model(self.name)
        if rows.matrix is not None and rows.matrix.shape[1] != model.feature_count:
            raise ValueError(
                f"X has {rows.matrix.shape[1]} features, but the model has {model.feature_count}"
            )
        if rows.column_names is None and (model.open_vocabulary or not rows.has_words):
            return
        if self._feature_names is None or model.open_vocabulary:
            nodes = self.client.export_graph(self.name, nodes_only=True).nodes
            self._feature_names = [node.name for node in nodes[: model.feature_count]]
        first = model.spec.features.first_number
        if all(name == str(number) for number, name in enumerate(self._feature_names, first)):
            if rows.has_words:
                raise ValueError("the model's features have no names, so X must be a matrix")
            return
        for given, known in zip(rows.column_names or (), self._feature_names, strict=False):
            if given != known:
                raise ValueError(f"X has the column {given!r} where the model has {known!r}")

    def min_version(self) -> int:
        """Makes a query see this handle's training, unless an older version is pinned."""
        return 0 if self.model().HasField("pinned_version") else self._last_training.version

    def export(self) -> bytes:
        return self.client.export_model(self.name)

    def restore(self, model_file: bytes, *, replace: bool) -> None:
        self._model = self.client.import_model(self.name, model_file, replace=replace)
        warming_up = self._model.state == v1.Model.STATE_WARMING_UP
        self._last_training = TrainingSummary(version=self._model.version, warming_up=warming_up)
        self.made_here = True

    def train_once(self, rows: Rows) -> TrainingSummary:
        with self._open_stream(len(rows)) as stream:
            stream.send(rows)
            self._last_training = stream.finish(end_warm_up=False)
        return self._last_training

    def train_passes(self, rows: Rows, epochs: int, seed: int) -> TrainingSummary:
        """Makes shuffled passes. The summary's rejections are those of one pass, in given order."""
        random = np.random.default_rng(seed)
        with self._open_stream(epochs * len(rows)) as stream:
            for epoch in range(epochs):
                order = random.permutation(len(rows))
                schedule = v1.Schedule(
                    progress=epoch / epochs,
                    end_progress=(epoch + 1) / epochs,
                    dataset_rows=len(rows),
                    repeat=epoch > 0,
                )
                stream.send(rows.take(order), schedule=schedule, flush=epoch == 0)
                if epoch == 0:
                    first_pass = stream.wait()
                    if (error := first_pass.first_rejection) is not None:
                        first_pass.first_rejection = error.for_row(int(order[error.row]))
            self._last_training = stream.finish()
        return first_pass

    def _open_stream(self, rows: int) -> TrainingStream:
        self._model = None
        if self._server is None:
            # A local server that dies takes its models with it, so there is nothing to resume.
            return self.client.open_training_stream(self.name, reconnect_seconds=0)
        self._next_offset += rows
        return self.client.open_training_stream(
            self.name,
            source=self._source,
            first_offset=self._next_offset - rows,
        )


def _delete(client: Client, name: str, owner: int) -> None:
    # ValueError: the client is closed.
    with contextlib.suppress(BeliefnetError, ValueError):
        if os.getpid() == owner:
            client.delete_model(name)
