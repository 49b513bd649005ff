"""Runs one page in the present folder. The caller ends the process group, servers and all."""

import collections
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from pages import Snippet, read_snippets
from sample_files import write_sample_files
from server_process import REPOSITORY, free_port

KAFKA_PORT = 9092


class Runner:
    def __init__(self, tools: Path) -> None:
        self.ports: dict[int, int] = collections.defaultdict(free_port)
        self._tools = tools
        self._namespace: dict[str, Any] = {"__name__": "__main__"}
        self._server = Path(shutil.which("beliefnet-server") or "")
        os.environ.update(
            BELIEFNET_SERVER_PROGRAM=str(self._server),
            DEFAULT_ADDRESS=f"127.0.0.1:{self.ports[50051]}",
            SERVERS_FOLDER=str(tools),
        )
        stand_in = shlex.join([sys.executable, str(Path(__file__).with_name("start_server.py"))])
        (tools / "beliefnet-server").write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
        (tools / "beliefnet-server").chmod(0o755)
        self.shell(f"beliefnet-server --data-dir {shlex.quote(str(tools / 'data'))}")

    def run(self, snippet: Snippet) -> None:
        code = re.sub(
            r"(127\.0\.0\.1|localhost|0\.0\.0\.0):(\d+)",
            lambda found: f"{found[1]}:{self.ports[int(found[2])]}",
            snippet.code,
        )
        if not snippet.fails:
            code = code.replace("0.0.0.0:", "127.0.0.1:")
        if snippet.file is not None:
            Path(snippet.file).parent.mkdir(parents=True, exist_ok=True)
            Path(snippet.file).write_text(code)
        elif snippet.language == "python":
            exec(compile(code, snippet.place, "exec"), self._namespace)
        elif snippet.language == "cpp":
            self._program(code)
        else:
            self.shell(code)

    def shell(self, code: str) -> None:
        environment = {**os.environ, "PATH": f"{self._tools}:{os.environ['PATH']}"}
        subprocess.run(["bash", "-e", "-c", code], env=environment, check=True)

    def _program(self, code: str) -> None:
        project, prefix = self._tools / "project", self._tools / "prefix"
        shutil.copytree(REPOSITORY / "tests/install/consumer", project, dirs_exist_ok=True)
        (project / "consumer.cc").write_text(code)
        # The Python that runs this may bring a gRPC other than the one of the build.
        ignored = "" if sys.prefix == "/usr" else sys.prefix
        paths = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_IGNORE_PREFIX_PATH={ignored}"]
        for command in (
            [
                "cmake",
                "--install",
                self._server.parents[1],
                "--component=client",
                "--prefix",
                prefix,
            ],
            ["cmake", "-S", project, "-B", project / "build", "-G", "Ninja", *paths],
            ["cmake", "--build", project / "build"],
            [project / "build/consumer"],
        ):
            subprocess.run(command, check=True)


def main(page: Path, tools: Path) -> None:
    write_sample_files(Path.cwd())
    runner = Runner(tools)
    snippets = read_snippets(page)
    if any(f":{KAFKA_PORT}" in snippet.code for snippet in snippets):
        from mock_kafka import Broker

        broker = Broker()
        broker.produce_tickets(400)
        runner.ports[KAFKA_PORT] = broker.port
    for snippet in snippets:
        print(f"--- {snippet.place}", flush=True)
        try:
            runner.run(snippet)
        except Exception:
            if not snippet.fails:
                raise
        else:
            assert not snippet.fails, f"{snippet.place} should have failed"


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
