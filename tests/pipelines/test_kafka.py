"""The Kafka recipe, with librdkafka's client and its mock cluster as the broker."""

import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Consumer, KafkaException, TopicPartition

from beliefnet import Client, kafka
from mock_kafka import PARTITIONS, Broker
from server_process import ServerProcess, eventually

SPEC = {"layers": [5], "warm_up_rows": 200}
CONSUMER = """
import json, sys
from beliefnet import Client, kafka
kafka.train(Client(sys.argv[1]), "tickets", json.loads(sys.argv[2]), ["tickets"], batch_rows=20)
"""


@pytest.fixture
def broker(client: Client) -> Broker:
    client.create_model("tickets", SPEC)
    return Broker()


@pytest.fixture
def consumers() -> Iterator[list[subprocess.Popen[bytes]]]:
    started: list[subprocess.Popen[bytes]] = []
    yield started
    for process in started:
        process.kill()
        process.wait()


def rows_seen(server: ServerProcess) -> int:
    with Client(server.address) as client:
        return client.get_model("tickets").rows_seen


def test_each_row_counts_once_through_kills_and_a_rebalance(
    server: ServerProcess, broker: Broker, consumers: list[subprocess.Popen[bytes]]
) -> None:
    def start_consumer() -> None:
        arguments = [server.address, json.dumps(broker.config)]
        consumers.append(subprocess.Popen([sys.executable, "-c", CONSUMER, *arguments]))

    def produce_until_training_is_under_way() -> None:
        before = rows_seen(server)
        broker.produce_tickets(8000)
        eventually(lambda: rows_seen(server) > before + 300, "training")

    broker.produce_tickets(PARTITIONS)
    start_consumer()
    produce_until_training_is_under_way()
    server.kill()
    server.start()
    produce_until_training_is_under_way()
    consumers[0].kill()
    server.kill()
    server.start()
    start_consumer()
    start_consumer()
    produce_until_training_is_under_way()
    consumers[1].kill()
    broker.produce_tickets(400)

    last = {f"kafka/tickets/{p}": broker.rows // PARTITIONS - 1 for p in range(PARTITIONS)}
    with Client(server.address) as client:
        eventually(lambda: client.get_offsets("tickets") == last, "the last row")
    assert rows_seen(server) == broker.rows


@contextlib.contextmanager
def consuming(client: Client, broker: Broker) -> Iterator[Callable[[], None]]:
    """Runs a consumer in a thread, and gives a function that waits for it to catch up."""
    config, stop = broker.config, threading.Event()

    def caught_up() -> bool:
        return training.done() or sum(client.get_offsets("tickets").values()) == (
            broker.rows - PARTITIONS
        )

    with ThreadPoolExecutor() as pool:
        training = pool.submit(kafka.train, client, "tickets", config, ["tickets"], stop=stop)
        try:
            yield lambda: eventually(caught_up, "the consumer")
        finally:
            stop.set()
    training.result()


def test_a_fenced_consumer_rejoins(client: Client, broker: Broker) -> None:
    broker.produce_tickets(400)
    with consuming(client, broker) as catch_up:
        catch_up()
        with client.open_training_stream("tickets", source="kafka/tickets/0") as rival:
            rival.send(["the next row of partition 0"], offsets=[100])
        broker.produce_tickets(400)
        catch_up()
    assert client.get_model("tickets").rows_seen == 800


def test_a_roll_back_makes_the_consumer_read_again(client: Client, broker: Broker) -> None:
    broker.produce_tickets(400)
    with consuming(client, broker) as catch_up:
        catch_up()
        checkpoint = client.create_checkpoint("tickets")
        broker.produce_tickets(200)
        catch_up()
        assert client.roll_back_model("tickets", checkpoint.version).rows_seen == 400
        broker.produce_tickets(200)
        catch_up()
    assert client.get_model("tickets").rows_seen == 800
    watcher = Consumer(broker.config)
    assert watcher.committed([TopicPartition("tickets", 0)], timeout=60)[0].offset == 200
    watcher.close()


def test_a_roll_back_between_two_calls_leaves_no_gap(
    server: ServerProcess, client: Client, broker: Broker
) -> None:
    checkpoint = client.create_checkpoint("tickets")
    broker.produce_tickets(400)
    with consuming(client, broker) as catch_up:
        catch_up()
        server.kill()
        server.start()
        with Client(server.address) as operator:
            operator.roll_back_model("tickets", checkpoint.version)
        broker.produce_tickets(200)
        eventually(lambda: rows_seen(server) == 600, "every row to be read again")


def test_odd_messages_block_nothing(client: Client, broker: Broker) -> None:
    broker.produce([b"disk \xff full", None, b"", b"disk quota"] * 5)
    summary = kafka.train(client, "tickets", broker.config, ["tickets"], idle_seconds=5)
    assert (summary.accepted_rows, summary.warming_up) == (15, False)


def test_a_topic_that_lacks_the_next_offset_is_an_error(client: Client, broker: Broker) -> None:
    with client.open_training_stream("tickets", source="kafka/tickets/0") as stream:
        stream.send(["from a topic of the same name"], offsets=[1000])
    broker.produce_tickets(8)
    with pytest.raises(KafkaException, match="out of range"):
        kafka.train(client, "tickets", broker.config, ["tickets"], idle_seconds=60)
