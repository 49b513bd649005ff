"""Client's calls to ModelService."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from beliefnet import v1
from beliefnet.connection import PART_BYTES, Connection, cut_bytes, model_id, model_name
from beliefnet.messages import make_message

# A message's fields by name, which protobuf takes wherever it takes the message.
Fields = Mapping[str, Any]

# Names are at most 255 bytes, so this many nodes or edges are a few megabytes.
_PART_ITEMS = 10_000


def serving(model: v1.Model, *, ignore_pin: bool = False) -> v1.Model | v1.Model.Pinned:
    """Describes the version that answers queries or, ignoring a pin, the one in training."""
    return model.pinned if model.HasField("pinned_version") and not ignore_pin else model


class ModelCalls:
    _connection: Connection

    def create_model(
        self,
        model: str,
        spec: v1.ModelSpec | Fields | None = None,
        settings: v1.Settings | Fields | None = None,
    ) -> v1.Model:
        """Creates a model, or returns the one of that name if it has the same spec."""
        fields = {"model_id": model_id(model), "spec": spec, "settings": settings}
        request = make_message(v1.CreateModelRequest, fields)
        if request.ByteSize() <= PART_BYTES:
            return self._model_from("CreateModel", request)
        parts = (v1.CreateModelInPartsRequest(part=part) for part in _cut_creation(request))
        return self._model_from_upload("CreateModelInParts", parts)

    def get_model(self, model: str) -> v1.Model:
        return self._model_from("GetModel", v1.GetModelRequest(name=model_name(model)))

    def list_models(self) -> list[v1.Model]:
        models: list[v1.Model] = []
        request = v1.ListModelsRequest()
        while True:
            page = self._connection.call("ListModels", request)
            models += page.models
            if not page.next_page_token:
                return models
            request.page_token = page.next_page_token

    def update_model(
        self,
        model: str,
        settings: v1.Settings | Fields | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> v1.Model:
        """Changes the settings that are given, and labels by cause name."""
        request = v1.UpdateModelRequest(name=model_name(model), settings=settings, labels=labels)
        return self._model_from("UpdateModel", request)

    def delete_model(self, model: str) -> None:
        self._connection.call("DeleteModel", v1.DeleteModelRequest(name=model_name(model)))

    def edit_graph(
        self,
        model: str,
        changes: v1.Graph | Fields | None = None,
        remove_edges: Iterable[v1.Edge | Fields] = (),
    ) -> v1.Model:
        """Adds or changes the nodes and edges in `changes`, and keeps the rest."""
        fields = {"name": model_name(model), "set": changes, "remove_edges": remove_edges}
        return self._model_from("EditGraph", make_message(v1.EditGraphRequest, fields))

    def export_graph(
        self,
        model: str,
        *,
        nodes_only: bool = False,
        min_version: int = 0,
        ignore_pin: bool = False,
    ) -> v1.Graph:
        """The graph that answers queries, or with `ignore_pin` the one in training."""
        request = v1.ExportGraphRequest(
            name=model_name(model),
            nodes_only=nodes_only,
            min_version=min_version,
            ignore_pin=ignore_pin,
        )
        graph = v1.Graph()
        for reply in self._connection.stream("ExportGraph", [request]):
            graph.MergeFrom(reply.part)
        return graph

    def export_model(self, model: str, version: int | None = None) -> bytes:
        """The model file of a checkpoint, or of the model as it stands."""
        request = v1.ExportModelRequest(name=model_name(model), version=version)
        return b"".join(reply.chunk for reply in self._connection.stream("ExportModel", [request]))

    def import_model(self, model: str, model_file: bytes, *, replace: bool = False) -> v1.Model:
        requests = (
            v1.ImportModelRequest(model_id=model_id(model), replace=replace, chunk=chunk)
            for chunk, _ in cut_bytes(model_file)
        )
        return self._model_from_upload("ImportModel", requests)

    def create_checkpoint(self, model: str) -> v1.Checkpoint:
        request = v1.CreateCheckpointRequest(model=model_name(model))
        checkpoint: v1.Checkpoint = self._connection.call("CreateCheckpoint", request).checkpoint
        return checkpoint

    def list_checkpoints(self, model: str) -> list[v1.Checkpoint]:
        request = v1.ListCheckpointsRequest(model=model_name(model))
        return list(self._connection.call("ListCheckpoints", request).checkpoints)

    def roll_back_model(self, model: str, version: int) -> v1.Model:
        """Returns to a checkpoint, source offsets included, as a new version."""
        request = v1.RollBackModelRequest(name=model_name(model), version=version)
        return self._model_from("RollBackModel", request)

    def pin_model(self, model: str, version: int | None) -> v1.Model:
        """Makes a checkpoint answer queries. With None, they follow training again."""
        request = v1.PinModelRequest(name=model_name(model), version=version)
        return self._model_from("PinModel", request)

    def _model_from(self, method: str, request: Any) -> v1.Model:
        model: v1.Model = self._connection.call(method, request).model
        return model

    def _model_from_upload(self, method: str, requests: Iterable[Any]) -> v1.Model:
        (reply,) = self._connection.stream(method, requests)
        model: v1.Model = reply.model
        return model


def _cut_creation(request: v1.CreateModelRequest) -> Iterator[v1.CreateModelRequest]:
    """Moves the long lists out of `request` into further parts."""
    for holder, field in (("features", "names"), ("graph", "nodes"), ("graph", "edges")):
        items = getattr(getattr(request.spec, holder), field)
        for begin in range(0, len(items), _PART_ITEMS):
            yield v1.CreateModelRequest(spec={holder: {field: items[begin : begin + _PART_ITEMS]}})
        if items:
            del items[:]
    yield request
