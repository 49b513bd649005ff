"""Where an estimator's model lives, and for how long."""

import contextlib
import os
import secrets
import weakref
from typing import Any

import numpy as np

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.column_matching import feature_names
from beliefnet.errors import BeliefnetError
from beliefnet.local_server import shared_client
from beliefnet.model_calls import serving
from beliefnet.rows import Rows
from beliefnet.training_stream import TrainingStream, TrainingSummary, automatic_source


class ModelHandle:
    """A named model, which stays on its server, or a temporary one, which goes with the handle.

    A pickle or a deep copy refers to a named model, and holds the whole of a temporary one.
    The handle keeps no description of the model, which others may train, pin or replace.
    """

    def __init__(self, server: str | Client | None, name: str | None = None) -> None:
        if server is None and name is not None:
            raise ValueError("a named model needs a server")
        self._server = server
        self._given_name = name
        self.client = Client(server) if isinstance(server, str) else server or shared_client()
        self.name = f"temporary-{secrets.token_hex(12)}" if name is None else name
        self.made_here = False
        self._left_warming_up = False
        # One source serves every call, so that the model does not collect one for each.
        self._source = automatic_source()
        self._next_offset = 0
        if name is None:
            weakref.finalize(self, _delete, self.client, self.name, os.getpid())

    def __getstate__(self) -> tuple[Any, ...]:
        model_file = self.export() if self._given_name is None else None
        return self._server, self._given_name, model_file, self._left_warming_up

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        server, name, model_file, left_warming_up = state
        ModelHandle.__init__(self, server, name)
        if model_file is None:
            self._left_warming_up = left_warming_up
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
        if self._left_warming_up and _is_warming_up(self.client.get_model(self.name)):
            self.client.update(self.name)
        self._left_warming_up = False

    def model(self) -> v1.Model:
        """The model as it stands, ready for queries."""
        self.end_warm_up()
        return self.client.get_model(self.name)

    def check_fit(self, rows: Rows, *, ignore_pin: bool) -> None:
        """Refuses rows that a `Client` would take, but not as the estimator's caller means them."""
        model = self.client.get_model(self.name)
        count = serving(model, ignore_pin=ignore_pin).feature_count
        if rows.matrix is not None and not rows.is_dense and rows.matrix.shape[1] != count:
            raise ValueError(f"X has {rows.matrix.shape[1]} features, but the model has {count}")
        if rows.has_words and model.spec.features.count:
            names = feature_names(self.client, self.name, ignore_pin=ignore_pin)
            first = model.spec.features.first_number
            if all(name == str(number) for number, name in enumerate(names, first)):
                raise ValueError("the model's features have no names, so X must be a matrix")

    def min_version(self) -> int:
        """Makes a query see all training so far, unless a version is pinned."""
        model = self.model()
        return 0 if model.HasField("pinned_version") else int(model.version)

    def export(self) -> bytes:
        return self.client.export_model(self.name)

    def restore(self, model_file: bytes, *, replace: bool) -> None:
        model = self.client.import_model(self.name, model_file, replace=replace)
        self._left_warming_up = _is_warming_up(model)
        self.made_here = True

    def train_once(self, rows: Rows) -> TrainingSummary:
        with self._open_stream(len(rows)) as stream:
            stream.send(rows)
            summary = stream.finish(end_warm_up=False)
        self._left_warming_up = summary.warming_up
        return summary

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
        return first_pass

    def _open_stream(self, rows: int) -> TrainingStream:
        if self._server is None:
            # A local server that dies takes its models with it, so there is nothing to resume.
            return self.client.open_training_stream(self.name, reconnect_seconds=0)
        self._next_offset += rows
        return self.client.open_training_stream(
            self.name,
            source=self._source,
            first_offset=self._next_offset - rows,
        )


def _is_warming_up(model: v1.Model) -> bool:
    return bool(model.state == v1.Model.STATE_WARMING_UP)


def _delete(client: Client, name: str, owner: int) -> None:
    # ValueError: the client is closed.
    with contextlib.suppress(BeliefnetError, ValueError):
        if os.getpid() == owner:
            client.delete_model(name)
