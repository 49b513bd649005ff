"""The channel to a server, and calls on it by method name."""

import contextlib
import ipaddress
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from beliefnet import v1
from beliefnet.descriptors import POOL
from beliefnet.errors import BeliefnetError

FilePath = str | os.PathLike[str]

# The size of the messages into which anything large is cut.
PART_BYTES = 2 << 20

_METHODS = {
    method.name: method
    for service in ("ModelService", "TrainingService", "QueryService")
    for method in POOL.FindServiceByName(f"beliefnet.v1.{service}").methods
}


def model_id(model: str) -> str:
    return model.removeprefix("models/")


def model_name(model: str) -> str:
    return f"models/{model_id(model)}"


def cut_bytes(data: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yields at least one part of `data`, each with whether it is the last."""
    for begin in range(0, max(len(data), 1), PART_BYTES):
        yield data[begin : begin + PART_BYTES], begin + PART_BYTES >= len(data)


@dataclass(frozen=True)
class Endpoint:
    """Where a server is and how to be let in. `Client` documents the fields."""

    address: str
    timeout: float | None
    tls: bool
    ca_file: FilePath | None
    cert_file: FilePath | None
    key_file: FilePath | None
    token: str | None = field(repr=False)
    token_file: FilePath | None
    insecure: bool

    def __post_init__(self) -> None:
        # gRPC would take such a port modulo 65,536, and so reach another server.
        port = re.fullmatch(r"(?!unix:).*:(\d+)", self.address)
        if port and int(port[1]) > 65535:
            raise ValueError(f"{self.address}: a port is at most 65535")

    def is_loopback(self) -> bool:
        host = self.address.rpartition(":")[0].strip("[]")
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback
        return host == "localhost" or self.address.startswith("unix:")

    def credentials(self) -> grpc.ChannelCredentials | None:
        """None stands for an unencrypted channel."""
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("a client certificate and its key must be given together")
        wants_tls = self.tls or self.ca_file is not None or self.cert_file is not None
        if wants_tls and self.insecure:
            raise ValueError("an insecure connection cannot have TLS options")
        if self.insecure or (self.is_loopback() and not wants_tls):
            return None
        files = (self.ca_file, self.key_file, self.cert_file)
        return grpc.ssl_channel_credentials(*(Path(f).read_bytes() if f else None for f in files))

    def metadata(self) -> tuple[tuple[str, str], ...]:
        token = self.token if self.token_file is None else Path(self.token_file).read_text()
        if token is None:
            return ()
        if not re.fullmatch("[!-~]+", token.strip()):
            raise ValueError("a token is one word of printable ASCII characters")
        return (("authorization", f"Bearer {token.strip()}"),)

    def channel(self) -> grpc.Channel:
        options = [
            ("grpc.max_receive_message_length", -1),
            # A server that vanishes without closing the connection is noticed within a minute.
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.max_pings_without_data", 0),
            # gRPC's own backoff grows to two minutes, far longer than a server takes to restart.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 2_000),
            # Otherwise a new client inherits the backoff of another one in this process.
            ("grpc.use_local_subchannel_pool", 1),
            # Loopback traffic is unencrypted, so it must not leave through $http_proxy.
            ("grpc.enable_http_proxy", int(not self.is_loopback())),
        ]
        credentials = self.credentials()
        if credentials is None:
            return grpc.insecure_channel(self.address, options)
        return grpc.secure_channel(self.address, credentials, options)


class Call:
    """One call in progress. Iterating gives its replies, and leaving early cancels it."""

    def __init__(self, replies: Any, failures: list[Exception]) -> None:
        self._replies = replies
        self._failures = failures

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from self._replies
        except grpc.RpcError as error:
            raise (self._failures[0] if self._failures else _converted(error)) from None
        finally:
            self.cancel()

    def cancel(self) -> None:
        self._replies.cancel()


class Connection:
    """Thread-safe. It connects lazily: a server that is not there makes calls UNAVAILABLE."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._metadata = endpoint.metadata()
        self._channel = endpoint.channel()

    def close(self) -> None:
        self._channel.close()

    def await_server(self, seconds: float) -> None:
        """Waits for a connection. gRPC 1.51 makes one promptly only while a call waits for it."""
        check = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        with contextlib.suppress(grpc.RpcError):
            check(b"", timeout=seconds, wait_for_ready=True)

    def call(self, method: str, request: Any) -> Any:
        """Sends one message and returns the one reply."""
        stub = self._channel.unary_unary(*_signature(method))
        try:
            return stub(request, timeout=self.endpoint.timeout, metadata=self._metadata)
        except grpc.RpcError as error:
            raise _converted(error) from None

    def stream(
        self, method: str, requests: Iterable[Any], *, deadline: bool = True, reply_type: Any = None
    ) -> Call:
        """Starts a streaming call of any shape, since on the wire they are all alike.

        Another thread reads `requests`. If that raises, the call is cancelled and raises the same.
        """
        failures: list[Exception] = []

        def watched() -> Iterator[Any]:
            try:
                yield from requests
            except Exception as error:
                failures.append(error)
                raise

        stub = self._channel.stream_stream(*_signature(method, reply_type))
        timeout = self.endpoint.timeout if deadline else None
        return Call(stub(watched(), timeout=timeout, metadata=self._metadata), failures)


def _signature(name: str, reply_type: Any = None) -> tuple[str, Any, Any]:
    method = _METHODS[name]
    return (
        f"/{method.containing_service.full_name}/{name}",
        getattr(v1, method.input_type.name).SerializeToString,
        (reply_type or getattr(v1, method.output_type.name)).FromString,
    )


def _converted(error: grpc.RpcError) -> BeliefnetError:
    return BeliefnetError(error.code().name, error.details() or "")
