"""Gives each executor's own server a copy of one version of a model."""

import collections
import secrets

from pyspark import SparkContext

from beliefnet.client import Client
from beliefnet.local_server import shared_client

# A Python worker runs one task at a time, and a task may apply several models.
_KEPT_COPIES = 4
# For each model on this process's server, the copy that it holds and its version there.
_loaded: collections.OrderedDict[str, tuple[str, int]] = collections.OrderedDict()
_loaded_on: Client | None = None


class ModelCopy:
    """A broadcast model file. Made on the driver, and opened in tasks.

    Args:
        slot: A copy takes the place of the last one with the same slot.
    """

    def __init__(self, context: SparkContext, model_file: bytes, slot: str) -> None:
        self._file = context.broadcast(model_file)
        self._key = secrets.token_hex(12)
        self._threads = int(context.getConf().get("spark.task.cpus") or 1)
        self.name = slot

    def open(self) -> tuple[Client, int]:
        """The local server that holds the copy as `name`, and the copy's version there."""
        global _loaded_on
        client = shared_client(self._threads)
        if client is not _loaded_on:
            _loaded.clear()
            _loaded_on = client
        if _loaded.get(self.name, ("", 0))[0] != self._key:
            _loaded.pop(self.name, None)
            while len(_loaded) >= _KEPT_COPIES:
                client.delete_model(_loaded.popitem(last=False)[0])
            model = client.import_model(self.name, self._file.value, replace=True)
            _loaded[self.name] = (self._key, model.version)
        _loaded.move_to_end(self.name)
        return client, _loaded[self.name][1]

    def destroy(self) -> None:
        self._file.destroy()
