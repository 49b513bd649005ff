"""A private server that lives as long as this process."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import weakref
from pathlib import Path

from beliefnet.client import Client

# The shell becomes the server, and leaves a child that reads a pipe from this process. However
# this process ends, the pipe closes, and the child stops the server and removes its folder.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -9 $$; rm -rf "$0") & exec "$@" 3<&- </dev/null'
_START_SECONDS = 60


class LocalServer:
    """Runs `beliefnet-server` with models in memory, on a socket that only this user can open.

    The program is $BELIEFNET_SERVER_PROGRAM, or else the one on the path.

    Args:
        threads: 0 means the CPUs that the process may use.
    """

    def __init__(self, threads: int = 0) -> None:
        wanted = os.environ.get("BELIEFNET_SERVER_PROGRAM", "beliefnet-server")
        program = shutil.which(wanted)
        if program is None:
            raise FileNotFoundError(
                f"cannot find the program {wanted}: put it on the path, name it in "
                "$BELIEFNET_SERVER_PROGRAM, or give the address of a running server"
            )
        folder = Path(tempfile.mkdtemp(prefix="beliefnet-"))
        self.address = f"unix:{folder / 'socket'}"
        command = [program, "--in-memory", "--listen", self.address, "--threads", str(threads)]
        with (folder / "log").open("wb") as log:
            # In a session of its own it survives a Ctrl-C that this process handles.
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, folder, *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._stop = weakref.finalize(self, _stop, self._process, os.getpid())
        self._await_start(folder)
        self.client = Client(self.address, timeout=None)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """Stops the server, and its models are gone."""
        self._stop()

    def __enter__(self) -> LocalServer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _await_start(self, folder: Path) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.running and time.monotonic() < deadline:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(folder / "socket")) == 0:
                    return
            time.sleep(0.005)
        log = (folder / "log").read_text(errors="replace")
        self.close()
        raise RuntimeError(f"beliefnet-server did not start:\n{log}")


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if process.stdin is not None:
        process.stdin.close()
    if os.getpid() == owner:
        process.kill()  # A forked child may still hold the pipe open.
        process.wait()


_shared: dict[int, LocalServer] = {}
_shared_lock = threading.Lock()


def shared_client(threads: int = 0) -> Client:
    """A client of this process's one local server of so many threads, started on first use."""
    with _shared_lock:
        if threads not in _shared or not _shared[threads].running:
            _shared[threads] = LocalServer(threads)
        return _shared[threads].client
