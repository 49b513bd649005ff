"""Trains a model on Kafka topics, so that each message counts once.

Each partition is a source, and a message's offset is its row's. The model stores these offsets
with what it has learned, and a consumer starts from them; so consumers and the server may die at
any moment. The group's own offsets are committed too, but only for tools that watch its lag.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.connection import model_id
from beliefnet.errors import BeliefnetError
from beliefnet.training_stream import (
    LOST_CONNECTION,
    RECONNECT_SECONDS,
    TrainingStream,
    TrainingSummary,
)

Row = str | Sequence[str] | Mapping[str, float]
Partition = tuple[str, int]

_POLL_SECONDS = 0.1
# Errors that end training, though librdkafka does not call them fatal.
_LASTING_ERRORS = frozenset(
    {
        # It passes over a batch of messages that it cannot read, which would be lost.
        KafkaError._BAD_COMPRESSION,
        KafkaError._BAD_MSG,
        KafkaError._NOT_IMPLEMENTED,
        # It does not get over these by itself.
        KafkaError._AUTO_OFFSET_RESET,
        KafkaError.UNKNOWN_TOPIC_OR_PART,
        KafkaError.TOPIC_AUTHORIZATION_FAILED,
        KafkaError.GROUP_AUTHORIZATION_FAILED,
    }
)


def decode_text(value: bytes) -> str:
    return value.decode(errors="replace")


def train(
    client: Client,
    model: str,
    config: Mapping[str, Any],
    topics: Sequence[str],
    *,
    decode: Callable[[bytes], Row | None] = decode_text,
    source_prefix: str = "kafka",
    batch_rows: int = 4096,
    batch_seconds: float = 1,
    idle_seconds: float | None = None,
    stop: threading.Event | None = None,
) -> TrainingSummary:
    """Consumes `topics` into an existing model. Several processes may do so at once.

    Args:
        config: librdkafka's settings, with at least "bootstrap.servers". Unless it sets
            "auto.offset.reset", it is an error if a partition no longer has the model's next
            offset, because messages expired unread or the topic was made anew.
        decode: Makes a row from a message's value, or None to pass the message over.
        source_prefix: A partition's source is "{source_prefix}/{topic}/{partition}".
        batch_rows: A batch is sent when it has this many rows,
        batch_seconds: or when its first row is this old.
        idle_seconds: Ends warm-up and returns once no message has come for this long.
        stop: Returns when this is set.
    """
    if isinstance(topics, str):
        raise TypeError("topics is a list of names")
    consumer = Consumer(
        {
            "group.id": f"beliefnet-{model_id(model)}",
            "auto.offset.reset": "error",
            **config,
            "enable.auto.commit": False,
            # Every rebalance takes all partitions back, which _Feeder relies on.
            "group.protocol": "classic",
            "partition.assignment.strategy": "range,roundrobin",
        }
    )
    feeder = _Feeder(client, model, consumer, decode, source_prefix)
    try:
        feeder.join(topics)
        while stop is None or not stop.is_set():
            feeder.gather(batch_rows, batch_seconds)
            try:
                feeder.send()
                if idle_seconds is not None and feeder.idle_for(idle_seconds):
                    feeder.end_warm_up()
                    break
            except BeliefnetError as error:
                if error.code != "ABORTED":
                    raise
                # The model was rolled back, or another consumer has written to a partition.
                consumer.unsubscribe()
                feeder.join(topics)
        return feeder.summary
    finally:
        feeder.revoke()
        consumer.close()


class _Feeder:
    """Moves the messages of a consumer's partitions to a model."""

    def __init__(
        self,
        client: Client,
        model: str,
        consumer: Consumer,
        decode: Callable[[bytes], Row | None],
        source_prefix: str,
    ) -> None:
        self.summary = TrainingSummary()
        self._client = client
        self._model = model
        self._consumer = consumer
        self._decode = decode
        self._source_prefix = source_prefix
        # Each assignment has its own stream, which fences the partitions' earlier owners.
        self._stream: TrainingStream | None = None
        self._unsent: dict[Partition, dict[int, Row]] = {}
        # The last offset of each partition that the model is known to have had.
        self._learned: dict[Partition, int] = {}
        self._active_at = 0.0

    def join(self, topics: Sequence[str]) -> None:
        self.revoke()
        self._consumer.subscribe(list(topics), on_assign=self.assign, on_revoke=self.revoke)

    def assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.revoke()
        stored = self._stored_offsets()
        for partition in partitions:
            key = (partition.topic, partition.partition)
            last = self._learned[key] = stored.get(self._source(key), -1)
            partition.offset = OFFSET_BEGINNING if last < 0 else last + 1
        consumer.assign(partitions)
        self._stream = self._client.open_training_stream(self._model, on_acknowledged=self._count)
        self._active_at = time.monotonic()

    def revoke(self, *_: object) -> None:
        """Drops unsent rows, which the next owner reads again."""
        self._unsent.clear()
        self._learned.clear()
        if self._stream is not None:
            self._stream.cancel()
        self._stream = None

    def gather(self, rows: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while rows > 0 and time.monotonic() < deadline:
            message: Any = self._consumer.poll(min(seconds, _POLL_SECONDS))
            if message is None:
                continue
            if error := message.error():
                if error.fatal() or error.code() in _LASTING_ERRORS:
                    raise KafkaException(error)
                continue
            self._active_at = time.monotonic()
            row = None if message.value() is None else self._decode(message.value())
            if row is not None:
                partition = (message.topic(), message.partition())
                self._unsent.setdefault(partition, {})[message.offset()] = row
                rows -= 1

    def send(self) -> None:
        if self._stream is None or not self._unsent:
            return
        self._check_not_rolled_back()
        for partition, rows in self._unsent.items():
            self._stream.send(rows.values(), source=self._source(partition), offsets=list(rows))
        self._stream.wait()
        self._learned.update((key, max(rows)) for key, rows in self._unsent.items())
        read = [TopicPartition(*key, self._learned[key] + 1) for key in self._unsent]
        self._consumer.commit(offsets=read, asynchronous=True)
        self._unsent.clear()
        self._active_at = time.monotonic()

    def idle_for(self, seconds: float) -> bool:
        return self._stream is not None and time.monotonic() - self._active_at >= seconds

    def end_warm_up(self) -> None:
        if self._stream is not None:
            self._stream.send([], flush=True)
            self._stream.wait()

    def _check_not_rolled_back(self) -> None:
        """The server aborts only a call that was open at a roll back. A later one leaves a gap."""
        stored = self._stored_offsets()
        if any(stored.get(self._source(key), -1) < last for key, last in self._learned.items()):
            raise BeliefnetError("ABORTED", "the model has lost rows that it had")

    def _source(self, partition: Partition) -> str:
        return f"{self._source_prefix}/{partition[0]}/{partition[1]}"

    def _count(self, response: v1.TrainResponse, first_row: int) -> None:
        self.summary.add(response, first_row)

    def _stored_offsets(self) -> dict[str, int]:
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                return self._client.get_offsets(self._model)
            except BeliefnetError as error:
                if error.code not in LOST_CONNECTION or time.monotonic() > deadline:
                    raise
            time.sleep(_POLL_SECONDS)
