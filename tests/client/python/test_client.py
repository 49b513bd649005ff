"""Every call, against the real server."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import planted
from beliefnet import BeliefnetError, Client, RowError, Rows, connection, v1
from server_process import ServerProcess, eventually, make_secrets

SPEC = {"layers": [5], "features": {"names": planted.WORDS}}


@pytest.fixture
def trained(client: Client) -> Client:
    client.create_model("tickets", SPEC)
    client.train("tickets", planted.tickets(500)[0])
    return client


def test_diagnosis_follows_bayes_rule(client: Client) -> None:
    client.create_model("clinic", {"graph": planted.CLINIC})
    case = Rows(evidence=[{"present": "fever"}], ids=["ann"], unlisted="unobserved")
    (result,) = client.infer("clinic", case, method="exact", explain=True).results
    with_flu = 0.1 * (1 - 0.99 * 0.1)
    assert result.id == "ann"
    assert result.causes[0].name == "flu"
    assert result.causes[0].probability == pytest.approx(with_flu / (with_flu + 0.9 * 0.01))
    assert result.causes[0].explains[0].name == "fever"


def test_a_models_life(trained: Client) -> None:
    client, probe = trained, planted.texts(5)
    before = client.posteriors("tickets", probe)
    checkpoint = client.create_checkpoint("tickets")
    assert checkpoint in client.list_checkpoints("tickets")
    client.train("models/tickets", planted.texts(200, seed=1))
    assert not np.array_equal(client.posteriors("tickets", probe), before)

    client.import_model("old", client.export_model("tickets", checkpoint.version))
    np.testing.assert_array_equal(client.posteriors("old", probe), before)
    assert client.pin_model("tickets", checkpoint.version).pinned_version == checkpoint.version
    np.testing.assert_array_equal(client.posteriors("tickets", probe), before)
    assert not client.pin_model("tickets", None).HasField("pinned_version")
    assert client.roll_back_model("tickets", checkpoint.version).rows_seen == 500

    assert client.update_model("tickets", {"paused": True}, {"cause_0": "first"}).settings.paused
    assert client.describe_causes("tickets")[0].label == "first"
    client.delete_model("old")
    assert [model.name for model in client.list_models()] == ["models/tickets"]
    with pytest.raises(BeliefnetError, match="old") as caught:
        client.get_model("old")
    assert pickle.loads(pickle.dumps(caught.value)).code == "NOT_FOUND"


def test_graphs_are_edited_and_exported(client: Client) -> None:
    client.create_model("clinic", v1.ModelSpec(graph=planted.CLINIC))
    added = {"edges": [{"parent": "cold", "child": "fever", "value": 0.25}]}
    client.edit_graph("clinic", added, remove_edges=[{"parent": "flu", "child": "cough"}])
    edges = {(e.parent, e.child): e.value for e in client.export_graph("clinic").edges}
    expected = {("flu", "fever"): 0.9, ("cold", "cough"): 0.7, ("cold", "fever"): 0.25}
    assert edges == pytest.approx(expected)


def test_an_exported_graph_keeps_its_locks_through_an_edit(client: Client) -> None:
    client.create_model("clinic", {"graph": planted.CLINIC})
    client.edit_graph("clinic", {"edges": {"parent": "flu", "child": "fever", "locked": True}})
    client.edit_graph("clinic", client.export_graph("clinic"))
    assert [e.child for e in client.export_graph("clinic").edges if e.locked] == ["fever"]
    client.edit_graph("clinic", {"edges": {"parent": "flu", "child": "fever", "locked": False}})
    assert not any(edge.locked for edge in client.export_graph("clinic").edges)


def test_a_pin_decides_the_columns_and_the_graph(client: Client) -> None:
    client.create_model("clinic", {"graph": planted.CLINIC})
    first = client.create_checkpoint("clinic").version
    allergy = {"name": "allergy", "role": "ROLE_HIDDEN", "value": 0.5}
    edge = {"parent": "allergy", "child": "cough", "value": 0.9}
    client.edit_graph("clinic", {"nodes": [allergy], "edges": [edge]})
    client.pin_model("clinic", client.create_checkpoint("clinic").version)
    client.roll_back_model("clinic", first)
    assert client.posteriors("clinic", [["cough"]]).argmax() == 2
    assert client.sparse_posteriors("clinic", []).shape == (0, 3)
    assert len(client.export_graph("clinic").edges) == 4
    assert len(client.export_graph("clinic", ignore_pin=True).edges) == 3


def test_one_string_is_a_list_of_one(client: Client) -> None:
    tokenizer = {"stop_words": "toner"}
    given = {"seed_topics": [{"name": "P", "tokens": "printer"}], "tokenizer": tokenizer}
    spec = client.create_model("tickets", given).spec
    assert (spec.seed_topics[0].tokens, spec.tokenizer.stop_words) == (["printer"], ["toner"])
    assert client.tokenize(["toner jam"], tokenizer=tokenizer) == [["jam"]]


def test_large_things_travel_in_parts(tmp_path: Path) -> None:
    names = [f"a feature with a long name, number {i}" for i in range(60_000)]
    edges = [{"parent": f"cause {i % 7}", "child": name} for i, name in enumerate(names)]
    with ServerProcess(tmp_path, "--max-message-bytes", "2200KiB") as server:
        client = Client(server.address)
        client.create_model("big", {"features": {"names": names}, "graph": {"edges": edges}})
        model_file = client.export_model("big")
        assert len(model_file) > 2200 << 10
        client.import_model("copy", model_file)
        graph = client.export_graph("copy")
    assert [node.name for node in graph.nodes[: len(names)]] == names
    assert len(graph.edges) == len(edges)


def test_the_list_of_models_spans_pages(tmp_path: Path) -> None:
    with ServerProcess(tmp_path, "--in-memory", stored=False) as server:
        client = Client(server.address)
        for number in range(105):
            client.create_model(f"m{number:03}", SPEC)
        assert [model.name[-3:] for model in client.list_models()] == [
            f"{number:03}" for number in range(105)
        ]


def test_every_form_of_row_and_of_answer_agrees(trained: Client) -> None:
    matrix, _ = planted.tickets(5000, seed=1)
    expected = np.zeros((5000, 5), dtype=np.float32)
    for row, result in enumerate(trained.infer("tickets", matrix, method="variational").results):
        for cause in result.causes:
            expected[row, cause.id] = cause.probability
    assert expected.max() > 0.9
    for rows in (matrix, planted.token_lists(matrix), planted.texts(5000, seed=1)):
        np.testing.assert_array_equal(trained.posteriors("tickets", rows), expected)
    kept = trained.sparse_posteriors("tickets", matrix, min_probability=0.5)
    np.testing.assert_array_equal(kept.toarray(), np.where(expected >= 0.5, expected, 0))
    streamed = trained.infer_stream("tickets", [matrix[:300], matrix[300:301]], top_causes=1)
    assert [len(result.causes) for result in streamed] == [1] * 301
    assert trained.posteriors("tickets", []).shape == (0, 5)


def test_a_bad_row_is_named_by_its_place_in_the_whole_batch(trained: Client) -> None:
    rows = sparse.lil_matrix((70_000, 40))
    rows[69_999, 35] = 1
    named = "row 69999: feature id 35"
    with pytest.raises(RowError, match=named) as caught:
        trained.posteriors("tickets", rows)
    assert pickle.loads(pickle.dumps(caught.value)).row == 69_999
    assert named in trained.evaluate("tickets", rows).results[-1].status.message
    assert "row 299: " in trained.infer("tickets", rows[-300:]).results[-1].status.message
    summary = trained.train("tickets", rows)
    assert (summary.accepted_rows, summary.rejected_rows) == (69_999, 1)
    assert named in str(summary.first_rejection)


def test_scores_add_up_over_messages(trained: Client, monkeypatch: pytest.MonkeyPatch) -> None:
    rows = planted.texts(300, seed=1)
    whole = trained.evaluate("tickets", rows, coherence=True)
    monkeypatch.setattr("beliefnet.rows.PART_BYTES", 500)
    cut = trained.evaluate("tickets", rows, coherence=True)
    assert cut.results == whole.results
    assert (cut.total.rows, cut.coherence) == (300, pytest.approx(whole.coherence))
    assert cut.total.log_likelihood == pytest.approx(
        np.mean([r.log_likelihood for r in cut.results])
    )
    held_out = trained.evaluate("tickets", ["disk volume"], ["quota"]).total
    assert (held_out.estimator, held_out.tokens) == (v1.ESTIMATOR_HELD_OUT, 1)


def test_other_queries(trained: Client) -> None:
    assert trained.find_neighbours("tickets", "toner", top=1)[0].name in planted.TOPICS["printer"]
    drawn = list(trained.sample("tickets", 50, seed=3))
    assert len(drawn) == 50
    assert drawn == list(trained.sample("tickets", 50, seed=3))
    assert trained.tokenize(["The Café", ""], model="tickets") == [["café"], []]
    assert trained.tokenize(["Café"], tokenizer={"keep_case": True}) == [["Café"]]
    with pytest.raises(ValueError, match="one of auto, exact, sampling, variational"):
        trained.infer("tickets", ["disk"], method="guess")


def test_shared_statistics_equal_one_manual_step_and_apply_once(
    trained: Client, monkeypatch: pytest.MonkeyPatch
) -> None:
    client, (rows, _) = trained, planted.tickets(400, seed=2)
    client.import_model("manual", client.export_model("tickets"))
    client.update_model("manual", {"manual_updates": True})
    client.train("manual", rows)
    assert client.update("manual").rows == 400

    monkeypatch.setattr(connection, "PART_BYTES", 100)
    version = client.get_model("tickets").version
    first = client.compute_statistics("tickets", version, [rows[:150]])
    both = client.compute_statistics("tickets", version, [rows[150:]], first_row=150, add=[first])
    assert client.apply_statistics("tickets", both).rows == 400
    np.testing.assert_allclose(
        client.posteriors("tickets", rows), client.posteriors("manual", rows), atol=1e-4
    )
    with pytest.raises(BeliefnetError, match="ABORTED"):
        client.apply_statistics("tickets", both)


def test_an_exception_in_the_callers_iterator_reaches_the_caller(trained: Client) -> None:
    def batches() -> Iterator[list[str]]:
        yield ["disk"]
        raise KeyError("from the caller")

    with pytest.raises(KeyError, match="from the caller"):
        trained.compute_statistics("tickets", trained.get_model("tickets").version, batches())


def test_tls_and_tokens(tmp_path: Path) -> None:
    keys = make_secrets(tmp_path / "secrets")
    flags = [f"--tls-cert={keys}/server.pem", f"--tls-key={keys}/server.key"]
    flags += [f"--read-tokens={keys}/read-token", f"--write-tokens={keys}/write-token"]
    with ServerProcess(tmp_path, *flags, f"--tls-client-ca={keys}/ca.pem") as server:
        ca = {"ca_file": keys / "ca.pem"}
        tls = {**ca, "cert_file": keys / "server.pem", "key_file": keys / "server.key"}
        writer = Client(server.address, **tls, token_file=keys / "write-token")
        writer.create_model("tickets", SPEC)
        assert pickle.loads(pickle.dumps(writer)).train("tickets", ["disk"]).accepted_rows == 1
        token = (keys / "read-token").read_text()
        assert Client(server.address, **tls, token=token).get_model("tickets").rows_seen == 1
        for options, code in [
            ({**tls, "token": token}, "PERMISSION_DENIED"),
            (tls, "UNAUTHENTICATED"),
            ({**ca, "token": token}, "UNAVAILABLE"),
            ({"token": token}, "UNAVAILABLE"),
        ]:
            with pytest.raises(BeliefnetError, match=code):
                Client(server.address, **options).train("tickets", ["disk"])


@pytest.mark.parametrize(
    ("address", "encrypted"),
    [
        ("localhost:1", False),
        ("127.0.0.2:1", False),
        ("[::1]:1", False),
        ("unix:/a:b", False),
        ("127.0.0.1.invalid:1", True),
        ("localhost.invalid:1", True),
    ],
)
def test_only_loopback_is_unencrypted_by_default(address: str, encrypted: bool) -> None:
    endpoint = connection.Endpoint(address, None, False, None, None, None, None, None, False)
    assert (endpoint.credentials() is not None) == encrypted


def test_a_local_server_ends_with_a_process_that_is_killed() -> None:
    program = "import beliefnet; s = beliefnet.LocalServer(); print(s.address, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], text=True, **pipes) as owner:
        address = owner.stdout.readline().strip()
        client = Client(address)
        assert client.list_models() == []
        owner.kill()
    eventually(lambda: not Path(address.removeprefix("unix:")).parent.exists(), "the clean-up")
    with pytest.raises(BeliefnetError, match="UNAVAILABLE"):
        client.list_models()


def test_a_port_that_would_wrap_round_is_refused() -> None:
    with pytest.raises(ValueError, match="at most 65535"):
        Client("127.0.0.1:65536")
