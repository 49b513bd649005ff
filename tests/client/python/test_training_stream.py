"""Each row counts once, whatever happens to the server or the client."""

import threading

import pytest

import planted
from beliefnet import BeliefnetError, Client, v1
from server_process import ServerProcess

SPEC = {"layers": [5], "warm_up_rows": 100}


def test_killing_the_server_changes_nothing(server: ServerProcess, client: Client) -> None:
    texts = planted.texts(3000)
    for model, kills in (("calm", ()), ("killed", (0, 500, 550, 2000))):
        client.create_model(model, SPEC)
        with client.open_training_stream(model) as stream:
            for begin in range(0, len(texts), 50):
                # With a full window, `send` waits for the server, so another thread restarts it.
                restart = threading.Timer(0.1, server.start)
                if begin in kills:
                    server.kill()
                    restart.start()
                stream.send(texts[begin : begin + 50])
                if begin in kills:
                    restart.join()
            summary = stream.finish()
        assert summary.accepted_rows + summary.skipped_rows == len(texts)
        assert (summary.reconnections > 0) == bool(kills)
    assert client.get_model("killed").rows_seen == len(texts)
    assert client.export_graph("killed") == client.export_graph("calm")


def test_a_dense_batch_waits_for_the_server_too(server: ServerProcess, client: Client) -> None:
    client.create_model("clinic", {"graph": planted.CLINIC})
    server.kill()
    restart = threading.Timer(0.1, server.start)
    restart.start()
    try:
        with client.open_training_stream("clinic") as stream:
            stream.send([[1, 0]])
    finally:
        restart.join()
    assert client.get_model("clinic").rows_seen == 1


def test_a_restarted_program_may_send_everything_again(client: Client) -> None:
    texts = planted.texts(500)
    client.create_model("tickets", SPEC)
    assert client.next_offset("tickets", "log") == 0
    with client.open_training_stream("tickets", source="log") as stream:
        stream.send(texts[:300])
    assert client.next_offset("tickets", "log") == 300
    with client.open_training_stream("tickets", source="log") as stream:
        stream.send(texts)
        stream.send(texts[:2], source="other", offsets=[5, 9])
        stream.send(texts[:1], source="other")
        summary = stream.wait()
    assert (summary.skipped_rows, summary.accepted_rows) == (300, 203)
    assert client.get_offsets("tickets") == {"log": 499, "other": 10}


def test_a_second_writer_fences_the_first(client: Client) -> None:
    client.create_model("tickets", SPEC)
    first, second = (client.open_training_stream("tickets", source="log") for _ in range(2))
    for stream in (first, second):
        stream.send(["disk"])
        stream.wait()
    first.send(["disk"])
    with pytest.raises(BeliefnetError, match="ABORTED"):
        first.finish()
    second.cancel()


def test_it_gives_up_on_a_server_that_stays_away(server: ServerProcess, client: Client) -> None:
    server.kill()
    stream = client.open_training_stream("tickets", reconnect_seconds=0.2)
    stream.send(["disk"])
    with pytest.raises(BeliefnetError, match="UNAVAILABLE"):
        stream.wait()


def test_acknowledgements_come_in_order(client: Client, monkeypatch: pytest.MonkeyPatch) -> None:
    client.create_model("tickets", SPEC)
    client.train("tickets", planted.texts(200))
    monkeypatch.setattr("beliefnet.rows.PART_BYTES", 100)
    scored: list[int] = []

    def record(response: v1.TrainResponse, first_row: int) -> None:
        scored.extend(first_row + row.index for row in response.scored_rows)

    with client.open_training_stream("tickets", on_acknowledged=record) as stream:
        stream.send(planted.texts(200), score_first=True, schedule={"end_progress": 1})
    assert scored == list(range(200))


def test_only_an_orderly_finish_ends_warm_up(client: Client) -> None:
    client.create_model("tickets", SPEC)
    with client.open_training_stream("tickets") as stream:
        stream.send(planted.texts(20))
        assert stream.finish(end_warm_up=False).warming_up

    def fail_in_mid_stream() -> None:
        with client.open_training_stream("tickets") as stream:
            stream.send(planted.texts(20))
            stream.wait()
            raise KeyError

    with pytest.raises(KeyError):
        fail_in_mid_stream()
    assert client.get_model("tickets").pending_rows == 40
    client.train("tickets", [])
    assert client.get_model("tickets").state == v1.Model.STATE_READY
