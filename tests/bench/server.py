"""Runs a durable server with one thread."""

import json
import re
import subprocess
import time
from pathlib import Path


class Server:
    """Starting it again recovers its models, on a new port."""

    def __init__(self, programs, folder):
        options = ["--listen", "127.0.0.1:0", "--threads", "1", "--data-dir", folder]
        self._command = [programs / "beliefnet-server", *options]
        self._log = folder.with_suffix(".log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Returns once it is ready."""
        start = time.perf_counter()
        with self._log.open("w") as sink:
            self._process = subprocess.Popen(self._command, stderr=sink)
        while '"ready"' not in (log := self._log.read_text()):
            if self._process.poll() is not None:
                raise RuntimeError(self._log.read_text())
            time.sleep(0.001)
        self.start_seconds = time.perf_counter() - start
        events = (json.loads(line) for line in log.splitlines())
        port = next(event["port"] for event in events if event["event"] == "listening")
        self.address = f"127.0.0.1:{port}"

    def kill(self):
        self._process.kill()
        self._process.wait()

    def take_peak_mib(self):
        """The most memory that it has held since the last call."""
        folder = Path(f"/proc/{self._process.pid}")
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1])
        (folder / "clear_refs").write_text("5")
        return peak_kib / 1024
