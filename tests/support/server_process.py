"""Runs the beliefnet-server that is on the path, for tests written in Python."""

from __future__ import annotations

import json
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

REPOSITORY = Path(__file__).parents[2]


def eventually(look: Callable[[], T | None], what: str, seconds: float = 180) -> T:
    """Returns the first true result of `look`. The limit is only there to end a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (result := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def make_secrets(folder: Path) -> Path:
    script = REPOSITORY / "deploy/make_secrets.sh"
    subprocess.run([script, folder], check=True, capture_output=True)
    return folder


class ServerProcess:
    """Starting it again after a stop gives the same port and the same stored models."""

    def __init__(self, folder: Path, *flags: str | Path, stored: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = 0
        self._log = folder / "log"
        self._flags = [*flags, *(["--data-dir", folder / "data"] if stored else [])]
        self.start()

    def __enter__(self) -> ServerProcess:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def start(self) -> None:
        command = ["beliefnet-server", "--threads", "1", "--listen", self.address, *self._flags]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stderr=log)
        self.event("ready")
        self.port = self.event("listening")["port"]

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def event(self, name: str) -> dict[str, int]:
        return await_event(self._process, self._log, name)


def await_event(server: subprocess.Popen[bytes], log: Path, name: str) -> dict[str, int]:
    """Waits for a line of the server's log."""

    def find() -> dict[str, int] | None:
        assert server.poll() is None, log.read_text()
        lines = [line for line in log.read_text().split("\n")[:-1] if line.startswith("{")]
        return next((event for event in map(json.loads, lines) if event["event"] == name), None)

    return eventually(find, f"the server to log {name}")
