"""The client of a beliefnet server."""

from __future__ import annotations

from beliefnet.connection import Connection, Endpoint, FilePath
from beliefnet.query_calls import QueryCalls
from beliefnet.training_calls import TrainingCalls


class Client(QueryCalls, TrainingCalls):
    """Every call of the API. Thread-safe; a copy or a pickle makes its own connection.

    A `model` is an id or "models/{id}". Wherever a method takes a message it also takes a dict of
    the message's fields. Anything large is cut into messages and joined again. A call that fails
    raises `BeliefnetError`.

    Args:
        address: "host:port" or "unix:PATH".
        timeout: The deadline of each call in seconds. Streams of rows have none, and notice a dead
            server by keepalive pings.
        tls: TLS is used for every address but loopback, and there too if this or a file is given.
        ca_file: The authorities to trust instead of the usual ones, in PEM.
        cert_file: For mutual TLS, this client's certificate.
        key_file: Its private key.
        token: A bearer token. A pickle of the client holds it, which `token_file` avoids.
        token_file: A file that holds a bearer token.
        insecure: Sends everything, the token too, unencrypted to any address.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        timeout: float | None = 600,
        tls: bool = False,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        token: str | None = None,
        token_file: FilePath | None = None,
        insecure: bool = False,
    ) -> None:
        self._connection = Connection(
            Endpoint(
                address, timeout, tls, ca_file, cert_file, key_file, token, token_file, insecure
            )
        )

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.endpoint.address!r})"

    def __getstate__(self) -> Endpoint:
        return self._connection.endpoint

    def __setstate__(self, endpoint: Endpoint) -> None:
        self._connection = Connection(endpoint)
