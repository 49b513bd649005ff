"""librdkafka's mock cluster on loopback, with the topic "tickets"."""

from confluent_kafka import Producer

import planted

PARTITIONS = 4  # What the mock cluster gives a new topic.


class Broker:
    def __init__(self) -> None:
        self._producer = Producer({"test.mock.num.brokers": 1})
        (node,) = self._producer.list_topics(timeout=60).brokers.values()
        self.port = node.port
        self.config = {
            "bootstrap.servers": f"{node.host}:{node.port}",
            "group.id": "trainers",
            # A rebalance in the mock cluster lasts almost a session.
            "session.timeout.ms": 6000,
            "heartbeat.interval.ms": 500,
        }
        self.rows = 0

    def produce(self, values: list[bytes | None]) -> None:
        for value in values:
            self._producer.produce("tickets", value, partition=self.rows % PARTITIONS)
            self.rows += 1
        assert self._producer.flush(60) == 0

    def produce_tickets(self, rows: int) -> None:
        self.produce([text.encode() for text in planted.texts(rows, seed=self.rows)])
